package coupon

import (
	"strings"
	"time"
)

// Claimant is someone who asks for a coupon of an event or a drop.
type Claimant struct {
	UserID   string
	Name     string
	Phone    string
	Segments Segments
	// Round is the one that the claim is for, or nil for whichever is open.
	Round *int32
}

// Place is a user's rank in a round, and the time of their entry.
type Place struct {
	UserID    string
	Rank      int64
	EnteredAt time.Time
}

// Winner is an entry that has won, or could. Name and phone are kept for these only.
type Winner struct {
	Place
	Name  string
	Phone string
	// Barred is true if another user had entered with the same phone before a loss of Redis. The entry cannot win.
	Barred bool
	// Code is empty until Postgres has issued the coupon.
	Code string
	// CouponStatus is set in a list of stored winners.
	CouponStatus Status
	// ValidUntil is the coupon's own end, if it has one.
	ValidUntil time.Time
	// PrizePlace says which of the round's prizes this is, where tiers or a waitlist need to know. Tier is its TierOf.
	PrizePlace  int64
	Tier        int
	PartnerCode string
	// Replaces is the user whose place fell free, for a winner from the waitlist. PassedOn is true once this one's has.
	Replaces     string
	PassedOn     bool
	RevokeReason string
}

// Entry is a place with its round and its result.
type Entry struct {
	Place
	Round int32
	// Won becomes false, and Revoked true, when the winner's coupon is revoked.
	Won     bool
	Revoked bool
	// Standing is set for a contender whom the selection has ranked.
	Standing Standing
	// Unranked is true for the other entrants of a lot, whose Rank is only the order of their arrival.
	Unranked bool
	// Ticket is set for an entry in a lot, once the round has been announced.
	Ticket string
}

// WithLot adds what the round's lot says of an entry, in a campaign that has lots.
func (e Entry) WithLot(campaign *Campaign, seed Seed, now time.Time) Entry {
	round, err := campaign.Round(e.Round)
	if err != nil {
		return e
	}
	if e.Unranked = e.Standing == ""; round.Announced(now) && campaign.InLot(round, e.Place) {
		e.Ticket = seed.Lot().Ticket(e.UserID).String()
	}
	return e
}

// RequiresPhone reports whether a claim must have a phone.
func (c *Campaign) RequiresPhone() bool { return c.Kind.RequiresContact() || c.UniquePhone }

// CheckClaimant validates and trims the fields of a claim. It also returns the phone in E.164 if the campaign
// compares phones.
func (c *Campaign) CheckClaimant(a Claimant) (Claimant, string, error) {
	var problems Problems
	a.Name, a.Phone = strings.TrimSpace(a.Name), strings.TrimSpace(a.Phone)
	problems.Require(a.UserID != "", "userId", "is required")
	problems.NewID("userId", a.UserID)
	problems.Require(a.Name != "" || !c.Kind.RequiresContact(), "name", "is required")
	problems.Text("name", a.Name, MaxNameChars)
	problems.visible("name", a.Name)
	problems.segmentsOfUser(a.Segments)
	if a.Phone == "" {
		problems.Require(!c.RequiresPhone(), "phone", "is required")
		return a, "", problems.Err()
	}
	problems.Text("phone", a.Phone, maxPhoneChars)
	problems.Require(looksLikePhone(a.Phone), "phone", "must have 7 to 15 digits, and besides only spaces, dashes, dots, brackets and +")
	if !c.UniquePhone {
		return a, "", problems.Err()
	}
	number := parsePhone(a.Phone, c.PhoneRegion)
	problems.Require(number != nil, "phone", "must be a number of the campaign's phoneRegion, or start with + and a country code")
	problems.Require(number == nil || !isLocal(number, c.PhoneRegion), "phone", "must have its area code or mobile prefix")
	return a, inE164(number), problems.Err()
}
