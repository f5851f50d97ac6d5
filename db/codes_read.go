package db

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/paging"
)

// Coupon reads one coupon with its campaign. Its Code may be another spelling of the one asked for.
func (s *Store) Coupon(ctx context.Context, code string) (*coupon.Coupon, error) {
	snapshot, err := s.couponsOfOrders(ctx, []coupon.Order{{Codes: []string{code}}})
	if err != nil {
		return nil, err
	}
	if code = snapshot.Match(code); snapshot.Coupons[code] == nil {
		return nil, coupon.UnknownCode(code)
	}
	return snapshot.Coupons[code], nil
}

// findCoupons reads coupons in any spelling, with their campaigns.
func (s *Store) findCoupons(ctx context.Context, codes []string) (*coupon.CheckoutSnapshot, error) {
	rows, err := s.q.CouponsGet(ctx, codes)
	if err != nil {
		return nil, err
	}
	folded, others, err := s.otherSpellings(ctx, codes, rows)
	if err != nil {
		return nil, err
	}
	rows = append(rows, others...)
	campaigns, err := s.campaignsByID(ctx, column(rows, func(row query.CouponsGetRow) int64 { return row.CouponView.CampaignID }))
	snapshot := &coupon.CheckoutSnapshot{Coupons: make(map[string]*coupon.Coupon, len(rows)), Folded: folded}
	for _, row := range rows {
		snapshot.Now = row.Now
		snapshot.Coupons[row.CouponView.Code] = couponOf(row.CouponView, campaigns[row.CouponView.CampaignID])
	}
	return snapshot, err
}

// AnyStatus asks a list for coupons of every status.
const AnyStatus coupon.Status = -1

var (
	everyStatus     = []coupon.Status{coupon.Issued, coupon.Used, coupon.Expired, coupon.Revoked, coupon.OnHold}
	unspentStatuses = []coupon.Status{coupon.Issued, coupon.Expired}
)

type CouponFilter struct {
	Campaign *coupon.Campaign
	// JobID is 0 for all coupons, whether a job made them or not.
	JobID int64
	// Status is the status that users see, or AnyStatus.
	Status coupon.Status
}

// couponQuery is a CouponFilter translated to stored values.
type couponQuery struct {
	campaignID, jobID int64
	statuses          []coupon.Status
	// If byOwnEnd is set, pastOwnEnd picks the coupons whose own validUntil has passed, or the others.
	byOwnEnd, pastOwnEnd bool
}

// storedAs returns the stored statuses of the coupons that users may see with this status.
func storedAs(status coupon.Status) []coupon.Status {
	switch {
	case status == AnyStatus:
		return everyStatus
	case status.Unspent():
		return unspentStatuses
	default:
		return []coupon.Status{status}
	}
}

// queryFor repeats the expiry rule of Coupon.StatusAt, so that Postgres can filter before it cuts a page.
// TestSQLAgreesOnExpiredAndUsable checks both.
func (s *Store) queryFor(ctx context.Context, f CouponFilter) (couponQuery, error) {
	if err := s.ExpireHolds(ctx, HoldsOfCampaign(f.Campaign.ID)); err != nil {
		return couponQuery{}, err
	}
	wanted := couponQuery{campaignID: f.Campaign.ID, jobID: f.JobID, statuses: storedAs(f.Status)}
	switch over := !clock.Now().Before(f.Campaign.ValidUntil); {
	case !f.Status.Unspent():
	case over && f.Status == coupon.Issued:
		wanted.statuses = nil
	case f.Status == coupon.Issued:
		wanted.byOwnEnd = true
	case !over:
		// Most campaigns have no such coupon. This check saves reading all their coupons to find that out.
		some, err := s.CountPastOwnEnd(ctx, f.Campaign.ID, 1)
		if wanted.byOwnEnd, wanted.pastOwnEnd = true, true; some == 0 {
			wanted.statuses = nil
		}
		return wanted, err
	}
	return wanted, nil
}

// CountPastOwnEnd counts, up to atMost, a campaign's unspent coupons whose own validUntil has passed.
func (s *Store) CountPastOwnEnd(ctx context.Context, campaignID, atMost int64) (int64, error) {
	return s.q.CouponsCountPastOwnEnd(ctx, query.CouponsCountPastOwnEndParams{CampaignID: campaignID, AtMost: atMost})
}

func statusNumbers(statuses []coupon.Status) []int16 {
	return column(statuses, func(status coupon.Status) int16 { return int16(status) })
}

func (r couponQuery) lastJob() int64 {
	if r.jobID == 0 {
		return math.MaxInt64
	}
	return r.jobID
}

// Coupons lists coupons by job and then by id. Those that no job made come first.
func (s *Store) Coupons(ctx context.Context, filter CouponFilter, request paging.Request) (paging.Page[*coupon.Coupon], error) {
	wanted, err := s.queryFor(ctx, filter)
	if err != nil {
		return paging.Page[*coupon.Coupon]{}, err
	}
	page, err := s.couponsIn(ctx, wanted, request, filter.Campaign)
	if err != nil || len(page.Items) == 0 {
		return page, err
	}
	// Only a shared code has uses to count, and it is the only coupon of its campaign.
	return page, s.countSharedUses(ctx, snapshotOf(page.Items[0]), nil)
}

