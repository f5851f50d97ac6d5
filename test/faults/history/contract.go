package history

import (
	"fmt"
	"slices"
)

var (
	// outageAnswers may meet any request while something is down.
	outageAnswers = []string{"no answer", "408 request_timeout", "503 unavailable", "504 outcome_unknown"}

	claimRefusals = []string{"409 closed", "409 campaign_paused"}
	orderRefusals = []string{
		"409 coupon_used", "409 sold_out", "409 campaign_paused", "409 fulfilment_failed", "409 redemption_cancelled",
		"409 redemption_timed_out", "409 budget_exhausted", "429 coupon_busy",
	}
	// orderLater is what a repeat finds: 201 under an Idempotency-Key, whatever has become of the redemption.
	orderLater = []string{"202 PENDING", "201 CANCELLING", "201 CANCELLED"}
)

// expected lists what the contract allows for the requests that the workload sends. Each of the
// successes must come at least once in a run.
var expected = map[Kind]struct{ successes, others []string }{
	Enter:    {[]string{"202 ENTERED", "200 ALREADY_ENTERED"}, claimRefusals},
	Claim:    {[]string{"201 ISSUED", "200 ALREADY_ISSUED", "409 sold_out"}, append([]string{"202 PENDING"}, claimRefusals...)},
	Result:   {[]string{"200 WON", "200 NOT_WON"}, []string{"200 PENDING"}},
	Redeem:   {[]string{"201 COMPLETED"}, slices.Concat([]string{"200 COMPLETED"}, orderLater, orderRefusals)},
	Hold:     {[]string{"201 HELD"}, slices.Concat([]string{"200 HELD"}, orderLater, orderRefusals)},
	Confirm:  {[]string{"200 COMPLETED"}, []string{"409 redemption_cancelled"}},
	Extend:   {nil, []string{"200 HELD", "409 redemption_cancelled"}},
	Cancel:   {[]string{"200 CANCELLED"}, []string{"202 CANCELLING", "200 FAILED"}},
	Return:   {[]string{"201"}, []string{"200", "202"}},
	Poll:     {[]string{"200 HELD"}, []string{"200 COMPLETED", "200 CANCELLING", "200 CANCELLED"}},
	LookUp:   {[]string{"200 ISSUED"}, []string{"200 HELD", "200 USED"}},
	Create:   {[]string{"201 ACTIVE"}, []string{"400 invalid_request"}},
	Edit:     {[]string{"200 ACTIVE"}, []string{"200 PAUSED"}},
	Announce: {[]string{"200"}, nil},
	Generate: {[]string{"202 RUNNING"}, []string{"202 SUCCEEDED", "202 CANCELLED"}},
	Prize: {nil, []string{
		"200", "202 SUCCEEDED", "202 ENTERED", "200 ALREADY_ENTERED", "201 ISSUED", "200 ALREADY_ISSUED", "202 PENDING", "200 REVOKED",
		"409 sold_out", "409 user_limit_reached", "409 closed", "409 not_open", "409 pool_held",
	}},
	Ready: {[]string{"200 READY"}, []string{"200 DEGRADED", "503"}},
}

type kindOutcome struct {
	kind    Kind
	outcome string
}

func outcomes(calls []*Call) map[kindOutcome][]*Call {
	return group(calls, func(call *Call) kindOutcome { return kindOutcome{call.Kind, call.Outcome()} })
}

func (c *checker) checkContract() {
	for seen, calls := range outcomes(c.Calls) {
		if slices.Contains(slices.Concat(outageAnswers, expected[seen.kind].successes, expected[seen.kind].others), seen.outcome) {
			continue
		}
		if calls = where(calls, func(call *Call) bool {
			return !c.waitsForTomorrow(call) && !c.followsFromRollback(call) && !c.reusedIDs[call.Campaign]
		}); calls != nil {
			c.report(WithinContract, fmt.Sprintf("%q was answered %s", seen.kind, seen.outcome), calls)
		}
	}
}

// waitsForTomorrow reports whether a claim was rightly told not_open: its campaign is daily, and today's round has closed.
func (c *checker) waitsForTomorrow(call *Call) bool {
	return call.Word == "not_open" && slices.ContainsFunc(c.byCampaign[call.Campaign], func(call *Call) bool { return call.Daily }) &&
		call.To > c.announcementOf(call.Campaign)-clockTolerance
}

// Untested names each success that never came while faults were going on. A system that refuses
// everything breaks no promise, so such a run has proved nothing.
func Untested(h History) (missing []string) {
	seen := outcomes(where(h.Calls, func(call *Call) bool { return call.From < h.Healed }))
	for _, kind := range Kinds {
		for _, outcome := range expected[kind].successes {
			if seen[kindOutcome{kind, outcome}] == nil {
				missing = append(missing, fmt.Sprintf("%s: %s", kind, outcome))
			}
		}
	}
	return missing
}
