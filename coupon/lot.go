package coupon

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"time"
)

const maxDrawSeconds = 366 * 24 * 60 * 60

// Seed is the secret from which the tickets of one round's lot are made.
type Seed [sha256.Size]byte

// Ticket is a user's number in a lot. The lowest win.
type Ticket [sha256.Size]byte

// NewSeed derives a round's seed from the installation's secret. So every node knows it while Postgres is down, and
// no failover can replace a seed whose commitment has been shown. The time of creation tells apart two campaigns that
// were given the same id.
func NewSeed(secret string, campaign *Campaign, round int32) (seed Seed) {
	mac := hmac.New(sha256.New, []byte(secret))
	_, _ = fmt.Fprintf(mac, "lot of %d %d %d", campaign.ID, campaign.CreatedAt.UnixMicro(), round) // a hash never fails
	mac.Sum(seed[:0])
	return seed
}

func (s Seed) String() string { return hex.EncodeToString(s[:]) }

// Commitment is the seed's SHA-256 in hex, which can be shown while the seed is secret.
func (s Seed) Commitment() string {
	sum := sha256.Sum256(s[:])
	return hex.EncodeToString(sum[:])
}

// Lot makes the tickets of one seed. It serves one goroutine.
type Lot struct{ mac hash.Hash }

// Lot returns the seed's lot.
func (s Seed) Lot() Lot { return Lot{hmac.New(sha256.New, s[:])} }

// Ticket depends on the user alone, so entering again gives no second chance.
func (l Lot) Ticket(userID string) (ticket Ticket) {
	l.mac.Reset()
	l.mac.Write([]byte(userID))
	l.mac.Sum(ticket[:0])
	return ticket
}

func (t Ticket) String() string { return hex.EncodeToString(t[:]) }

// Compare orders tickets as their hex forms sort.
func (t Ticket) Compare(other Ticket) int { return bytes.Compare(t[:], other[:]) }

// HasLot reports whether the first entrants of each round are ranked by lot.
func (c *Campaign) HasLot() bool { return c.DrawSeconds > 0 }

// CheckHasLot refuses a campaign that ranks by arrival alone.
func (c *Campaign) CheckHasLot() error {
	if !c.HasLot() {
		return Refuse(WrongKind, "Only an event with drawSeconds has a lot.")
	}
	return nil
}

// LotEndsAt returns the time before which an entry is in the round's lot.
func (c *Campaign) LotEndsAt(round Round) time.Time {
	return earlierEnd(round.OpensAt.Add(time.Duration(c.DrawSeconds)*time.Second), round.ClosesAt)
}

// InLot reports whether an entry is ranked by its ticket. claim.lua repeats this rule.
func (c *Campaign) InLot(round Round, place Place) bool {
	// The closing does not count, since an early announcement may set it before an entry that Redis has taken.
	return c.HasLot() && place.EnteredAt.Sub(round.OpensAt) < time.Duration(c.DrawSeconds)*time.Second
}

// Priority sorts a round's contenders, byte by byte: those in the lot by their tickets, and then the others by
// arrival. It is stored.
type Priority []byte

const (
	byTicket  = 0
	byArrival = 1
)

// Priority returns that of an entry. The user's id keeps two entries apart that a loss of Redis has given one rank.
func (c *Campaign) Priority(round Round, lot Lot, place Place) Priority {
	if c.InLot(round, place) {
		ticket := lot.Ticket(place.UserID)
		return append(Priority{byTicket}, ticket[:]...)
	}
	return append(binary.BigEndian.AppendUint64(Priority{byArrival}, uint64(place.Rank)), place.UserID...)
}

// Ticket returns the ticket of a contender who is in the lot.
func (p Priority) Ticket() (ticket Ticket, inLot bool) {
	if len(p) == 0 || p[0] != byTicket {
		return ticket, false
	}
	return Ticket(p[1:]), true
}

// Draw is the public record of a round's lot.
type Draw struct {
	Commitment string
	Entrants   int64
	EndsAt     time.Time
	// Outcome is nil until the round has been announced.
	Outcome *DrawOutcome
}

// DrawOutcome has all that an entrant needs to work out their own result.
type DrawOutcome struct {
	Seed Seed
	// LastWinning is the highest ticket that won at the closing, or nil if none did.
	LastWinning *Ticket
	// PassedOver could not win or have been revoked. Promoted have won from the waitlist.
	PassedOver, Promoted []Ticket
}

// Add notes what has become of a ticket. Tickets must come lowest first.
func (o *DrawOutcome) Add(ticket Ticket, standing Standing, revoked bool) {
	switch standing {
	case StandingWon:
		o.LastWinning = &ticket
	case Promoted:
		o.Promoted = append(o.Promoted, ticket)
	default:
	}
	if standing == PassedOver || revoked {
		o.PassedOver = append(o.PassedOver, ticket)
	}
}

// Wins reports whether a ticket has won, if its user entered in time for the lot.
func (o *DrawOutcome) Wins(ticket Ticket) bool {
	drawn := o.LastWinning != nil && ticket.Compare(*o.LastWinning) <= 0
	return (drawn || slices.Contains(o.Promoted, ticket)) && !slices.Contains(o.PassedOver, ticket)
}
