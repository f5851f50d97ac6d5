package ops

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/usecase"
)

const (
	// MaxPerResult is how many entries, coupons, redemptions and history rows a result has at most. They are the newest.
	MaxPerResult = 100
	// maxRoundsSearched bounds the look-ups in Redis of one search.
	maxRoundsSearched = 1000
	maxRecentRounds   = 10
)

// SearchResult is what has happened to one code, user, order or redemption.
type SearchResult struct {
	coupon.LookUp
	Entries     map[coupon.RoundID]coupon.Entry
	Coupons     []*coupon.Coupon
	Redemptions []*coupon.Redemption
	Usages      []coupon.Usage
	// Campaigns has every campaign that the rest names.
	Campaigns map[int64]*coupon.Campaign
	// Jobs has those that made the coupons.
	Jobs map[int64]*coupon.Job
	// EntriesMissing is true if Redis, which has the latest entries, did not answer.
	EntriesMissing bool
}

// Search is the support search, which finds what has happened to a code, user, order or redemption.
type Search struct{ env usecase.Env }

// NewSearch returns a Search.
func NewSearch(env usecase.Env) *Search { return &Search{env} }

// Find tries a text as each subject, since a shop's user and order may well have the same number.
func (s *Search) Find(ctx context.Context, caller coupon.Caller, typed string) ([]*SearchResult, error) {
	var results []*SearchResult
	if code, err := coupon.ParseCode(typed); err == nil && caller.CheckCodeSearch(code) == nil {
		results = append(results, newResult(coupon.AboutCode, code))
	}
	// A partner's code is the only one that its winner has seen. A viewer could guess one.
	if partners := strings.TrimSpace(typed); caller.Role != coupon.Viewer && utf8.ValidString(partners) && coupon.CheckPartnerCode(partners) == nil {
		if code, err := s.env.DB.CodeOfPartnerCode(ctx, partners); err != nil {
			return nil, err
		} else if code != "" {
			results = append(results, newResult(coupon.AboutCode, code))
		}
	}
	// An id is matched exactly, but what was pasted may have brought spaces along.
	for _, id := range slices.Compact([]string{typed, strings.TrimSpace(typed)}) {
		if coupon.CheckID("q", id) == nil {
			results = append(results, newResult(coupon.AboutUser, id), newResult(coupon.AboutOrder, id), newResult(coupon.AboutRedemption, id))
		}
	}
	for _, result := range results {
		if err := s.fill(ctx, result); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(results, func(result *SearchResult) bool {
		return result.Empty() && !result.EntriesMissing
	}), nil
}

func newResult(about coupon.Subject, name string) *SearchResult {
	return &SearchResult{LookUp: coupon.LookUp{About: about, Name: name}, Jobs: map[int64]*coupon.Job{}}
}

// Empty reports whether nothing was found.
func (r *SearchResult) Empty() bool {
	return len(r.Entries)+len(r.Coupons)+len(r.Redemptions)+len(r.Usages) == 0
}

// RecentRound is a round that a user may ask about although Dibs has no entry of theirs in it.
type RecentRound struct {
	Campaign *coupon.Campaign
	coupon.RoundProgress
}

// RecentRounds lists the latest rounds of all campaigns.
func (s *Search) RecentRounds(ctx context.Context) ([]RecentRound, error) {
	stored, err := s.env.DB.RecentRounds(ctx, maxRecentRounds)
	rounds := make([]RecentRound, len(stored))
	for i, round := range stored {
		campaign, err := s.env.DB.Campaign(ctx, round.CampaignID)
		if err != nil {
			return nil, err
		}
		rounds[i] = RecentRound{campaign, round.RoundProgress}
	}
	return rounds, err
}

func (s *Search) fill(ctx context.Context, result *SearchResult) (err error) {
	switch result.About {
	case coupon.AboutCode:
		err = s.fillForCode(ctx, result)
	case coupon.AboutUser:
		err = s.fillForUser(ctx, result)
	case coupon.AboutOrder:
		err = s.addUses(ctx, result, db.HistoryFilter{OrderID: result.Name})
	case coupon.AboutRedemption:
		err = s.fillForRedemption(ctx, result)
	}
	if err != nil {
		return err
	}
	if err := s.addCampaigns(ctx, result); err != nil {
		return err
	}
	for _, found := range result.Coupons {
		if found.JobID != 0 && result.Jobs[found.JobID] == nil {
			if result.Jobs[found.JobID], err = s.env.DB.Job(ctx, found.JobID); err != nil {
				return err
			}
		}
	}
	for id, entry := range result.Entries {
		entry, err := s.env.DB.EntryInRound(ctx, result.Campaigns[id.Campaign], entry, s.env.Now())
		if err != nil {
			return err
		}
		result.Entries[id] = entry
	}
	return nil
}

func (s *Search) fillForCode(ctx context.Context, result *SearchResult) error {
	found, err := s.env.DB.Coupon(ctx, result.Name)
	if err == nil {
		result.Coupons = []*coupon.Coupon{found}
		if found.Campaign.Kind.HasRounds() {
			result.Entries, err = s.winningEntry(ctx, found)
		}
	}
	if err != nil && coupon.ReasonOf(err) != coupon.CouponNotFound {
		return err
	}
	return s.addUses(ctx, result, db.HistoryFilter{Code: result.Name})
}

func (s *Search) winningEntry(ctx context.Context, won *coupon.Coupon) (map[coupon.RoundID]coupon.Entry, error) {
	entries, err := s.env.DB.EntriesOfUser(ctx, won.Campaign.ID, won.UserID, coupon.MaxRounds)
	maps.DeleteFunc(entries, func(id coupon.RoundID, _ coupon.Entry) bool { return id.Number != won.Round })
	return entries, err
}

func (s *Search) fillForUser(ctx context.Context, result *SearchResult) error {
	rounds, err := s.env.DB.RoundsOpenedNotArchived(ctx, maxRoundsSearched)
	if err != nil {
		return err
	}
	// Entrants move from Redis to Postgres, so reading in that order misses none that is moving.
	places, err := s.env.Redis.Places(ctx, rounds, result.Name)
	result.EntriesMissing = err != nil
	if result.Entries, err = s.env.DB.EntriesOfUser(ctx, 0, result.Name, MaxPerResult); err != nil {
		return err
	}
	for id, place := range places {
		if _, stored := result.Entries[id]; !stored {
			result.Entries[id] = coupon.Entry{Place: place, Round: id.Number}
		}
	}
	if result.Coupons, err = s.env.DB.CouponsOfUser(ctx, result.Name, MaxPerResult); err != nil {
		return err
	}
	return s.addUses(ctx, result, db.HistoryFilter{UserID: result.Name})
}

func (s *Search) fillForRedemption(ctx context.Context, result *SearchResult) (err error) {
	if result.Redemptions, err = s.env.DB.RedemptionsByID(ctx, []string{result.Name}); len(result.Redemptions) == 0 {
		return err
	}
	history, err := s.env.DB.History(ctx, db.HistoryFilter{OrderID: result.Redemptions[0].Order.OrderID}, paging.Request{Size: paging.MaxSize})
	result.Usages = slices.DeleteFunc(history.Items, func(usage coupon.Usage) bool { return usage.RedemptionID != result.Name })
	return err
}

// addUses adds the history and the redemptions. A pending one has no history yet, and so cannot be found by its code.
func (s *Search) addUses(ctx context.Context, result *SearchResult, filter db.HistoryFilter) error {
	newest := paging.Request{Size: MaxPerResult}
	history, err := s.env.DB.History(ctx, filter, newest)
	if err != nil {
		return err
	}
	result.Usages = history.Items
	if filter.Code == "" {
		page, err := s.env.DB.Redemptions(ctx, db.RedemptionFilter{UserID: filter.UserID, OrderID: filter.OrderID}, newest)
		result.Redemptions = page.Items
		return err
	}
	ids := make([]string, len(result.Usages))
	for i, usage := range result.Usages {
		ids[i] = usage.RedemptionID
	}
	result.Redemptions, err = s.env.DB.RedemptionsByID(ctx, ids)
	return err
}

func (s *Search) addCampaigns(ctx context.Context, result *SearchResult) (err error) {
	result.Campaigns = map[int64]*coupon.Campaign{}
	add := func(id int64) {
		if id != 0 && result.Campaigns[id] == nil && err == nil {
			result.Campaigns[id], err = s.env.DB.Campaign(ctx, id)
		}
	}
	for round := range result.Entries {
		add(round.Campaign)
	}
	for _, found := range result.Coupons {
		add(found.Campaign.ID)
	}
	for _, usage := range result.Usages {
		add(usage.CampaignID)
	}
	return err
}
