package history

import (
	"fmt"
	"net/http"
	"slices"
	"time"
)

// RecoveryTimeout is how long Dibs may take to bring Redis and its caches in line with a Postgres that has lost commits.
const RecoveryTimeout = 15 * time.Second

// Lost is what a primary had committed and its standby lacked.
type Lost struct {
	// Created, Edited, Raised and Announced are campaigns, by the change that was lost.
	Created, Edited, Raised, Announced []int64
	Wins                               []Win
	// Orders have lost a record, or a change of one of the Redemptions. Codes have lost a use or a cancel.
	Orders, Redemptions, Codes []string
	// SharedCodes are those of the campaigns in Created.
	SharedCodes []string
	Jobs        []int64
}

// Win is a winner's coupon.
type Win struct {
	Campaign int64
	Code     string
}

// Rollback is a failover that lost commits. Its span runs from the standby's last commit until the primary was dead.
type Rollback struct {
	Span
	Lost
	// Deadline is RecoveryTimeout after service was back.
	Deadline time.Duration
	// RedisDisturbed is true if a fault of Redis came with the failover, and RedisLost if that fault loses data.
	RedisDisturbed, RedisLost bool
	// StillMissing are the codes of DueBack that Postgres lacked at the deadline.
	StillMissing []string
}

// DueBack returns the codes of the lost winners who must get them again.
func (r Rollback) DueBack() (codes []string) {
	for _, win := range r.Wins {
		if !r.forfeits(win.Campaign) {
			codes = append(codes, win.Code)
		}
	}
	return codes
}

// forfeits reports whether a campaign's lost winners may stay lost.
func (r Rollback) forfeits(campaignID int64) bool {
	return r.RedisLost || slices.Contains(r.Created, campaignID) || slices.Contains(r.Raised, campaignID)
}

func (r Rollback) lostWin(code string) (Win, bool) {
	if at := slices.IndexFunc(r.Wins, func(win Win) bool { return win.Code == code }); at >= 0 {
		return r.Wins[at], true
	}
	return Win{}, false
}

// undoes reports whether an answer may tell of something that is lost for good.
func (r Rollback) undoes(call *Call) bool {
	// Caches may show a lost win or announcement until the deadline.
	if !call.overlaps(Span{r.From, r.Deadline}) || !call.Accepted() && call.Status != http.StatusConflict {
		return false
	}
	if win, lost := r.lostWin(call.Code); lost && r.forfeits(win.Campaign) {
		return true
	}
	if isResult(call) && slices.Contains(r.Announced, call.Campaign) && (call.Code == "" || r.RedisLost) {
		return true
	}
	if !call.overlaps(r.Span) || cancelsNothing(call) {
		return false
	}
	switch call.Kind {
	case Create:
		return slices.Contains(r.Created, call.Campaign)
	case Edit:
		return call.Limit != 0 && slices.Contains(r.Raised, call.Campaign) || call.Limit == 0 && slices.Contains(r.Edited, call.Campaign)
	case Generate:
		return slices.Contains(r.Jobs, call.Job)
	case LookUp:
		return slices.Contains(r.Codes, call.Codes[0])
	default:
		refusedByLostUse := !call.Accepted() && slices.ContainsFunc(call.Codes, func(code string) bool { return slices.Contains(r.Codes, code) })
		return refusedByLostUse || slices.Contains(r.Orders, call.Order)
	}
}

// cancelsNothing reports a success that no loss excuses, since the node could see that it was wrong.
func cancelsNothing(call *Call) bool { return call.Kind == Cancel && call.Outcome() == "200 COMPLETED" }

// withoutLostAnswers returns the calls as if the answers that a rollback has undone had never come.
// That is the whole excuse for them: every rule still applies to all the other answers.
func (h History) withoutLostAnswers() []*Call {
	calls := slices.Clone(h.Calls)
	for i, call := range calls {
		if h.anyRollback(func(r Rollback) bool { return r.undoes(call) }) {
			unanswered := *call
			unanswered.Answer, calls[i] = Answer{}, &unanswered
		}
	}
	return calls
}

