package admission

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/dibs/dibs/internal/coupon"
)

// MaxClaimsPerCall keeps a script's arguments well within what Lua can unpack.
const MaxClaimsPerCall = 500

// ErrNotSeeded says that Redis does not know the round, or knows it only from before a restart.
// It is never taken as empty: it must be rebuilt from Postgres.
var ErrNotSeeded = fmt.Errorf("%w: the round is not seeded", ErrUnavailable)

var claimScript = script("claim")

// Claim is one user's try for a place.
type Claim struct {
	coupon.Applicant
	// ComparablePhone is set where a phone may enter once.
	ComparablePhone string
}

// Verdict is Redis's decision on a claim.
type Verdict struct {
	// Refusal is empty for a user who has a place.
	Refusal coupon.Reason
	Repeat  bool
	// Journaled is set for a winner whom Postgres may not have yet.
	Journaled *coupon.Winner
	// Epoch names the rebuild of the round under which the entry was read.
	Epoch int64
}

// verdicts are in the order of their numbers in claim.lua.
var verdicts = []Verdict{
	{}, {Repeat: true},
	{Refusal: coupon.NotOpen}, {Refusal: coupon.Closed},
	{Refusal: coupon.CampaignPaused}, {Refusal: coupon.CampaignEnded},
	{Refusal: coupon.SoldOut}, {Refusal: coupon.PhoneTaken},
}

// Claim decides claims for one round, in the order given.
func (c *Client) Claim(ctx context.Context, id coupon.RoundID, claims []Claim) ([]Verdict, error) {
	count := len(claims)
	args := make([]any, 2+3*count)
	args[0], args[1] = id.Number, coupon.MaxEntrants
	for i, claim := range claims {
		args[2+i] = claim.UserID
		args[2+count+i] = c.keys.conceal(claim.ComparablePhone)
		args[2+2*count+i] = encodeDetails(claim.Applicant)
	}
	replies, err := claimScript.Run(ctx, c.redis, c.keys.round(id).all(), args...).Slice()
	if err != nil {
		return nil, roundFailed(err)
	}
	decided := make([]Verdict, count)
	for i, reply := range replies[:count] {
		switch reply := reply.(type) {
		case int64:
			decided[i] = verdicts[reply]
		case string:
			decided[i] = verdicts[reply[0]-'0']
			decided[i].Journaled = new(decodeJournalEntry(claims[i].UserID, reply[1:]))
			decided[i].Epoch = replies[count].(int64)
		}
	}
	return decided, nil
}

// roundFailed reads the nil by which a round's scripts say that it is not seeded.
func roundFailed(err error) error {
	if errors.Is(err, redis.Nil) {
		return ErrNotSeeded
	}
	return failed(err)
}
