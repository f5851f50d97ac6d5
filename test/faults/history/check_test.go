package history

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
)

const event, drop, shared = 1, 2, 3

// say adds a call that takes from one second to another.
func (h *History) say(from, to time.Duration, request Request, answer Answer) {
	h.Calls = append(h.Calls, &Call{Request: request, Answer: answer, Span: seconds(from, to)})
}

// win adds a winner to the audit.
func (h *History) win(campaignID int, user, code string) {
	campaign := &h.Audit.Campaigns[campaignID-1]
	campaign.Winners = append(campaign.Winners, client.Winner{UserID: user, CouponCode: code})
	campaign.Coupons = append(campaign.Coupons, client.Coupon{Code: code, UserID: user, Status: client.CouponStatusISSUED})
	campaign.Stats.Issued++
}

// use adds a redemption of the shared code to the audit, with records and counters that agree. Its id is its order's.
func (h *History) use(order string, status client.RedemptionStatus) *client.Redemption {
	audit := &h.Audit
	audit.Redemptions = append(audit.Redemptions, client.Redemption{
		ID: order, OrderID: order, Status: status, Coupons: []client.AppliedCoupon{{CampaignID: shared, Code: "ALL", Discount: 10}},
	})
	record := client.HistoryRecord{Action: client.HistoryActionUSE, Status: client.HistoryStatusSUCCESS, OrderID: order, RedemptionID: order}
	record.ID, record.CampaignID, record.Amount = int64(len(audit.Records)), shared, 10
	audit.Records = append(audit.Records, record)
	if stats := &audit.Campaigns[shared-1].Stats; status == client.RedemptionStatusCANCELLED {
		record.ID, record.Action = record.ID+1, client.HistoryActionCANCELUSE
		audit.Records = append(audit.Records, record)
	} else {
		stats.Issued, stats.Used, stats.DiscountTotal = stats.Issued+1, stats.Used+1, stats.DiscountTotal+10
	}
	return &audit.Redemptions[len(audit.Redemptions)-1]
}

func (h *History) refuse(from, to time.Duration, order string) {
	h.say(from, to, redeem(order), Answer{Status: 409, Word: "sold_out"})
	h.Audit.Records = append(h.Audit.Records, client.HistoryRecord{Status: client.HistoryStatusFAIL, FailReason: "sold_out", OrderID: order})
}

func asks(kind Kind, campaign int64, user string) Request {
	return Request{Kind: kind, Campaign: campaign, User: user}
}

func redeem(order string) Request {
	return Request{Kind: Redeem, Order: order, Codes: []string{"ALL"}, Keyed: true}
}

func shows(status int, word, id string) Answer {
	return Answer{Status: status, Word: word, Redemption: id}
}

// sound has an event and a drop for one winner each, and a code for two uses. Both uses are taken
// from second 13, until a refund that is asked for at 20 and answered at 22.
func sound() *History {
	h := &History{Healed: 50 * time.Second, Audit: Audit{At: 100 * time.Second, Campaigns: []Campaign{
		{ID: event, Kind: client.CampaignKindEvent}, {ID: drop, Kind: client.CampaignKindDrop}, {ID: shared, Kind: client.CampaignKindShared},
	}}}
	for id, limit := range map[int64]int64{event: 1, drop: 1, shared: 2} {
		h.say(0, 1, Request{Kind: Create, Campaign: id, Limit: limit, AnnounceAt: 8 * time.Second}, Answer{Status: 201, Word: "ACTIVE"})
	}
	h.say(4, 5, asks(Enter, event, "ann"), Answer{Status: 202, Word: "ENTERED"})
	h.say(6, 7, asks(Enter, event, "bob"), Answer{Status: 202, Word: "ENTERED"})
	h.say(8, 9, asks(Result, event, "bob"), Answer{Status: 200, Word: "NOT_WON"})
	h.win(event, "ann", "E1")

	h.say(4, 5, asks(Claim, drop, "ann"), Answer{Status: 201, Word: "ISSUED", Code: "D1", Owner: "ann"})
	h.say(60, 61, asks(Claim, drop, "bob"), Answer{Status: 409, Word: "sold_out"})
	h.win(drop, "ann", "D1")

	h.say(10, 11, redeem("kept"), shows(201, "COMPLETED", "kept"))
	h.use("kept", client.RedemptionStatusCOMPLETED).Delivery = client.DeliveryStatusDELIVERED
	h.Audit.Rewards = []string{"kept-1"}
	h.say(12, 13, redeem("refunded"), shows(201, "COMPLETED", "refunded"))
	h.say(20, 22, Request{Kind: Cancel, Order: "refunded"}, shows(200, "CANCELLED", "refunded"))
	h.use("refunded", client.RedemptionStatusCANCELLED)
	h.refuse(14, 15, "late")
	return h
}

