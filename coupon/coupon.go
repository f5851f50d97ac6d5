package coupon

import (
	"slices"
	"time"
)

// Status is a coupon's status. The numbers are stored.
type Status int16

// The statuses of a coupon.
const (
	Issued  Status = 0
	Used    Status = 1
	Expired Status = 2
	Revoked Status = 3
	OnHold  Status = 4
)

var statusNames = []string{Issued: "ISSUED", Used: "USED", Expired: "EXPIRED", Revoked: "REVOKED", OnHold: "HELD"}

func (s Status) String() string { return statusNames[s] }

// ParseStatus reads the status that a list is filtered by.
func ParseStatus(name string) (Status, error) {
	index := slices.Index(statusNames, name)
	if index < 0 {
		return 0, Invalid("status", "must be ISSUED, HELD, USED, EXPIRED or REVOKED")
	}
	return Status(index), nil
}

// Unspent reports whether a coupon is not used, held or revoked. Its dates then decide if it can be used.
func (s Status) Unspent() bool { return s == Issued || s == Expired }

// Coupon is one code. A shared campaign has a single one, which is never spent.
type Coupon struct {
	ID       int64
	Code     string
	Campaign *Campaign
	// Stored is the status as Postgres has it; StatusAt is what users are told.
	Stored Status
	// UserID is the owner. For a coupon without an owner, it is the user who has spent it, if any.
	UserID string
	Owned  bool
	// Unannounced is true for an event's coupon until its round is announced.
	Unannounced bool
	Own         Terms
	// Uses counts the uses of a shared code that have not been cancelled.
	Uses int64
	// Debited is what orders have taken from a gift card and not given back, holds included.
	Debited int64
	// Round is 0 unless the coupon was won.
	Round int32
	// PrizePlace is Winner.PrizePlace.
	PrizePlace   int64
	PartnerCode  string
	RevokeReason string
	JobID        int64
	UsedAt       time.Time
	CreatedAt    time.Time
}

// StatusAt returns the status that users are told. Expiry is decided by the dates alone, so it does not depend
// on whether housekeeping has run, and extending a campaign makes its expired coupons valid again.
// Queries in db repeat this rule, and TestSQLAgreesOnExpiredAndUsable there checks both.
func (c *Coupon) StatusAt(now time.Time) Status {
	switch {
	case !c.Stored.Unspent():
		return c.Stored
	case now.Before(c.ValidUntil()):
		return Issued
	default:
		return Expired
	}
}

// UnknownCode refuses a code that no coupon has.
func UnknownCode(code string) *Error {
	if LooksMistyped(code) {
		return Refuse(CouponNotFound, "There is no such coupon. The code's check character shows a typing slip.")
	}
	return Refuse(CouponNotFound, "There is no such coupon.")
}

const maxValidDays = 36_500

// Terms are one coupon's own dates and amount. Where a field is zero, the campaign's applies.
type Terms struct {
	ValidFrom  time.Time
	ValidUntil time.Time
	// Amount is what the coupon takes off, or a gift card starts with, in minor units.
	Amount int64
}

// ValidFrom is the coupon's own start or its campaign's, whichever is later.
func (c *Coupon) ValidFrom() time.Time {
	if c.Own.ValidFrom.After(c.Campaign.ValidFrom) {
		return c.Own.ValidFrom
	}
	return c.Campaign.ValidFrom
}

// ValidUntil is the coupon's own end or its campaign's, whichever is earlier.
func (c *Coupon) ValidUntil() time.Time { return earlierEnd(c.Own.ValidUntil, c.Campaign.ValidUntil) }

// Reward is the campaign's or its tier's, with the coupon's own amount if it has one.
func (c *Coupon) Reward() Reward {
	reward := c.Campaign.RewardOf(c.PrizePlace)
	if c.Own.Amount > 0 && reward.Type.HasAmount() {
		reward.Amount = c.Own.Amount
	}
	return reward
}

// Balance is what is left on a gift card. One that was imported as used has no debits, and nothing left.
func (c *Coupon) Balance() int64 {
	if c.Stored == Used {
		return 0
	}
	return c.Reward().Amount - c.Debited
}

// debit takes an amount from a gift card or, if it is negative, gives it back. The query CardsDebit does the same to the row.
func (c *Coupon) debit(amount int64) {
	switch c.Debited += amount; {
	case c.Debited == c.Reward().Amount:
		c.Stored = Used
	case c.Stored == Used:
		c.Stored = Issued
	}
}

// OwnedUntil returns the end that ValidDays gives a coupon that its owner gets at this time, or the zero time
// without ValidDays. Days before the campaign's start do not count, or the coupon could expire before it is
// valid.
func (c *Campaign) OwnedUntil(reached time.Time) time.Time {
	if c.ValidDays == 0 {
		return time.Time{}
	}
	if reached.Before(c.ValidFrom) {
		reached = c.ValidFrom
	}
	zone := c.Timetable.Zone()
	return startOfDay(localDay(reached, zone).AddDate(0, 0, int(c.ValidDays)+1), zone)
}

// GiveTo makes the user the coupon's owner, and starts counting ValidDays.
func (c *Coupon) GiveTo(userID string, now time.Time) {
	c.UserID, c.Owned = userID, true
	from := now
	if c.Own.ValidFrom.After(now) {
		from = c.Own.ValidFrom
	}
	c.Own.ValidUntil = earlierEnd(c.Own.ValidUntil, c.Campaign.OwnedUntil(from))
}
