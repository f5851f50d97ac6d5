package history

import (
	"testing"
	"time"

	"github.com/dibs/dibs/client"
)

// rollBack loses what was committed from one second to another, and has it reported a second later.
func (h *History) rollBack(from, to time.Duration, lost Lost) *Rollback {
	span := seconds(from, to)
	h.Rollbacks = append(h.Rollbacks, Rollback{Span: span, Lost: lost, Deadline: span.To + RecoveryTimeout})
	h.Audit.RollbackReports = append(h.Audit.RollbackReports, span.To+time.Second)
	return &h.Rollbacks[len(h.Rollbacks)-1]
}

func TestLostOrders(t *testing.T) {
	// The order "third" is told that it has completed, and is then gone.
	gone := func(from, to time.Duration, order string) func(*History) {
		return func(h *History) {
			h.say(30, 31, redeem("third"), shows(201, "COMPLETED", "third"))
			h.rollBack(from, to, Lost{Orders: []string{order}})
		}
	}
	refund := func(order string) func(*History) {
		return func(h *History) {
			gone(29, 32, "third")(h)
			h.say(33, 34, Request{Kind: Cancel, Order: order}, Answer{Status: 404, Word: "not_found"})
		}
	}
	refusal := func(from time.Duration, code string) func(*History) {
		return func(h *History) {
			h.refuse(from, from+1, "fourth")
			h.rollBack(29, 32, Lost{Codes: []string{code}})
		}
	}
	reward := func(redemption string) func(*History) {
		return func(h *History) {
			h.Audit.Rewards = append(h.Audit.Rewards, "third-1")
			h.rollBack(29, 32, Lost{Redemptions: []string{redemption}})
		}
	}
	cases{
		"it came after the standby's last commit":  {gone(29, 32, "third"), nil},
		"it came before the standby's last commit": {gone(32, 33, "third"), []Rule{ToldMeansKept}},
		"it came after the failover":               {gone(27, 29, "third"), []Rule{ToldMeansKept}},
		"only another order was lost":              {gone(29, 32, "other"), []Rule{ToldMeansKept}},
		"its refund finds nothing":                 {refund("third"), nil},
		"the refund of a kept order finds nothing": {refund("refunded"), []Rule{WithinContract}},
		"a lost use has refused another order":     {refusal(30, "ALL"), nil},
		"a lost use refuses after the failover":    {refusal(33, "ALL"), []Rule{Linearizable}},
		"only another code has lost a use":         {refusal(30, "OTHER"), []Rule{Linearizable}},
		"its reward stays":                         {reward("third"), nil},
		"the reward of another one stays":          {reward("other"), []Rule{RewardsMatch}},
		"its refund succeeds and cancels nothing": {func(h *History) {
			gone(29, 32, "third")(h)
			h.say(31, 33, Request{Kind: Cancel, Order: "third"}, Answer{Status: 200, Word: "COMPLETED"})
		}, []Rule{WithinContract}},
		"a job is lost": {func(h *History) {
			h.generate(0)
			h.rollBack(29, 32, Lost{Jobs: []int64{1}})
		}, nil},
		"only another job was lost": {func(h *History) {
			h.generate(0)
			h.rollBack(29, 32, Lost{Jobs: []int64{2}})
		}, []Rule{ToldMeansKept}},
	}.run(t)
}

