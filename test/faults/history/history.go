// Package history holds what the clients of a fault run asked and were told, and checks the
// promises against it. It looks at no store: its only evidence is answers of the API, the rewards
// that the shop's endpoint holds, and the output of dibs verify.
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
	Cancel   Kind = "cancel"
	Poll     Kind = "read a redemption"
	LookUp   Kind = "read a coupon"
	Create   Kind = "create a campaign"
	Edit     Kind = "edit a campaign"
	Announce Kind = "announce a round"
)

// Kinds lists them all.
var Kinds = []Kind{Enter, Claim, Result, Redeem, Hold, Confirm, Cancel, Poll, LookUp, Create, Edit, Announce}

// Request is what a client asked, as far as the checks need to know.
type Request struct {
	Kind     Kind
	Campaign int64
	// Limit is the one that a Create or an Edit sets.
	Limit       int64
	User, Order string
	Codes       []string
	// Keyed is true if an Idempotency-Key was sent.
	Keyed bool
}

// Answer is what a client was told. Its Status is 0 if nothing came.
type Answer struct {
	Status int
	// Word is the problem's code, or the resource's status.
	Word string
	// Code and Owner describe a coupon that was won.
	Code, Owner string
	// Redemption is the id of the one that the answer shows.
	Redemption string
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
	ID      int64
	Kind    client.CampaignKind
	Winners []client.Winner
	Coupons []client.Coupon
	Stats   client.CampaignStats
}

// Audit is what is read once everything has healed and every client has stopped.
type Audit struct {
	At          time.Duration
	Campaigns   []Campaign
	Redemptions []client.Redemption
	Records     []client.HistoryRecord
	// Rewards are the delivery ids that stand at the endpoint.
	Rewards []string
	// Findings is the output of dibs verify, if it failed.
	Findings string
}

// History is a whole run.
type History struct {
	Calls []*Call
	// Losses are the times at which Redis may have lost writes. Only then may an event's order suffer.
	Losses []Span
	// Healed is when the last fault was over.
	Healed time.Duration
	Audit  Audit
}
