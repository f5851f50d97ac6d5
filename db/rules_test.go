package db_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/paging"
)

// Lists, counts and housekeeping must filter in Postgres, so they repeat Coupon.StatusAt and Coupon.Unusable.
func TestSQLAgreesOnExpiredAndUsable(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	const (
		expired  = "valid_from = now() - interval '2 days', valid_until = now() - interval '1 day'"
		upcoming = "valid_from = now() + interval '1 hour'"
		longer   = "valid_from = now() - interval '9 days', valid_until = now() + interval '9 days'"
	)
	// campaign and own change the row of the campaign and of its one coupon.
	for i, tc := range []struct {
		name, campaign, own string
		status              coupon.Status
		unusable            coupon.Reason
	}{
		{name: "valid", status: coupon.Issued},
		{name: "within its own dates", own: longer, status: coupon.Issued},
		{name: "its campaign has expired", campaign: expired, status: coupon.Expired, unusable: coupon.CouponExpired},
		{name: "it would outlast its campaign", campaign: expired, own: longer, status: coupon.Expired, unusable: coupon.CouponExpired},
		{name: "past its own end", own: expired, status: coupon.Expired, unusable: coupon.CouponExpired},
		{name: "marked expired by its own end", own: "status = 2, " + expired, status: coupon.Expired, unusable: coupon.CouponExpired},
		{name: "marked expired with its campaign", campaign: expired, own: "status = 2", status: coupon.Expired, unusable: coupon.CouponExpired},
		{name: "marked expired, and its campaign extended", own: "status = 2", status: coupon.Issued},
		{name: "its campaign has not begun", campaign: upcoming, status: coupon.Issued, unusable: coupon.CouponNotYetValid},
		{name: "it would begin before its campaign", campaign: upcoming, own: longer, status: coupon.Issued, unusable: coupon.CouponNotYetValid},
		{name: "before its own start", own: upcoming, status: coupon.Issued, unusable: coupon.CouponNotYetValid},
		{name: "paused", campaign: "status = 'PAUSED'", status: coupon.Issued, unusable: coupon.CampaignPaused},
		{name: "only claims are paused", campaign: "claims_paused = true", status: coupon.Issued},
		{name: "ended", campaign: "status = 'ENDED'", status: coupon.Issued, unusable: coupon.CampaignEnded},
		{name: "some of the budget is left", campaign: "budget = 6", status: coupon.Issued},
		{name: "the budget is used up", campaign: "budget = 5", status: coupon.Issued, unusable: coupon.BudgetExhausted},
		{name: "used", own: "status = 1", status: coupon.Used, unusable: coupon.CouponUsed},
		{name: "used, and past its end", campaign: expired, own: "status = 1, " + expired, status: coupon.Used, unusable: coupon.CouponUsed},
		{name: "held", own: "status = 4, redemption_id = 'r'", status: coupon.OnHold, unusable: coupon.CouponUsed},
		{name: "revoked", own: "status = 3", status: coupon.Revoked, unusable: coupon.CouponRevoked},
	} {
		t.Run(tc.name, func(t *testing.T) {
			ctx, owner, id := t.Context(), user(i), d.campaign(t, coupon.Codes, 1).ID
			issued, _, err := d.IssueCoupon(ctx, db.IdempotencyKey{}, id, owner)
			require.NoError(t, err)
			d.exec(t, "UPDATE coupon_campaign SET "+cmp.Or(tc.campaign, "name = name")+" WHERE id = $1", id)
			d.exec(t, "UPDATE campaign_tally SET discount_total = 5, budget = (SELECT budget FROM coupon_campaign WHERE id = $1) WHERE campaign_id = $1", id)
			d.exec(t, "UPDATE coupon SET "+cmp.Or(tc.own, "owned = owned")+" WHERE code = $1", issued.Code)

			found := d.coupon(t, issued.Code)
			require.Equal(t, tc.status, found.StatusAt(time.Now()))
			require.Equal(t, tc.unusable, found.Unusable(coupon.Shopper{UserID: owner}, time.Now()))

			for _, status := range []coupon.Status{db.AnyStatus, coupon.Issued, coupon.Used, coupon.Expired, coupon.Revoked, coupon.OnHold} {
				matches, filter := status == db.AnyStatus || status == tc.status, db.CouponFilter{Campaign: found.Campaign, Status: status}
				list, err := d.Coupons(ctx, filter, firstPage)
				require.NoError(t, err)
				require.Equal(t, matches, len(list.Items) == 1, "the list of status %d", status)
				count, err := d.CountCoupons(ctx, filter, 10)
				require.NoError(t, err)
				require.EqualValues(t, len(list.Items), count, "the count of status %d", status)

				for name, usable := range map[string]*bool{"any": nil, "usable": new(true), "unusable": new(false)} {
					wallet, err := d.Wallet(ctx, db.WalletFilter{UserID: owner, Status: status, Usable: usable}, firstPage)
					require.NoError(t, err)
					require.Equal(t, matches && (usable == nil || *usable == (tc.unusable == "")), len(wallet.Items) == 1, "the wallet of status %d, %s", status, name)
				}
			}

			toMark, wantStored := found.Stored == coupon.Issued && tc.status == coupon.Expired, found.Stored
			if toMark {
				wantStored = coupon.Expired
			}
			due, err := d.CampaignsToExpire(ctx, 0, 100)
			require.NoError(t, err)
			require.Equal(t, toMark, slices.Contains(due, id))
			_, err = d.ExpireByOwnValidUntil(ctx, id)
			require.NoError(t, err)
			_, err = d.ExpireCoupons(ctx, id, paging.Cursor{})
			require.NoError(t, err)
			require.Equal(t, wantStored, d.coupon(t, issued.Code).Stored)
		})
	}
}

