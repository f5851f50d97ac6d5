// Package history holds what the clients of a fault run asked and were told, and checks the
// promises against it. Its evidence is the API's answers, the rewards that the shop's endpoint
// holds, the output of dibs verify, and a list of what the faults did.
package history

import (
	"fmt"
	"strings"
	"time"

	"github.com/dibs/dibs/client"
)

// Kind is what a request asks for.
type Kind string

// The kinds of request.
const (
	Enter    Kind = "enter an event"
	Claim    Kind = "claim a drop"
	Result   Kind = "read a result"
	Redeem   Kind = "redeem"
	Hold     Kind = "hold"
	Confirm  Kind = "confirm"
	Extend   Kind = "extend"
	Cancel   Kind = "cancel"
	Return   Kind = "return units"
	Poll     Kind = "read a redemption"
	LookUp   Kind = "read a coupon"
	Create   Kind = "create a campaign"
	Edit     Kind = "edit a campaign"
	Announce Kind = "announce a round"
	Generate Kind = "generate codes"
	Prize    Kind = "play a lot or a pool"
	Ready    Kind = "read /readyz"
)

// Kinds lists them all.
var Kinds = []Kind{Enter, Claim, Result, Redeem, Hold, Confirm, Extend, Cancel, Return, Poll, LookUp, Create, Edit, Announce, Generate, Prize, Ready}

// Request is what a client asked, as far as the checks need to know.
type Request struct {
	Kind     Kind
	Campaign int64
	// Limit is the one that a Create or an Edit sets.
	Limit int64
	// AnnounceAt is the time that the Create of an event sets, and SetsStatus the status that an Edit sets.
	AnnounceAt time.Duration
	SetsStatus client.CampaignStatus
	// Daily is true for the Create of a campaign with a round each day.
	Daily bool
	// Count is how many codes a Generate asks for.
	Count       int64
	User, Order string
	Codes       []string
	// Cart is true for an order with lines, which spends a gift card or a budget.
	Cart bool
	// ReturnID is that of a Return, and LastUnit is true if it leaves nothing of the order.
	ReturnID string
	LastUnit bool
	// Keyed is true if an Idempotency-Key was sent.
	Keyed bool
}

// Answer is what a client was told. Its Status is 0 if nothing came.
type Answer struct {
	Status int
	// Word is the problem's code, or the resource's status.
	Word string
	// Code and Owner describe a coupon that was won.
	Code, Owner, PartnerCode string
	// Redemption and Job are the ids of those that the answer shows.
	Redemption string
	Job        int64
	Refund     int64
}

// Outcome is the status and the word, as in "409 sold_out".
func (a Answer) Outcome() string {
	if a.Status == 0 {
		return "no answer"
	}
	return strings.TrimSpace(fmt.Sprint(a.Status, " ", a.Word))
}

// Accepted reports a 2xx.
func (a Answer) Accepted() bool { return a.Status/100 == 2 }

// Span is a stretch of the run, measured from its start.
type Span struct{ From, To time.Duration }

func (s Span) String() string {
	return fmt.Sprintf("%8.3fs to %8.3fs", s.From.Seconds(), s.To.Seconds())
}

func (s Span) overlaps(other Span) bool { return s.From <= other.To && other.From <= s.To }

// Call is one request and its answer.
type Call struct {
	Request
	Answer
	Span
	Node int
	// Repeat is true for every request of an operation but the first.
	Repeat bool
}

func (c *Call) String() string {
	about := []string{c.User, c.Order, strings.Join(c.Codes, "+")}
	if c.Campaign != 0 {
		about = append(about, fmt.Sprint("campaign ", c.Campaign))
	}
	line := fmt.Sprintf("api-%d %s %s -> %s %s %s", c.Node+1, c.Kind, strings.Join(about, " "), c.Outcome(), c.Code, c.Redemption)
	return fmt.Sprintf("%s  %s", c.Span, strings.Join(strings.Fields(line), " "))
}

// Campaign is a campaign as the API shows it after the run.
type Campaign struct {
	ID     int64
	Kind   client.CampaignKind
	Budget int64
	// Limit, Rebuilt and Winners are those of the round that was open during the run.
	Limit   int64
	Rebuilt bool
	Winners []client.Winner
	Jobs    []client.Job
	Coupons []client.Coupon
	Stats   client.CampaignStats
	// Prizes takes the place of Limit and Winners for a campaign with a pool.
	Prizes *Prizes
}

// Audit is what is read once everything has healed and every client has stopped.
type Audit struct {
	At          time.Duration
	Campaigns   []Campaign
	Redemptions []client.Redemption
	Records     []client.HistoryRecord
	// Rewards are the delivery ids that stand at the endpoint.
	Rewards []string
	// RollbackReports are the times of the audit log's store.rolled_back entries.
	RollbackReports []time.Duration
	// Findings is the output of dibs verify, if it failed.
	Findings string
}

// Damage is what the faults did, as far as the checks need to know.
type Damage struct {
	// RedisLosses are the times at which Redis may have lost writes.
	RedisLosses []Span
	// CommitDelays are the times at which Postgres was disturbed, or a paused node may have held a lock.
	CommitDelays []Span
	// Unwritable are the times at which Postgres ran and no write could succeed.
	Unwritable []Span
	// Recoveries has one for each step of faults.
	Recoveries []Recovery
	// Rollbacks are the failovers in which an asynchronous standby lacked commits.
	Rollbacks []Rollback
}

// History is a whole run.
type History struct {
	Calls []*Call
	Damage
	// Healed is when the last fault was over.
	Healed time.Duration
	Audit  Audit
}
