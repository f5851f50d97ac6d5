package history

import (
	"testing"
	"time"

	"github.com/dibs/dibs/client"
)

func TestEvents(t *testing.T) {
	// In each case cy enters before ann, who wins.
	overtaken := func(to time.Duration, delays, losses []Span, rebuilt bool) func(*History) {
		return func(h *History) {
			h.say(1, to, asks(Enter, event, "cy"), entered)
			h.CommitDelays, h.RedisLosses, h.Audit.Campaigns[event-1].Rebuilt = delays, losses, rebuilt
		}
	}
	during, after := []Span{seconds(0, 2)}, []Span{seconds(3, 4)}
	notWon := Answer{Status: 200, Word: "NOT_WON"}
	notOpen := func(at time.Duration, daily bool) func(*History) {
		return func(h *History) {
			for _, call := range h.Calls {
				call.Daily = daily && call.Kind == Create
			}
			h.say(at, at+1, asks(Enter, event, "cy"), Answer{Status: 409, Word: "not_open"})
		}
	}
	cases{
		"today's round is over":                        {notOpen(9, true), nil},
		"today's round is taken for over too soon":     {notOpen(5, true), []Rule{WithinContract}},
		"the only round is said to be yet to open":     {notOpen(9, false), []Rule{WithinContract}},
		"Redis alone is lost":                          {overtaken(2, nil, after, true), []Rule{FirstMeansFirst}},
		"commits alone are delayed":                    {overtaken(2, during, nil, true), []Rule{FirstMeansFirst}},
		"commits are delayed and Redis is then lost":   {overtaken(2, during, after, true), nil},
		"the same, and the round does not say so":      {overtaken(2, during, after, false), []Rule{LossesAreReported}},
		"commits were delayed just before":             {overtaken(2, []Span{seconds(-3, -1)}, after, true), nil},
		"commits were delayed long before":             {overtaken(2, []Span{seconds(-9, -3)}, after, true), []Rule{FirstMeansFirst}},
		"commits are delayed only after the answer":    {overtaken(2, after, after, true), []Rule{FirstMeansFirst}},
		"the answer has waited in vain for the commit": {overtaken(3, nil, after, true), nil},
		"Redis is lost only after the first result":    {overtaken(2, during, []Span{seconds(10, 11)}, true), []Rule{FirstMeansFirst}},
		"a result comes early":                         {func(h *History) { h.say(6, 7, asks(Result, event, "cy"), notWon) }, []Rule{NoEarlyResult}},
		"the operator announces early": {func(h *History) {
			h.say(6, 9, asks(Announce, event, ""), Answer{Status: 200})
			h.say(6, 7, asks(Result, event, "cy"), notWon)
		}, nil},
		"a round of another day has a coupon": {func(h *History) {
			h.win(event, "bob", "E2")
			h.Audit.Campaigns[event-1].Winners = h.Audit.Campaigns[event-1].Winners[:1]
		}, []Rule{NeverTooMany}},
	}.run(t)
}

func (h *History) setStatus(from, to time.Duration, campaign int64, status client.CampaignStatus) {
	h.say(from, to, Request{Kind: Edit, Campaign: campaign, SetsStatus: status}, Answer{Status: 200, Word: string(status)})
}

func TestPauses(t *testing.T) {
	pause := func(campaign int64, acknowledged, resumed time.Duration) func(*History) {
		return func(h *History) {
			h.setStatus(1, acknowledged, campaign, client.CampaignStatusPAUSED)
			h.setStatus(resumed, resumed+1, campaign, client.CampaignStatusACTIVE)
		}
	}
	cases{
		"a claim wins during a pause":              {pause(drop, 3, 6), []Rule{PausesHold}},
		"a claim began before the pause's answer":  {pause(drop, 5, 6), nil},
		"a claim ends after the request to resume": {pause(drop, 3, 4), nil},
		"an order completes during a pause":        {pause(shared, 9, 12), []Rule{PausesHold}},
		"an order comes after the pause":           {pause(shared, 3, 9), nil},
		"an unanswered request to resume may have come late": {func(h *History) {
			h.say(0, 0, Request{Kind: Edit, Campaign: drop, SetsStatus: client.CampaignStatusACTIVE}, Answer{})
			pause(drop, 3, 6)(h)
		}, nil},
	}.run(t)
}

