package redisstore

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/dibs/dibs/coupon"
)

// MaxClaimsPerCall keeps a script's arguments well within what Lua can unpack.
const MaxClaimsPerCall = 500

// ErrRoundNotLoaded says that Redis does not have the round, or has it only from before a restart. Such a round is
// never treated as empty: it must be rebuilt from Postgres.
var ErrRoundNotLoaded = fmt.Errorf("%w: the round is not loaded", ErrUnavailable)

var claimScript = script("claim")

// Claim is one user's request for a place.
type Claim struct {
	coupon.Claimant
	// ComparablePhone is set where a phone may enter once.
	ComparablePhone string
	// Refusal, if set, is the answer for a user who has no place while the round is open.
	Refusal coupon.Reason
}

type Decision struct {
	// Refusal is empty for a user who has a place.
	Refusal coupon.Reason
	Repeat  bool
	// Journaled is set for a winner or a contender whom Postgres may not have yet.
	Journaled *coupon.Winner
	// Epoch is the round's epoch at the decision.
	Epoch int64
	// AfterUncommitted is true if the round is a full event, and earlier winners may not be committed yet.
	AfterUncommitted bool
}

// decisions are in the order of their numbers in claim.lua.
var decisions = []Decision{
	{}, {Repeat: true},
	{Refusal: coupon.NotOpen}, {Refusal: coupon.Closed},
	{Refusal: coupon.CampaignPaused}, {Refusal: coupon.CampaignEnded},
	{Refusal: coupon.SoldOut}, {Refusal: coupon.PhoneTaken},
	{Refusal: coupon.NotEligible}, {Refusal: coupon.UserLimitReached},
}

// Claim decides claims for one round, in the order given. seed is nil unless the round has a lot.
func (c *Client) Claim(ctx context.Context, id coupon.RoundID, seed *coupon.Seed, claims []Claim) ([]Decision, error) {
	count := len(claims)
	hasPhones := slices.ContainsFunc(claims, func(claim Claim) bool { return claim.ComparablePhone != "" })
	args := append(make([]any, 0, 6+count), id.Number, coupon.MaxEntrants, hasPhones, c.packDetails(claims), packRefusals(claims), packTickets(seed, claims))
	for i := range claims {
		args = append(args, &claims[i].UserID) // a string would be copied to the heap
	}
	replies, err := claimScript.Run(ctx, c.redis, c.keys.round(id).forScripts(), args...).Slice()
	if err != nil {
		return nil, roundError(err)
	}
	decided, epoch, afterUncommitted := make([]Decision, count), replies[count].(int64), replies[count+1] == int64(1)
	for i, reply := range replies[:count] {
		switch reply := reply.(type) {
		case int64:
			decided[i] = decisions[reply]
		case string:
			decided[i] = decisions[reply[0]-'0']
			decided[i].Journaled = new(decodeJournalEntry(claims[i].UserID, reply[1:]))
		}
		decided[i].Epoch, decided[i].AfterUncommitted = epoch, afterUncommitted
	}
	return decided, nil
}

// packDetails writes for each claim its phone hash after a one-byte length, and its name and phone after a two-byte
// length.
func (c *Client) packDetails(claims []Claim) []byte {
	packed := make([]byte, 0, 64*len(claims))
	for _, claim := range claims {
		phone, details := c.keys.hash(claim.ComparablePhone), claim.Name+"\x00"+claim.Phone
		packed = append(append(packed, byte(len(phone))), phone...)
		packed = append(binary.BigEndian.AppendUint16(packed, uint16(len(details))), details...)
	}
	return packed
}

func packRefusals(claims []Claim) (packed []byte) {
	for i, claim := range claims {
		if claim.Refusal == "" {
			continue
		}
		if packed == nil {
			packed = make([]byte, len(claims))
		}
		packed[i] = byte(slices.Index(decisions, Decision{Refusal: claim.Refusal}))
	}
	return packed
}

// A contender's score is the start of their ticket, which is as much as a score holds exactly. Equal ones are both
// kept, and Postgres compares whole tickets. claim.lua has the same constants.
const (
	scoreBytes        = 6
	scoreByArrival    = 1 << 48
	scoreTakesNoPlace = 1 << 52
)

func packTickets(seed *coupon.Seed, claims []Claim) []byte {
	if seed == nil {
		return nil
	}
	lot, packed := seed.Lot(), make([]byte, 0, scoreBytes*len(claims))
	for i := range claims {
		ticket := lot.Ticket(claims[i].UserID)
		packed = append(packed, ticket[:scoreBytes]...)
	}
	return packed
}

// roundError translates the nil that a script returns for a round that is not loaded.
func roundError(err error) error {
	if errors.Is(err, redis.Nil) {
		return ErrRoundNotLoaded
	}
	return unavailable(err)
}

// A place is stored as ten bytes, big-endian: four of rank and six of Unix milliseconds. A journal entry is a
// place, the name, a NUL and the phone. claim.lua writes both. A place may end with one of the marks of common.lua.
const (
	placeBytes = 10
	cannotWin  = "!!"
	restored   = "~" // HIDDEN in common.lua
)

func encodePlace(place coupon.Place) string {
	var encoded [placeBytes]byte
	binary.BigEndian.PutUint64(encoded[2:], uint64(place.EnteredAt.UnixMilli()))
	binary.BigEndian.PutUint32(encoded[:4], uint32(place.Rank))
	return string(encoded[:])
}

func decodePlace(userID, encoded string) coupon.Place {
	place := []byte(encoded[:placeBytes])
	return coupon.Place{
		UserID:    userID,
		Rank:      int64(binary.BigEndian.Uint32(place)),
		EnteredAt: time.UnixMilli(int64(binary.BigEndian.Uint64(place[2:]) & (1<<48 - 1))).UTC(),
	}
}

func decodeJournalEntry(userID, encoded string) coupon.Winner {
	name, phone, _ := strings.Cut(encoded[placeBytes:], "\x00")
	if phone == cannotWin {
		return coupon.Winner{Place: decodePlace(userID, encoded), Barred: true}
	}
	return coupon.Winner{Place: decodePlace(userID, encoded), Name: name, Phone: phone}
}
