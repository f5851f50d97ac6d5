package claim

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/redisstore"
)

// issueAll makes sure that every winner whom Redis has now is recorded, and returns how many Postgres has.
// It issues those in the journal, and then again those that Postgres has lost in a failover or a restore.
func (r *Rounds) issueAll(ctx context.Context, campaign *coupon.Campaign, id coupon.RoundID) (int64, error) {
	for {
		before, err := r.Counts(ctx, id)
		if err != nil {
			return 0, err
		}
		issued, complete, err := r.issueThrough(ctx, campaign, id, before)
		// If Postgres has lost an epoch too, the next Counts rebuilds the round under one above both.
		if complete || err != nil && !errors.Is(err, db.ErrStaleEpoch) {
			return issued, err
		}
	}
}

// issueThrough makes one pass over the winners that some counts include. It leaves out those who come later, since
// their commits would hide as many lost ones.
func (r *Rounds) issueThrough(ctx context.Context, campaign *coupon.Campaign, id coupon.RoundID, before redisstore.Counts) (issued int64, complete bool, err error) {
	issue, admitted := r.issueAndClear(ctx, campaign, id, before.Epoch), before.Admitted
	if before.Journaled > 0 {
		if err := r.env.Redis.ScanJournal(ctx, id, issue); errors.Is(err, coupon.ErrPoolHeld) {
			return 0, false, cmp.Or(r.journalLost(ctx, campaign, id, before), err)
		} else if err != nil {
			return 0, false, err
		}
		after, err := r.Counts(ctx, id)
		if err != nil || after.Epoch != before.Epoch {
			return 0, false, err
		}
		admitted = min(admitted, after.Admitted) // a full drop has released the places that Postgres refused
	}
	stored, later, err := r.env.DB.RoundWithLaterWinners(ctx, id, before.LastRank)
	if err != nil || !stored.LacksWinners(campaign.Kind, admitted+later) {
		return stored.Recorded(), err == nil, err
	}
	found, err := r.journalAgain(ctx, campaign, stored, admitted+later, before.LastRank, issue)
	return stored.Recorded(), !found && err == nil, err
}

// journalLost looks for lost winners while the journal cannot be emptied. After a failover a pool waits for just that.
// It puts them back in the journal, or the next change of server would find them missing and report their loss again.
func (r *Rounds) journalLost(ctx context.Context, campaign *coupon.Campaign, id coupon.RoundID, counts redisstore.Counts) error {
	stored, err := r.env.DB.Round(ctx, id)
	if err != nil || !stored.LacksWinners(campaign.Kind, counts.Admitted-counts.Journaled) {
		return err
	}
	_, err = r.journalAgain(ctx, campaign, stored, counts.Admitted, counts.LastRank, func([]coupon.Winner) error { return nil })
	return err
}

// journalAgain finds the winners whom Postgres lacks of those expected, reports their loss, and puts them back in the journal.
func (r *Rounds) journalAgain(ctx context.Context, campaign *coupon.Campaign, stored coupon.RoundProgress, expected, lastRank int64, visit func([]coupon.Winner) error) (found bool, err error) {
	lost, err := r.firstNotRecorded(ctx, campaign, stored, int(expected-stored.Recorded()), lastRank)
	if err != nil || len(lost) == 0 {
		return false, err
	}
	if err := r.env.DB.ReportRollback(ctx); err != nil {
		return true, err
	}
	return true, r.env.Redis.JournalAgain(ctx, campaign.RoundID(stored.Round), lost, visit)
}

// firstNotRecorded returns, by rank, the first so many possible winners up to lastRank whom Postgres does not have.
func (r *Rounds) firstNotRecorded(ctx context.Context, campaign *coupon.Campaign, stored coupon.RoundProgress, count int, lastRank int64) ([]string, error) {
	id, scan := campaign.RoundID(stored.Round), r.env.Redis.ScanPossibleWinners
	if campaign.SelectsAtClosing() {
		scan = r.env.Redis.ScanContenders
	}
	var first []coupon.Place
	// An event may have millions of losers. Those ranked after the last of a complete list need no query.
	keepFirst := func() {
		slices.SortFunc(first, func(a, b coupon.Place) int {
			return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.UserID, b.UserID))
		})
		if first = slices.Compact(first); len(first) >= count {
			first, lastRank = first[:count], first[count-1].Rank
		}
	}
	err := scan(ctx, id, func(places []coupon.Place) error {
		if places = slices.DeleteFunc(places, func(place coupon.Place) bool { return place.Rank > lastRank }); len(places) == 0 {
			return nil
		}
		recorded, err := r.env.DB.Recorded(ctx, id, stored, userIDsOf(places))
		first = append(first, slices.DeleteFunc(places, func(place coupon.Place) bool {
			_, has := recorded[place.UserID]
			return has
		})...)
		if len(first) >= 2*count {
			keepFirst()
		}
		return err
	})
	keepFirst()
	return userIDsOf(first), err
}

func userIDsOf(places []coupon.Place) []string {
	userIDs := make([]string, len(places))
	for i, place := range places {
		userIDs[i] = place.UserID
	}
	return userIDs
}

// ForgetWinners empties this node's cache of winners, after Postgres may have lost some.
func (r *Rounds) ForgetWinners() { r.winners.sets.InvalidateAll() }
