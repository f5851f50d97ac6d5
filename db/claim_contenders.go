package db

import (
	"context"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/paging"
)

// Seed returns that of a round's lot. A node that has started needs no Postgres for it.
func (s *Store) Seed(ctx context.Context, campaign *coupon.Campaign, round int32) (coupon.Seed, error) {
	secret, err := s.cachedSecret(ctx)
	return coupon.NewSeed(secret, campaign, round), err
}

// EntryInRound adds what its round's lot says of an entry, if the campaign has lots.
func (s *Store) EntryInRound(ctx context.Context, campaign *coupon.Campaign, entry coupon.Entry, now time.Time) (coupon.Entry, error) {
	if !campaign.HasLot() {
		return entry, nil
	}
	seed, err := s.Seed(ctx, campaign, entry.Round)
	if err != nil {
		return entry, err
	}
	return entry.WithLot(campaign, seed, now), nil
}

func (s *Store) recordContenders(ctx context.Context, campaign *coupon.Campaign, round coupon.RoundProgress, entrants []coupon.Winner) error {
	seed, err := s.Seed(ctx, campaign, round.Number)
	if err == nil && round.Contenders == 0 {
		round.CodesAtStart, err = s.spareCodes(ctx, campaign)
	}
	if err != nil {
		return err
	}
	lot := seed.Lot()
	return s.q.ContendersRecord(ctx, query.ContendersRecordParams{
		CampaignID: campaign.ID, Round: round.Number, CodesAtStart: round.CodesAtStart,
		UserIDs:    userIDsOf(entrants),
		Ranks:      column(entrants, func(w coupon.Winner) int64 { return w.Rank }),
		Times:      column(entrants, func(w coupon.Winner) time.Time { return w.EnteredAt }),
		Barred:     column(entrants, func(w coupon.Winner) bool { return w.Barred }),
		Priorities: column(entrants, func(w coupon.Winner) []byte { return campaign.Priority(round.Round, lot, w.Place) }),
		Names:      column(entrants, func(w coupon.Winner) string { return w.Name }),
		Phones:     column(entrants, func(w coupon.Winner) string { return w.Phone }),
	})
}

// SelectWinners gives each contender of a sealed round a standing, and the winners their coupons, in chunks. It does
// nothing until Postgres has recorded so many contenders, and the round has closed by its clock at sealedAt.
func (s *Store) SelectWinners(ctx context.Context, id coupon.RoundID, sealedAt time.Time, contenders int64) error {
	for {
		selected, err := s.changeRound(ctx, id, func(tx *Store) (int64, error) { return tx.selectChunk(ctx, id, sealedAt, contenders) })
		if !selected || err != nil {
			return err
		}
	}
}

func (s *Store) selectChunk(ctx context.Context, id coupon.RoundID, sealedAt time.Time, contenders int64) (int64, error) {
	locked, err := s.q.RoundLock(ctx, query.RoundLockParams{CampaignID: id.Campaign, Number: id.Number})
	if err != nil {
		return 0, orMissing(err, "round")
	}
	round := roundOf(locked)
	// Once it has closed by this clock, no edit can open it again.
	now, err := s.q.Now(ctx)
	if err != nil || round.Final() || !round.ClosesAt.Equal(sealedAt) || !round.Closed(now) || round.Contenders < contenders {
		return 0, err
	}
	campaign, err := s.Campaign(ctx, id.Campaign)
	if err != nil || campaign.WaitsForEarlierRound(round.Round) {
		return 0, err
	}
	rows, err := s.q.ContendersUnselected(ctx, query.ContendersUnselectedParams{CampaignID: id.Campaign, Round: id.Number, Size: updateChunkSize})
	if err != nil || len(rows) == 0 {
		return 0, err
	}
	next := column(rows, contenderOf)
	allocation, err := s.newAllocation(ctx, campaign, round, contenderIDs(next))
	if err != nil {
		return 0, err
	}
	needed := campaign.CodesToSelect(round, int64(len(next)))
	if err := s.offerCodes(ctx, allocation, needed); err != nil {
		return 0, err
	} else if int64(len(allocation.Codes)) < needed {
		return 0, coupon.ErrPoolEmptied
	}
	for i := copy(next, allocation.Select(next)); i < len(next); i++ {
		next[i].Standing = coupon.Out
	}
	if _, err := s.storeAllocation(ctx, allocation, lookUpCodes); err != nil {
		return 0, err
	}
	return int64(len(next)), s.saveStandings(ctx, id, next)
}