// Excused counts the answers that rollbacks have undone.
func (h History) Excused() int {
	return len(where(h.Calls, func(call *Call) bool { return h.anyRollback(func(r Rollback) bool { return r.undoes(call) }) }))
}

func (h History) anyRollback(matches func(Rollback) bool) bool {
	return slices.ContainsFunc(h.Rollbacks, matches)
}

// afterLostChange are the answers to a client who goes on with a redemption that is gone, or back at an earlier status.
var afterLostChange = []string{"404 not_found", "409 redemption_pending", "409 redemption_cancelled", "200 PENDING", "200 COMPLETED", "200 FAILED"}

// followsFromRollback reports whether an answer that the workload otherwise never gets is right for what was lost.
func (h History) followsFromRollback(call *Call) bool {
	return h.anyRollback(func(r Rollback) bool {
		switch {
		case call.To < r.From || cancelsNothing(call):
			return false
		case call.Kind == Prize && call.Word == "coupon_not_found":
			return call.From < r.Deadline || slices.Contains(r.Announced, call.Campaign) || slices.Contains(r.Created, call.Campaign)
		case call.Word == "coupon_not_found":
			return slices.ContainsFunc(call.Codes, func(code string) bool {
				win, lost := r.lostWin(code)
				return lost && (call.From < r.Deadline || r.forfeits(win.Campaign)) || slices.Contains(r.SharedCodes, code)
			})
		case call.Kind == Confirm || call.Kind == Extend || call.Kind == Cancel || call.Kind == Return || call.Kind == Poll:
			return slices.Contains(r.Orders, call.Order) && slices.Contains(afterLostChange, call.Outcome())
		default:
			return call.Word == "not_found" && slices.Contains(r.Created, call.Campaign)
		}
	})
}

// lostChangeOf excuses a redemption's reward, which the endpoint has given or taken back for a commit that is lost.
func (h History) lostChangeOf(redemptionID string) bool {
	return h.anyRollback(func(r Rollback) bool { return slices.Contains(r.Redemptions, redemptionID) })
}

func (h History) lostRaiseOf(campaignID int64) bool {
	return h.anyRollback(func(r Rollback) bool { return slices.Contains(r.Raised, campaignID) })
}

// bothStoresLost excuses an entry that was answered on the strength of winners whom neither store has kept.
func (h History) bothStoresLost(entry *Call) bool {
	return h.anyRollback(func(r Rollback) bool {
		return r.RedisLost && entry.overlaps(r.Span) && slices.ContainsFunc(r.Wins, func(win Win) bool { return win.Campaign == entry.Campaign })
	})
}

// checkRollbacks takes the calls with all their answers.
func (c *checker) checkRollbacks(told []*Call) {
	reports := func(r Rollback, at time.Duration) bool { return r.From <= at && at <= r.Deadline }
	for _, r := range c.Rollbacks {
		// Dibs notices a loss by comparing with Redis, which knows at least of these.
		known := where(told, func(call *Call) bool {
			if !call.overlaps(r.Span) {
				return false
			}
			_, lostWin := r.lostWin(call.Code)
			return lostWin || (call.Kind == Create || call.Kind == Edit) && r.undoes(call)
		})
		if known != nil && !r.RedisDisturbed && !slices.ContainsFunc(c.Audit.RollbackReports, func(at time.Duration) bool { return reports(r, at) }) {
			c.report(LossesAreReported, fmt.Sprintf("the audit log has no store.rolled_back for the failover at %.3fs", r.To.Seconds()), known)
		}
	}
	for _, at := range c.Audit.RollbackReports {
		if !c.anyRollback(func(r Rollback) bool { return reports(r, at) }) {
			c.report(LossesAreReported, fmt.Sprintf("the audit log has store.rolled_back at %.3fs, when nothing was lost", at.Seconds()), nil)
		}
	}
}