// The view coupon_view and the query RoundsMarkWebhooksQueued repeat Round.Announced.
func TestSQLAgreesOnAnnounced(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	d.exec(t, "INSERT INTO endpoint (url, secret, events) VALUES ('http://shop.invalid', 's', '{round.announced}')")
	const (
		due   = "closes_at = opens_at, announce_at = opens_at"
		final = "final_at = now()"
	)
	for i, tc := range []struct {
		name, change string
		kind         coupon.Kind
		// A drop is never announced, and its coupons are visible at once.
		announced, visible bool
	}{
		{name: "open", kind: coupon.Event, change: "epoch = 0"},
		{name: "final before its time", kind: coupon.Event, change: final},
		{name: "due but not final", kind: coupon.Event, change: due},
		{name: "final and due", kind: coupon.Event, change: due + ", " + final, announced: true, visible: true},
		{name: "an open drop", kind: coupon.Drop, change: "epoch = 0", visible: true},
		{name: "a final drop", kind: coupon.Drop, change: final, visible: true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			ctx, places := t.Context(), placesOf(d.campaign(t, tc.kind, 5), i)
			coupons, err := d.RecordPlaces(ctx, places)
			require.NoError(t, err)
			d.exec(t, "UPDATE campaign_round SET "+tc.change+" WHERE campaign_id = $1", places.Round.Campaign)

			round, err := d.Round(ctx, places.Round)
			require.NoError(t, err)
			require.Equal(t, tc.announced, round.Announced(time.Now()))

			require.Equal(t, tc.visible, !d.coupon(t, coupons[user(i)].Code).Unannounced)
			wallet, err := d.Wallet(ctx, db.WalletFilter{UserID: user(i), Status: db.AnyStatus}, firstPage)
			require.NoError(t, err)
			require.Equal(t, tc.visible, len(wallet.Items) == 1)

			for range 2 {
				require.NoError(t, d.EnqueueAnnouncements(ctx, places.Round.Campaign))
				enqueued := d.count(t, "SELECT count(*) FROM outbox WHERE data ->> 'campaignId' = $1", fmt.Sprint(places.Round.Campaign))
				require.Equal(t, map[bool]int{true: 1}[tc.announced], enqueued)
			}
		})
	}
}
