package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/dibs/dibs/client"
)

// searchLimit bounds the search for one coupon's order. A search that runs out counts as a violation.
const searchLimit = 30 * time.Second

// action is what an operation does to a code, or finds of it.
type action int

const (
	take action = iota
	giveBack
	findTaken
	findFree
)

type step struct {
	action     action
	redemption string
	// turn is how many findings of the same kind come before this one.
	turn int
}

// codeState is the sorted ids of the redemptions that have a code, and how often it has been found taken and free.
type codeState struct {
	holders               []string
	foundTaken, foundFree int
}

// codeModel is a code that so many redemptions may have at once.
func codeModel(uses int) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return codeState{} },
		// The counts follow from the operations placed so far, which porcupine compares itself.
		Equal: func(a, b any) bool { return slices.Equal(a.(codeState).holders, b.(codeState).holders) },
		Step: func(state, input, _ any) (bool, any) {
			code, next := state.(codeState), input.(step)
			at, holds := slices.BinarySearch(code.holders, next.redemption)
			free := len(code.holders) < uses
			switch {
			case next.action == take && free:
				code.holders = slices.Insert(slices.Clone(code.holders), at, next.redemption)
			case next.action == giveBack && holds:
				code.holders = slices.Delete(slices.Clone(code.holders), at, at+1)
			case next.action == findTaken && !free && next.turn == code.foundTaken:
				code.foundTaken++
			case next.action == findFree && free && next.turn == code.foundFree:
				code.foundFree++
			default:
				return false, code
			}
			return true, code
		},
	}
}

// timeline is the operations on one code. Each has the calls that bound it as its Metadata.
type timeline struct {
	uses       int
	operations []porcupine.Operation
}

// assignTurns has the findings of each kind take effect in the order of their answers, which spares
// the search every subset of a crowd of refusals. It rules out no history: a finding changes
// nothing, so each can move to the last moment before its answer at which it is true.
func (t *timeline) assignTurns() {
	slices.SortStableFunc(t.operations, func(a, b porcupine.Operation) int { return cmp.Compare(a.Return, b.Return) })
	turns := map[action]int{}
	for i, operation := range t.operations {
		next := operation.Input.(step)
		next.turn = turns[next.action]
		turns[next.action]++
		t.operations[i].Input = next
	}
}

func (c *checker) checkCoupons() {
	timelines := map[string]*timeline{}
	add := func(code string, what step, when Span, calls []*Call) *timeline {
		if timelines[code] == nil {
			timelines[code] = &timeline{uses: 1}
		}
		line := timelines[code]
		line.operations = append(line.operations, porcupine.Operation{Input: what, Call: int64(when.From), Return: int64(when.To), Metadata: calls})
		return line
	}
	for _, call := range c.Calls {
		switch {
		case call.Kind == LookUp && call.Word == "ISSUED":
			add(call.Codes[0], step{action: findFree}, call.Span, []*Call{call})
		case call.Kind == LookUp && call.Accepted():
			add(call.Codes[0], step{action: findTaken}, call.Span, []*Call{call})
		case len(call.Codes) == 1 && !call.Cart && (call.Word == "coupon_used" || call.Word == "sold_out"):
			// A repeat may be told of the refusal that an earlier request met.
			calls := c.byOrder[call.Order]
			add(call.Codes[0], step{action: findTaken}, Span{calls[0].From, call.To}, calls)
		}
	}
	shared := group(c.Audit.Campaigns, func(campaign Campaign) int64 {
		if campaign.Kind == client.CampaignKindShared {
			return campaign.ID
		}
		return 0
	})
	for _, redemption := range c.Audit.Redemptions {
		calls := c.byOrder[redemption.OrderID]
		taken, givenBack, spent := c.bounds(redemption, calls)
		if !spent || redemption.Lines != nil {
			continue
		}
		for _, coupon := range redemption.Coupons {
			line := add(coupon.Code, step{action: take, redemption: redemption.ID}, taken, calls)
			if !stands(redemption) {
				add(coupon.Code, step{action: giveBack, redemption: redemption.ID}, givenBack, calls)
			}
			if shared[coupon.CampaignID] != nil {
				line.uses = int(c.limitOf(coupon.CampaignID))
			}
		}
	}
	for code, line := range timelines {
		c.checkTimeline(code, line)
	}
}

// bounds narrows down when a redemption took its coupons and when it gave them back, as far as
// the answers allow. Where none showed it with them, its history says whether it ever had them.
func (c *checker) bounds(redemption client.Redemption, calls []*Call) (taken, givenBack Span, spent bool) {
	if len(calls) == 0 {
		return taken, givenBack, false
	}
	taken = Span{calls[0].From, c.Audit.At}
	givenBack = taken
	spent = stands(redemption) || c.spends[redemption.ID] != nil
	for _, call := range calls {
		switch {
		case call.Redemption != redemption.ID || call.Word == "PENDING":
		case call.Word == "CANCELLED" || call.Word == "FAILED":
			taken.To, givenBack.To = min(taken.To, call.To), min(givenBack.To, call.To)
		default:
			spent, taken.To, givenBack.From = true, min(taken.To, call.To), max(givenBack.From, call.From)
			if call.Word == "COMPLETED" {
				givenBack.From = max(givenBack.From, cancelAskedAt(calls))
			}
		}
	}
	// Bounds that contradict each other are a status that went back, which checkOrders reports.
	givenBack.From = min(givenBack.From, givenBack.To)
	return taken, givenBack, spent
}

// checkTimeline reports the calls around the first operation that fits no order.
func (c *checker) checkTimeline(code string, line *timeline) {
	line.assignTurns()
	verdict, search := porcupine.CheckOperationsVerbose(codeModel(line.uses), line.operations, searchLimit)
	if verdict == porcupine.Ok {
		return
	}
	var placed []int
	for _, partial := range search.PartialLinearizations()[0] {
		if len(partial) > len(placed) {
			placed = partial
		}
	}
	stuck := porcupine.Operation{Return: int64(never)}
	for i, operation := range line.operations {
		if !slices.Contains(placed, i) && operation.Return < stuck.Return {
			stuck = operation
		}
	}
	var calls []*Call
	for i, operation := range line.operations {
		lately := slices.Contains(placed[max(0, len(placed)-5):], i)
		if lately || operation.Call <= stuck.Return && operation.Return >= stuck.Call {
			calls = append(calls, where(operation.Metadata.([]*Call), func(call *Call) bool { return !slices.Contains(calls, call) })...)
		}
	}
	slices.SortFunc(calls, func(a, b *Call) int { return cmp.Compare(a.From, b.From) })
	c.report(Linearizable, fmt.Sprintf("%s: no order of its %d operations gets past %.3fs (%s)",
		code, len(line.operations), time.Duration(stuck.Return).Seconds(), verdict), calls)
}

// stands reports whether a redemption is known to have its coupons.
func stands(r client.Redemption) bool {
	return r.Status == client.RedemptionStatusHELD || r.Status == client.RedemptionStatusCOMPLETED || r.Status == client.RedemptionStatusCANCELLING
}

func cancelAskedAt(calls []*Call) time.Duration {
	if at := slices.IndexFunc(calls, func(call *Call) bool { return call.Kind == Cancel || call.LastUnit }); at >= 0 {
		return calls[at].From
	}
	return never
}