const codes = 4

// generate adds a request for two codes, which is told of job 1, and a campaign with these jobs and so many codes of job 1.
func (h *History) generate(made int, jobs ...client.Job) {
	h.say(30, 31, Request{Kind: Generate, Campaign: codes, Count: 2}, Answer{Status: 202, Word: "RUNNING", Job: 1})
	campaign := Campaign{ID: codes, Kind: client.CampaignKindCodes, Jobs: jobs, Stats: client.CampaignStats{Issued: int64(made)}}
	for range made {
		campaign.Coupons = append(campaign.Coupons, client.Coupon{JobID: 1, Status: client.CouponStatusISSUED})
	}
	h.Audit.Campaigns = append(h.Audit.Campaigns, campaign)
}

func TestJobs(t *testing.T) {
	ends := func(status client.JobStatus, done, total int64, made int) func(*History) {
		return func(h *History) { h.generate(made, client.Job{ID: 1, Status: status, Done: done, Total: total}) }
	}
	cases{
		"a job has its codes":                      {ends(client.JobStatusSUCCEEDED, 2, 2, 2), nil},
		"a cancelled job has those that it counts": {ends(client.JobStatusCANCELLED, 1, 2, 1), nil},
		"a code too many":                          {ends(client.JobStatusSUCCEEDED, 2, 2, 3), []Rule{JobsAreExact}},
		"a job succeeds early":                     {ends(client.JobStatusSUCCEEDED, 1, 2, 1), []Rule{JobsAreExact}},
		"a job has another total":                  {ends(client.JobStatusSUCCEEDED, 1, 1, 1), []Rule{JobsAreExact}},
		"a job never ends":                         {ends(client.JobStatusRUNNING, 2, 2, 2), []Rule{JobsAreExact}},
		"a job is gone, and its codes are not":     {func(h *History) { h.generate(2) }, []Rule{JobsAreExact, ToldMeansKept}},
		"one key starts two jobs": {func(h *History) {
			h.generate(2, client.Job{ID: 1, Status: client.JobStatusSUCCEEDED, Done: 2, Total: 2}, client.Job{ID: 2, Status: client.JobStatusCANCELLED})
		}, []Rule{RepeatsAreSafe}},
	}.run(t)
}

func TestAvailability(t *testing.T) {
	readyz := func(at time.Duration, word string) func(*History) {
		return func(h *History) {
			h.Unwritable = []Span{seconds(30, 40)}
			h.say(at, at+1, Request{Kind: Ready}, Answer{Status: 200, Word: word})
		}
	}
	cases{
		"a node has not noticed yet":     {readyz(31, "READY"), nil},
		"a node is degraded":             {readyz(36, "DEGRADED"), nil},
		"a node stays ready":             {readyz(36, "READY"), []Rule{ReadyMeansWritable}},
		"a quick failover":               {func(h *History) { h.Recoveries = []Recovery{{Span: seconds(30, 35), AfterFailover: true}} }, nil},
		"two faults take longer":         {func(h *History) { h.Recoveries = []Recovery{{Span: seconds(30, 60)}} }, nil},
		"service never returns":          {func(h *History) { h.Recoveries = []Recovery{{Span: seconds(30, 120), GaveUp: true}} }, []Rule{ServiceReturns}},
		"a failover stalls for a minute": {func(h *History) { h.Recoveries = []Recovery{{Span: seconds(30, 90), AfterFailover: true}} }, []Rule{ServiceReturns}},
	}.run(t)
}
