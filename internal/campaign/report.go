package campaign

import (
	"context"

	"github.com/dibs/dibs/coupon"
)

// Report counts what happened in a campaign on each local day. from and to are dates as they were typed, or "".
func (s *Service) Report(ctx context.Context, id int64, from, to string) (*coupon.Report, error) {
	campaign, err := s.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	report, err := s.Spending(ctx, campaign, from, to)
	if err != nil {
		return nil, err
	}
	rounds, err := s.env.DB.Rounds(ctx, id)
	for _, round := range rounds {
		if err == nil && round.Opened(s.env.Now()) && round.OpensAt.Before(report.Until) && round.ClosesAt.After(report.From()) {
			err = s.addRound(ctx, report, round)
		}
	}
	return report, err
}

// Spending is Report without the entries and wins of rounds, which may have to be counted one by one.
func (s *Service) Spending(ctx context.Context, campaign *coupon.Campaign, from, to string) (*coupon.Report, error) {
	report, err := campaign.NewReport(from, to, s.env.Now())
	if err != nil {
		return nil, err
	}
	if err = s.env.DB.AddCounters(ctx, report); to == "" {
		report.DropIdleEnd()
	}
	return report, err
}

func (s *Service) addRound(ctx context.Context, report *coupon.Report, round coupon.RoundProgress) error {
	campaign := report.Campaign
	id, inRedis := campaign.RoundID(round.Round), campaign.Kind.AnnouncesLater() && !round.Archived
	if inRedis {
		counts, err := s.rounds.Counts(ctx, id)
		if err != nil {
			return err
		}
		round.Entries = max(round.Entries, counts.Entrants)
	}
	if campaign.WithinOneDay(round.Round, s.env.Now()) {
		report.Add(coupon.Activity{At: round.OpensAt, Entries: max(round.Entries, round.Recorded()), Issued: round.Issued})
		return nil
	}
	winners, err := s.env.DB.WinnersOverTime(ctx, id)
	if err != nil {
		return err
	}
	for _, won := range winners {
		// A drop records nobody but its winners.
		if campaign.Kind.AnswersAtOnce() {
			won.Entries = won.Issued
		}
		report.Add(won)
	}
	switch {
	case inRedis:
		return s.env.Redis.ScanEntrants(ctx, id, func(places []coupon.Place) error {
			for _, place := range places {
				report.Add(coupon.Activity{At: place.EnteredAt, Entries: 1})
			}
			return nil
		})
	case campaign.Kind.AnnouncesLater():
		entries, err := s.env.DB.EntriesOverTime(ctx, id)
		report.Add(entries...)
		return err
	default:
		return nil
	}
}