func TestLostWinners(t *testing.T) {
	// Here cy is told of a coupon, which a rollback loses and which never comes back.
	missing := func(h *History) *Rollback {
		h.say(30, 31, asks(Claim, drop, "cy"), Answer{Status: 201, Word: "ISSUED", Code: "D2", Owner: "cy"})
		return h.rollBack(29, 32, Lost{Wins: []Win{{drop, "D2"}}})
	}
	// Here ann's coupon is lost, and does come back.
	returned := func(h *History) *Rollback { return h.rollBack(3, 6, Lost{Wins: []Win{{drop, "D1"}}}) }
	lookUp := func(at time.Duration) func(*History) {
		return func(h *History) {
			returned(h)
			h.say(at, at+1, Request{Kind: LookUp, Codes: []string{"D1"}}, Answer{Status: 404, Word: "coupon_not_found"})
		}
	}
	overtaken := func(redisLost bool) func(*History) {
		return func(h *History) {
			h.say(2, 3, asks(Enter, event, "cy"), entered)
			h.rollBack(1, 3, Lost{Wins: []Win{{event, "E2"}}}).RedisLost = redisLost
		}
	}
	cases{
		"a coupon comes back":          {func(h *History) { returned(h) }, nil},
		"a coupon comes back too late": {func(h *History) { returned(h).StillMissing = []string{"D1"} }, []Rule{WinnersReturn}},
		"a coupon stays lost":          {func(h *History) { missing(h) }, []Rule{ToldMeansKept}},
		"Redis has lost it too":        {func(h *History) { missing(h).RedisLost = true }, nil},
		"the raise that made room for it is lost": {func(h *History) {
			h.say(29, 30, Request{Kind: Edit, Campaign: drop, Limit: 2}, Answer{Status: 200, Word: "ACTIVE"})
			missing(h).Raised, h.Audit.Campaigns[drop-1].Limit = []int64{drop}, 1
		}, nil},
		"a raise that came after the failover is ignored": {func(h *History) {
			h.say(33, 34, Request{Kind: Edit, Campaign: drop, Limit: 2}, Answer{Status: 200, Word: "ACTIVE"})
			missing(h).Raised, h.Audit.Campaigns[drop-1].Limit = []int64{drop}, 1
		}, []Rule{NeverTooFew}},
		"its winner is refused in between": {func(h *History) {
			returned(h)
			h.say(7, 8, asks(Claim, drop, "ann"), Answer{Status: 409, Word: "closed"})
		}, []Rule{RepeatsAreSafe}},
		"its code is unknown in between":                {lookUp(7), nil},
		"its code is unknown after the deadline":        {lookUp(22), []Rule{WithinContract}},
		"an entrant whom Redis knows is overtaken":      {overtaken(false), []Rule{FirstMeansFirst}},
		"an entrant whom both stores lost is overtaken": {overtaken(true), nil},
		"the loss is not reported": {func(h *History) {
			returned(h)
			h.Audit.RollbackReports = nil
		}, []Rule{LossesAreReported}},
		"Redis could not show the loss": {func(h *History) {
			returned(h).RedisDisturbed = true
			h.Audit.RollbackReports = nil
		}, nil},
		"a loss is reported that never was": {func(h *History) { h.Audit.RollbackReports = []time.Duration{time.Second} }, []Rule{LossesAreReported}},
	}.run(t)
}

func TestLostCampaigns(t *testing.T) {
	const lostID = 9
	create := func(h *History, at time.Duration) {
		h.say(at, at+1, Request{Kind: Create, Campaign: lostID, Limit: 1}, Answer{Status: 201, Word: "ACTIVE"})
	}
	lose := func(h *History) *Rollback {
		create(h, 30)
		return h.rollBack(29, 32, Lost{Created: []int64{lostID}})
	}
	enter := func(campaign int64, at time.Duration, answer Answer) func(*History) {
		return func(h *History) {
			lose(h)
			h.say(at, at+1, asks(Enter, campaign, "cy"), answer)
		}
	}
	notFound := Answer{Status: 404, Word: "not_found"}
	reopened := func(campaign int64) func(*History) {
		return func(h *History) {
			h.say(2, 3, asks(Announce, event, ""), Answer{Status: 200})
			h.say(3, 3, asks(Result, event, "ann"), Answer{Status: 200, Word: "NOT_WON"})
			h.rollBack(1, 3, Lost{Announced: []int64{campaign}})
		}
	}
	pause := func(from, to time.Duration) func(*History) {
		return func(h *History) {
			h.setStatus(2, 2, drop, client.CampaignStatusPAUSED)
			h.rollBack(from, to, Lost{Edited: []int64{drop}})
		}
	}
	cases{
		"a campaign is gone with no rollback":     {func(h *History) { create(h, 30) }, []Rule{ToldMeansKept}},
		"a lost one is not found":                 {enter(lostID, 60, notFound), nil},
		"a kept one is not found":                 {enter(event, 60, notFound), []Rule{WithinContract}},
		"a lost one is served at first":           {enter(lostID, 33, entered), nil},
		"a lost one is served after the deadline": {enter(lostID, 60, entered), []Rule{LostCampaignsGo}},
		"its id is given again": {func(h *History) {
			lose(h)
			create(h, 33)
		}, []Rule{LostCampaignsGo}},
		"its id is given again after Redis has lost it too": {func(h *History) {
			lose(h).RedisLost = true
			create(h, 33)
		}, nil},
		"an announcement is undone":             {reopened(event), nil},
		"another one's announcement was lost":   {reopened(drop), []Rule{ResultsStand}},
		"a pause is undone":                     {pause(1, 3), nil},
		"a pause after the failover is ignored": {pause(0, 1), []Rule{PausesHold}},
	}.run(t)
}
