package coupon

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheRefusalWithTheHighestPrecedenceIsGiven(t *testing.T) {
	snapshot, order := snapshotOf(1000, campaignOf(t, sharedJSON, `{"stackable": true}`), campaignOf(t, sharedJSON, `{"stackable": true}`))
	first, second := snapshot.Coupons["CODEA"], snapshot.Coupons["CODEB"]
	_, refusal := snapshot.Quote(order)
	require.Nil(t, refusal)

	// Each fault is added to those before it, and must outrank them whichever code has it.
	for _, fault := range []struct {
		want Reason
		add  func()
	}{
		{NotStackable, func() { first.Campaign.Stackable = false }},
		{CurrencyMismatch, func() { second.Campaign.Currency = "EUR" }},
		{MinOrderNotMet, func() { first.Campaign.MinOrderAmount = 1001 }},
		{UserLimitReached, func() { snapshot.UsesByUser[CampaignUser{2, "u1"}] = 1 }},
		{SoldOut, func() { first.Uses = 2 }},
		{CampaignEnded, func() { first.Campaign.Status = Ended }},
		{CampaignPaused, func() { second.Campaign.Status = Paused }},
		{CouponNotYetValid, func() { first.Campaign.ValidFrom = snapshot.Now.Add(1) }},
		{CouponExpired, func() { second.Campaign.ValidUntil = snapshot.Now }},
		{CouponRevoked, func() { first.Stored = Revoked }},
		{CouponUsed, func() { second.Stored = OnHold }},
		{CouponNotYours, func() { first.Owned, first.UserID = true, "u2" }},
		{CouponNotFound, func() { delete(snapshot.Coupons, "CODEB") }},
	} {
		fault.add()
		price, refusal := snapshot.Quote(order)
		require.Equal(t, fault.want, reasonOf(refusal))
		assert.Empty(t, price)
		assert.Regexp(t, "^Code [12] of 2: ", refusal.Detail)
		assert.NotContains(t, refusal.Detail, "CODE")
	}
}

func TestCodesApplyInOrderEachToWhatIsLeft(t *testing.T) {
	snapshot, order := snapshotOf(3990,
		campaignOf(t, codesJSON, `{"stackable": true}`),
		campaignOf(t, codesJSON, `{"stackable": true, "minOrderAmount": 3990, "reward": {"type": "DISCOUNT_RATE", "percent": 15}}`))
	preview, refusal := snapshot.Quote(order)
	require.Nil(t, refusal)
	assert.Equal(t, []int64{500, 524}, []int64{preview.Applied[0].Discount, preview.Applied[1].Discount})

	redemption := Redemption{Order: order, Status: Pending, CreatedAt: snapshot.Now}
	redemption.Use(snapshot)
	assert.Equal(t, preview, redemption.Price)
	_, refusal = snapshot.Quote(order)
	assert.Equal(t, CouponUsed, reasonOf(refusal))
}

func TestTwoCouponsOfOneCampaignDoNotStack(t *testing.T) {
	campaign := campaignOf(t, codesJSON, `{"stackable": true}`)
	snapshot, order := snapshotOf(1000, campaign, campaign)
	_, refusal := snapshot.Quote(order)
	assert.Equal(t, NotStackable, reasonOf(refusal))
}

func TestASharedCodeCountsUsersAndFollowsItsLimit(t *testing.T) {
	campaign := campaignOf(t, sharedJSON)
	snapshot, order := snapshotOf(1000, campaign)
	redeem := func(users ...string) (failures []Reason) {
		for _, order.UserID = range users {
			redemption := Redemption{Order: order, Status: Pending, CreatedAt: snapshot.Now}
			redemption.Use(snapshot)
			failures = append(failures, redemption.FailureCode)
		}
		return failures
	}
	assert.Equal(t, []Reason{"", UserLimitReached, "", SoldOut}, redeem("a", "a", "b", "c"))
	campaign.Limit = 5
	assert.Equal(t, []Reason{"", "", "", SoldOut}, redeem("c", "d", "e", "f"))
}