func contenderIDs(contenders []coupon.Contender) []string {
	return column(contenders, func(c coupon.Contender) string { return c.UserID })
}

func (s *Store) saveStandings(ctx context.Context, id coupon.RoundID, contenders []coupon.Contender) error {
	return s.q.ContendersSetStandings(ctx, query.ContendersSetStandingsParams{
		CampaignID: id.Campaign, Round: id.Number, UserIDs: contenderIDs(contenders),
		Standings: column(contenders, func(c coupon.Contender) string { return string(c.Standing) }),
		Positions: column(contenders, func(c coupon.Contender) int64 { return c.Position }),
	})
}

// StoredContender is a contender with what a rebuild must know of them.
type StoredContender struct {
	coupon.Contender
	// ContendedBefore is true if they were a contender in an earlier round too.
	ContendedBefore bool
}

// Contenders lists a round's contenders in the order of their priority.
func (s *Store) Contenders(ctx context.Context, id coupon.RoundID, request paging.Request) (paging.Page[StoredContender], error) {
	rows, err := s.q.ContenderList(ctx, query.ContenderListParams{CampaignID: id.Campaign, Round: id.Number, After: []byte(request.After.Tie), Size: request.Size + 1})
	key := func(row query.ContenderListRow) paging.Cursor {
		return paging.Cursor{Tie: string(row.RoundContender.Priority)}
	}
	return paging.New(rows, request, key, func(row query.ContenderListRow) StoredContender {
		stored := StoredContender{contenderOf(row.RoundContender), row.ContendedBefore}
		stored.Phone = row.KnownPhone
		return stored
	}), err
}

// UsersWithAChance lists the users who have won a round, or still could.
func (s *Store) UsersWithAChance(ctx context.Context, id coupon.RoundID, request paging.Request) (paging.Page[string], error) {
	rows, err := s.q.ContendersWithAChance(ctx, query.ContendersWithAChanceParams{CampaignID: id.Campaign, Round: id.Number, After: []byte(request.After.Tie), Size: request.Size + 1})
	key := func(row query.ContendersWithAChanceRow) paging.Cursor {
		return paging.Cursor{Tie: string(row.Priority)}
	}
	return paging.New(rows, request, key, func(row query.ContendersWithAChanceRow) string { return row.UserID }), err
}

// DrawOutcome reads what has come of a final round's lot.
func (s *Store) DrawOutcome(ctx context.Context, campaign *coupon.Campaign, round int32) (*coupon.DrawOutcome, error) {
	seed, err := s.Seed(ctx, campaign, round)
	if err != nil {
		return nil, err
	}
	rows, err := s.q.ContendersOfDraw(ctx, query.ContendersOfDrawParams{CampaignID: campaign.ID, Round: round})
	outcome := &coupon.DrawOutcome{Seed: seed}
	for _, row := range rows {
		if ticket, inLot := coupon.Priority(row.Priority).Ticket(); inLot {
			outcome.Add(ticket, coupon.Standing(row.Standing), row.Revoked)
		}
	}
	return outcome, err
}

func contenderOf(row query.RoundContender) coupon.Contender {
	return coupon.Contender{
		Winner: coupon.Winner{
			Place: coupon.Place{UserID: row.UserID, Rank: row.Rank, EnteredAt: row.EnteredAt},
			Name:  string(row.Name), Phone: string(row.Phone), Barred: row.Barred,
		},
		Priority: row.Priority, Standing: coupon.Standing(row.Standing), Position: int64(row.Position),
	}
}