var entered = Answer{Status: 202, Word: "ENTERED"}

// cases has changes to the sound history, each with the rules that it breaks.
type cases map[string]struct {
	change func(h *History)
	broken []Rule
}

func (all cases) run(t *testing.T) {
	for name, test := range all {
		t.Run(name, func(t *testing.T) {
			h := sound()
			test.change(h)
			violations := Check(*h)
			var broken []Rule
			for _, violation := range violations {
				broken = append(broken, violation.Rule)
			}
			require.Equal(t, test.broken, broken, "%s", violations)
		})
	}
}

func seconds(from, to time.Duration) Span { return Span{from * time.Second, to * time.Second} }

func TestCheck(t *testing.T) {
	cases{
		"a sound history":   {func(*History) {}, nil},
		"a winner too many": {func(h *History) { h.win(drop, "bob", "D2") }, []Rule{NeverTooMany}},
		"one user wins twice within the limit": {func(h *History) {
			h.say(2, 3, Request{Kind: Edit, Campaign: event, Limit: 2}, Answer{Status: 200, Word: "ACTIVE"})
			h.win(event, "ann", "E2")
		}, []Rule{NeverTooMany}},
		"a coupon that was told of is gone": {func(h *History) {
			h.say(4, 5, asks(Claim, drop, "cy"), Answer{Status: 201, Word: "ISSUED", Code: "D2", Owner: "cy"})
		}, []Rule{ToldMeansKept}},
		"a coupon has another owner": {func(h *History) { h.Audit.Campaigns[drop-1].Coupons[0].UserID = "bob" }, []Rule{ToldMeansKept}},
		"a winner is later told sold out": {func(h *History) {
			h.say(62, 63, asks(Claim, drop, "ann"), Answer{Status: 409, Word: "sold_out"})
		}, []Rule{RepeatsAreSafe}},
		"a node has not yet heard of a new limit": {func(h *History) {
			h.say(61, 62, Request{Kind: Edit, Campaign: drop, Limit: 1}, Answer{Status: 200, Word: "ACTIVE"})
			h.say(62, 63, asks(Claim, drop, "ann"), Answer{Status: 409, Word: "sold_out"})
		}, nil},
		"a drop's NOT_WON comes before the claim": {func(h *History) {
			h.say(2, 3, asks(Result, drop, "ann"), Answer{Status: 200, Word: "NOT_WON"})
		}, nil},
		"an announced loser wins": {func(h *History) {
			h.say(8, 9, asks(Result, event, "ann"), Answer{Status: 200, Word: "NOT_WON"})
		}, []Rule{ResultsStand}},
		"a drop sells out below its limit": {func(h *History) {
			h.say(30, 31, Request{Kind: Edit, Campaign: drop, Limit: 2}, Answer{Status: 200, Word: "ACTIVE"})
		}, []Rule{NeverTooFew}},
		"the first claimant is told sold out": {func(h *History) {
			h.say(2, 3, asks(Claim, drop, "cy"), Answer{Status: 409, Word: "sold_out"})
		}, []Rule{NeverTooFew}},
		"an event leaves a place empty": {func(h *History) {
			h.say(2, 3, Request{Kind: Edit, Campaign: event, Limit: 2}, Answer{Status: 200, Word: "ACTIVE"})
		}, []Rule{NeverTooFew}},
		"a later entrant wins": {func(h *History) { h.say(2, 3, asks(Enter, event, "cy"), entered) }, []Rule{FirstMeansFirst}},
		"a use too many that is later undone": {func(h *History) {
			h.say(16, 17, redeem("third"), shows(201, "COMPLETED", "third"))
			h.use("third", client.RedemptionStatusCOMPLETED)
		}, []Rule{Linearizable}},
		"a use during the refund that frees it": {func(h *History) {
			h.say(19, 21, redeem("third"), shows(201, "COMPLETED", "third"))
			h.use("third", client.RedemptionStatusCOMPLETED)
		}, nil},
		"an unanswered request takes effect much later": {func(h *History) {
			h.say(16, 17, redeem("third"), Answer{})
			h.use("third", client.RedemptionStatusCOMPLETED)
		}, nil},
		"a crowd is refused while an early request waits for the refund": {func(h *History) {
			h.say(9, 30, redeem("third"), shows(201, "COMPLETED", "third"))
			h.use("third", client.RedemptionStatusCOMPLETED)
			for i := range 60 {
				h.refuse(10, 16, fmt.Sprint("crowd-", i))
			}
		}, nil},
		"refusals are recorded in another order than they were answered": {func(h *History) {
			h.say(23, 24, redeem("third"), shows(201, "COMPLETED", "third"))
			h.use("third", client.RedemptionStatusCOMPLETED)
			h.refuse(25, 26, "last")
			h.refuse(2, 23, "slow")
		}, nil},
		"one of a crowd is refused after the refund": {func(h *History) {
			for i := range 60 {
				h.refuse(10, 30, fmt.Sprint("crowd-", i))
			}
			h.refuse(23, 24, "wronged")
		}, []Rule{Linearizable}},
		"a refusal after the refund": {func(h *History) { h.refuse(23, 24, "wronged") }, []Rule{Linearizable}},
		"a 503 has spent a use": {func(h *History) {
			h.say(30, 31, redeem("third"), Answer{Status: 503, Word: "unavailable"})
			h.use("third", client.RedemptionStatusCOMPLETED)
		}, []Rule{RepeatsAreSafe}},
		"one key makes two redemptions": {func(h *History) {
			h.Audit.Redemptions = append(h.Audit.Redemptions, client.Redemption{ID: "twin", OrderID: "kept", Status: client.RedemptionStatusFAILED})
		}, []Rule{RepeatsAreSafe}},
		"a completed redemption is gone": {func(h *History) { h.say(30, 31, redeem("third"), shows(201, "COMPLETED", "third")) }, []Rule{ToldMeansKept}},
		"a completed redemption is undone unasked": {func(h *History) {
			h.say(30, 31, redeem("third"), shows(201, "COMPLETED", "third"))
			h.use("third", client.RedemptionStatusCANCELLED)
		}, []Rule{ToldMeansKept}},
		"a status goes back": {func(h *History) { h.say(30, 31, redeem("kept"), shows(202, "PENDING", "kept")) }, []Rule{ToldMeansKept}},
		"a hold never ends": {func(h *History) {
			h.say(30, 31, redeem("third"), Answer{})
			h.use("third", client.RedemptionStatusHELD)
		}, []Rule{EveryUseEnds}},
		"a refusal leaves no record": {func(h *History) { h.Audit.Records = h.Audit.Records[:3] }, []Rule{EveryUseEnds}},
		"a refund leaves its reward": {func(h *History) { h.Audit.Rewards = append(h.Audit.Rewards, "refunded-1") }, []Rule{RewardsMatch}},
		"a reward never arrived":     {func(h *History) { h.Audit.Rewards = nil }, []Rule{RewardsMatch}},
		"a cancel leaves no record":  {func(h *History) { h.Audit.Records = slices.Delete(h.Audit.Records, 2, 3) }, []Rule{CountersAgree}},
		"a counter is off":           {func(h *History) { h.Audit.Campaigns[shared-1].Stats.Used++ }, []Rule{CountersAgree}},
		"a coupon is used by nobody": {func(h *History) { h.Audit.Campaigns[drop-1].Coupons[0].Status = client.CouponStatusUSED }, []Rule{CountersAgree}},
		"verify objects":             {func(h *History) { h.Audit.Findings = "campaign 2 round 1" }, []Rule{VerifyAgrees}},
		"a 500":                      {func(h *History) { h.say(2, 3, asks(Result, drop, "cy"), Answer{Status: 500, Word: "internal"}) }, []Rule{WithinContract}},
	}.run(t)
}

func TestAViolationShowsItsCalls(t *testing.T) {
	h := sound()
	h.refuse(23, 24, "wronged")
	lines := strings.Split(Check(*h)[0].String(), "\n")
	require.Equal(t, "each coupon is linearizable: ALL: no order of its 5 operations gets past 24.000s (Illegal)", lines[0])
	require.Equal(t, []string{
		"  20.000s to   22.000s  api-1 cancel refunded -> 200 CANCELLED refunded",
		"  23.000s to   24.000s  api-1 redeem wronged ALL -> 409 sold_out",
	}, lines[len(lines)-2:])
}

func TestOnlySuccessesAmidFaultsCountAsTested(t *testing.T) {
	missing := Untested(*sound())
	require.Contains(t, missing, "hold: 201 HELD")
	require.Contains(t, missing, "claim a drop: 409 sold_out")
	require.NotContains(t, missing, "claim a drop: 201 ISSUED")
}