func (s *Store) couponsIn(ctx context.Context, wanted couponQuery, request paging.Request, campaign *coupon.Campaign) (paging.Page[*coupon.Coupon], error) {
	afterJob, _ := strconv.ParseInt(request.After.Tie, 10, 64) // a first page has none
	rows, err := s.q.CouponList(ctx, query.CouponListParams{
		CampaignID: wanted.campaignID, Statuses: statusNumbers(wanted.statuses), LastJob: wanted.lastJob(),
		AfterJob: max(afterJob, wanted.jobID), AfterID: request.After.Number, Size: request.Size + 1,
		ByOwnEnd: wanted.byOwnEnd, PastOwnEnd: wanted.pastOwnEnd,
	})
	return paging.New(rows, request,
		func(row query.CouponView) paging.Cursor { return couponCursor(int64(row.JobID), row.ID) },
		func(row query.CouponView) *coupon.Coupon { return couponOf(row, campaign) }), err
}

func couponCursor(jobID, couponID int64) paging.Cursor {
	return paging.Cursor{Number: couponID, Tie: strconv.FormatInt(jobID, 10)}
}

// MarkHeldCards gives the status OnHold to the gift cards that an order may still give something back to.
func (s *Store) MarkHeldCards(ctx context.Context, coupons []*coupon.Coupon) error {
	debited := map[string]*coupon.Coupon{}
	for _, card := range coupons {
		if card.Debited > 0 && card.Stored != coupon.Revoked {
			debited[card.Code] = card
		}
	}
	if len(debited) == 0 {
		return nil
	}
	held, err := s.q.CardsInOpenOrders(ctx, slices.Collect(maps.Keys(debited)))
	for _, code := range held {
		debited[code].Stored = coupon.OnHold
	}
	return err
}

// CountCoupons stops counting at atMost.
func (s *Store) CountCoupons(ctx context.Context, filter CouponFilter, atMost int32) (int64, error) {
	wanted, err := s.queryFor(ctx, filter)
	if err != nil {
		return 0, err
	}
	return s.q.CouponCount(ctx, query.CouponCountParams{
		CampaignID: wanted.campaignID, Statuses: statusNumbers(wanted.statuses), FirstJob: wanted.jobID, LastJob: wanted.lastJob(), AtMost: atMost,
		ByOwnEnd: wanted.byOwnEnd, PastOwnEnd: wanted.pastOwnEnd,
	})
}

type WalletFilter struct {
	UserID string
	// Status is the status that users see, or AnyStatus.
	Status coupon.Status
	// Usable is nil to list both usable and unusable coupons.
	Usable *bool
}

// Wallet lists a user's coupons, newest first, without those that are unannounced.
func (s *Store) Wallet(ctx context.Context, filter WalletFilter, request paging.Request) (paging.Page[*coupon.Coupon], error) {
	if err := s.ExpireHolds(ctx, holdsOf("", filter.UserID)); err != nil {
		return paging.Page[*coupon.Coupon]{}, err
	}
	onlyUsable, statuses := filter.Usable != nil && *filter.Usable, storedAs(filter.Status)
	if onlyUsable && filter.Status == AnyStatus {
		statuses = unspentStatuses
	}
	rows, err := s.q.CouponWallet(ctx, query.CouponWalletParams{
		UserID: zeronull.Text(filter.UserID), Statuses: statusNumbers(statuses), Wanted: int16(filter.Status),
		ByUsable: filter.Usable != nil, Usable: onlyUsable, Before: before(request), Size: request.Size + 1,
	})
	if err != nil {
		return paging.Page[*coupon.Coupon]{}, err
	}
	campaigns, err := s.campaignsByID(ctx, column(rows, func(row query.CouponView) int64 { return row.CampaignID }))
	return pageByNumber(rows, request,
		func(row query.CouponView) int64 { return row.ID },
		func(row query.CouponView) *coupon.Coupon { return couponOf(row, campaigns[row.CampaignID]) }), err
}

func couponOf(row query.CouponView, campaign *coupon.Campaign) *coupon.Coupon {
	return &coupon.Coupon{
		ID:           row.ID,
		Code:         row.Code,
		Campaign:     campaign,
		Stored:       coupon.Status(row.Status),
		UserID:       string(row.UserID),
		Owned:        row.Owned,
		Unannounced:  row.Unannounced, // the column is named withheld
		Own:          coupon.Terms{ValidFrom: time.Time(row.ValidFrom), ValidUntil: time.Time(row.ValidUntil), Amount: int64(row.Amount)},
		Debited:      int64(row.Debited),
		Round:        int32(row.Round),
		PrizePlace:   int64(row.Place),
		PartnerCode:  string(row.PartnerCode),
		RevokeReason: string(row.RevokeReason),
		JobID:        int64(row.JobID),
		UsedAt:       time.Time(row.UsedAt),
		CreatedAt:    row.CreatedAt,
	}
}
