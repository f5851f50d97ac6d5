package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dibs/dibs/client"
)

// Rule names something that must hold.
type Rule string

// The rules.
const (
	NeverTooMany       Rule = "never one too many"
	ToldMeansKept      Rule = "told means kept"
	NeverTooFew        Rule = "never one too few"
	FirstMeansFirst    Rule = "first means first"
	EveryUseEnds       Rule = "every use ends"
	RepeatsAreSafe     Rule = "asking again is safe"
	ResultsStand       Rule = "an announced result stands"
	Linearizable       Rule = "each coupon is linearizable"
	MoneyAddsUp        Rule = "budgets, balances and refunds add up"
	PrizesAreGivenOnce Rule = "a prize is given once"
	RewardsMatch       Rule = "rewards match deliveries"
	CountersAgree      Rule = "history and counters agree"
	VerifyAgrees       Rule = "dibs verify agrees"
	WithinContract     Rule = "answers are in the contract"
	NoEarlyResult      Rule = "no result before the announcement"
	PausesHold         Rule = "a pause holds"
	JobsAreExact       Rule = "a job makes exactly its codes"
	LostCampaignsGo    Rule = "a lost campaign is gone"
	WinnersReturn      Rule = "lost winners get their coupons back"
	LossesAreReported  Rule = "losses are reported"
	ServiceReturns     Rule = "service returns"
	ReadyMeansWritable Rule = "ready means writable"
)

// Violation is one breach of a rule, with the calls that show it.
type Violation struct {
	Rule  Rule
	What  string
	Calls []*Call
}

func (v Violation) String() string {
	lines := []string{fmt.Sprintf("%s: %s", v.Rule, v.What)}
	for _, call := range v.Calls {
		lines = append(lines, call.String())
	}
	return strings.Join(lines, "\n")
}

type checker struct {
	History
	byCampaign map[int64][]*Call
	byOrder    map[string][]*Call
	// spends has the successful history records of each redemption.
	spends map[string][]client.HistoryRecord
	// reusedIDs are the campaign ids that were given twice, so that their calls cannot be told apart.
	reusedIDs  map[int64]bool
	violations []Violation
}

// Check returns every violation in a history.
func Check(h History) []Violation {
	told := h.Calls
	h.Calls = slices.SortedStableFunc(slices.Values(h.withoutLostAnswers()), func(a, b *Call) int { return cmp.Compare(a.From, b.From) })
	c := &checker{
		History:    h,
		byCampaign: group(h.Calls, func(call *Call) int64 { return call.Campaign }),
		byOrder:    group(h.Calls, func(call *Call) string { return call.Order }),
		spends: group(h.Audit.Records, func(record client.HistoryRecord) string {
			if record.Status == client.HistoryStatusFAIL {
				return ""
			}
			return record.RedemptionID
		}),
	}
	c.checkCampaigns(told)
	c.checkContract()
	c.checkRounds()
	c.checkPrizes(told)
	c.checkPauses()
	c.checkOrders()
	c.checkCoupons()
	c.checkBalances()
	c.checkReturns()
	c.checkRewards()
	c.checkCounters()
	c.checkJobs()
	c.checkRollbacks(told)
	c.checkAvailability()
	if h.Audit.Findings != "" {
		c.report(VerifyAgrees, h.Audit.Findings, nil)
	}
	return c.violations
}

func (c *checker) report(rule Rule, what string, calls []*Call) {
	c.violations = append(c.violations, Violation{rule, what, calls})
}

// group keeps the order of the items, and leaves out those whose key is the zero value.
func group[Item any, Key comparable](items []Item, keyOf func(Item) Key) map[Key][]Item {
	groups := map[Key][]Item{}
	var none Key
	for _, item := range items {
		if key := keyOf(item); key != none {
			groups[key] = append(groups[key], item)
		}
	}
	return groups
}

func where[Item any](items []Item, matches func(Item) bool) []Item {
	var found []Item
	for _, item := range items {
		if matches(item) {
			found = append(found, item)
		}
	}
	return found
}
