package claim

import (
	"context"
	"errors"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/redisstore"
)

// IssueJournaled issues the coupons of all of a campaign's winners who are still in a journal.
func (r *Rounds) IssueJournaled(ctx context.Context, campaign *coupon.Campaign) error {
	for _, round := range campaign.OpenedRounds(r.env.Now()) {
		if round.Final() {
			continue
		}
		if _, err := r.issueAll(ctx, campaign, campaign.RoundID(round)); unlessHeld(err) != nil && !errors.Is(err, errArchived) {
			return err
		}
	}
	return nil
}

// unlessHeld drops the error of a pool that waits for an operator, for work that is done again later.
func unlessHeld(err error) error {
	if coupon.ReasonOf(err) == coupon.PoolHeld {
		return nil
	}
	return err
}

// issueAndClear returns the visitor for journal entries that are read after this epoch was.
func (r *Rounds) issueAndClear(ctx context.Context, campaign *coupon.Campaign, id coupon.RoundID, epoch int64) func([]coupon.Winner) error {
	return func(winners []coupon.Winner) error {
		coupons, err := r.issue(ctx, db.Places{Round: id, Epoch: epoch, Winners: winners, Campaign: campaign})
		if err != nil {
			return err
		}
		return r.clearJournal(ctx, id, campaign.Kind, winners, coupons)
	}
}

// issue turns places into coupons or contenders. Postgres refuses places that were read before the round's
// last rebuild, since Redis may have lost them and would then take their users for newcomers. Those
// that Redis still has are issued when its journal is read again.
func (r *Rounds) issue(ctx context.Context, places db.Places) (map[string]coupon.Coupon, error) {
	coupons, err := r.env.DB.RecordPlaces(ctx, places)
	if errors.Is(err, db.ErrStaleEpoch) {
		// This Redis needs a rebuild if the last one was on another server, or was never finished.
		return nil, errors.Join(redisstore.ErrRebuilding, err, r.env.Redis.RequireRebuild(ctx, places.Round, places.Epoch))
	}
	return coupons, err
}

// clearJournal removes winners from the journal after their commit. A user whom Postgres refused
// loses the place in a drop, and in an event stays an entrant who has not won.
func (r *Rounds) clearJournal(ctx context.Context, id coupon.RoundID, kind coupon.Kind, winners []coupon.Winner, coupons map[string]coupon.Coupon) error {
	done := make([]string, 0, len(winners))
	var refused []string
	for _, winner := range winners {
		if _, issued := coupons[winner.UserID]; issued {
			done = append(done, winner.UserID)
		} else {
			refused = append(refused, winner.UserID)
		}
	}
	refuse := r.env.Redis.RemoveFromJournal
	if kind.AnswersAtOnce() {
		refuse = r.env.Redis.ReleasePlaces
	}
	return errors.Join(r.env.Redis.ClearJournal(ctx, id, done), refuse(ctx, id, refused))
}

// EraseFromJournal removes a user's name and phone from a round's journal, and from the entries kept after it.
func (r *Rounds) EraseFromJournal(ctx context.Context, round db.LiveRound, userID string) error {
	// The details move from the journal to the kept entries, and back if Postgres has lost the coupon.
	if err := r.env.Redis.DeleteDetails(ctx, round.ID, userID); err != nil {
		return err
	}
	if err := r.issueWithoutDetails(ctx, round, userID); err != nil {
		return err
	}
	return r.env.Redis.DeleteDetails(ctx, round.ID, userID)
}

// issueWithoutDetails issues the coupon of a user who is in the journal, without their name and phone.
// A node that has already read the entry then finds the coupon issued, and writes nothing.
func (r *Rounds) issueWithoutDetails(ctx context.Context, round db.LiveRound, userID string) error {
	if _, journaled, err := r.env.Redis.JournaledPlace(ctx, round.ID, userID); err != nil || !journaled {
		return err
	}
	// The epoch must be read before the place, so the place is read again below.
	counts, err := r.Counts(ctx, round.ID)
	if round.Archived || errors.Is(err, errArchived) {
		// A Redis restored from old data has brought the entry back, and it can no longer become a coupon.
		return r.env.Redis.RemoveFromJournal(ctx, round.ID, []string{userID})
	} else if err != nil {
		return err
	}
	entry, journaled, err := r.env.Redis.JournaledPlace(ctx, round.ID, userID)
	if err != nil || !journaled {
		return err
	}
	winners := []coupon.Winner{entry}
	coupons, err := r.issue(ctx, db.Places{Round: round.ID, Epoch: counts.Epoch, Winners: winners})
	if err != nil {
		return err
	}
	return r.clearJournal(ctx, round.ID, round.Kind, winners, coupons)
}

// ErasePhoneHash removes the hash of a user's phone from a round in Redis.
func (r *Rounds) ErasePhoneHash(ctx context.Context, round db.LiveRound, userID string) error {
	if round.UniquePhone && !round.Archived {
		// This waits for a rebuild, which may have read the phone from Postgres before it was erased there.
		if _, err := r.Counts(ctx, round.ID); err != nil && !errors.Is(err, errArchived) {
			return err
		}
	}
	return r.env.Redis.DeletePhone(ctx, round.ID, round.Kind, userID)
}
