package codes_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/internal/qr"
	"github.com/dibs/dibs/test/rig"
)

func TestSingleCoupons(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	admin := site.Start(t).Caller
	t.Run("at once", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, desk){
			"issuing stops at the limit and repeats under a key": issuingKeepsTheLimit,
			"a printed code gets one owner":                      aCodeGetsOneOwner,
			"only an unspent coupon is revoked":                  onlyUnspentAreRevoked,
			"a QR code is for staff and the owner":               aPictureIsForItsOwner,
			"a wallet has its owner's coupons, newest first":     walletsArePaged,
			"history is found by code, user and order":           historyIsSearched,
		} {
			inParallel(t, name, func(t *testing.T) { test(t, newDesk(t, admin, 5)) })
		}
	})
	site.RequirePromisesHold(t)
}

func (d desk) issued(userID string) string {
	d.t.Helper()
	return rig.Expect[client.Coupon](d.t, d.issue(userID), http.StatusCreated).Code
}

func (d desk) refund(redemption client.Redemption) {
	d.t.Helper()
	rig.Await(d.t, "the redemption is cancelled", func() bool {
		return d.Post("/v1/redemptions/"+redemption.ID+"/cancel", "").Outcome() == "200 CANCELLED"
	})
}

func issuingKeepsTheLimit(t *testing.T, d desk) {
	d.Caller = d.AsRole(t, client.RoleService)
	keyed := d.withKey("issue-once")
	code := keyed.issued("gift-0")
	require.Equal(t, "400 invalid_request", d.issue("").Outcome())
	answers := rig.AtOnce(20, func(i int) rig.Answer { return d.issue(fmt.Sprint("gift-", i)) })
	require.Equal(t, map[string]int{"201 ISSUED": 4, "409 limit_exceeded": 16}, rig.Tally(answers))

	d.spend("gift-0", "a-gift", code)
	require.Equal(t, code, keyed.issued("gift-0"))
	require.Equal(t, "422 idempotency_mismatch", keyed.issue("gift-1").Outcome())
}

func aCodeGetsOneOwner(t *testing.T, d desk) {
	d.finish(d.upload("", "PRINTED1\nPRINTED2"))
	assign := func(code, userID string) rig.Answer { return d.Post(couponPath(code, "/assign"), owner(userID)) }
	answers := rig.AtOnce(10, func(i int) rig.Answer { return assign("printed-1", fmt.Sprint("finder-", i)) })
	require.Equal(t, map[string]int{"200 ISSUED": 1, "409 coupon_not_yours": 9}, rig.Tally(answers))
	finder := d.coupon("PRINTED1").UserID
	require.Equal(t, "200 ISSUED", assign("PRINTED1", finder).Outcome())
	require.Equal(t, "404 coupon_not_found", assign("PRINTED3", finder).Outcome())

	assigned, bearer := d.spend(finder, "assigned", "PRINTED1"), d.spend(finder, "bearer", "PRINTED2")
	require.Equal(t, "409 coupon_used", assign("PRINTED2", "another").Outcome())
	d.refund(assigned)
	d.refund(bearer)
	require.Equal(t, finder, d.coupon("PRINTED1").UserID)
	require.Empty(t, d.coupon("PRINTED2").UserID)
}

func onlyUnspentAreRevoked(t *testing.T, d desk) {
	unspent, spent := d.issued("loser"), d.issued("spender")
	d.spend("spender", "spent", spent)
	revoke := func(code string) rig.Answer { return d.Post(couponPath(code, "/revoke"), "") }
	require.Equal(t, map[string]int{"200 REVOKED": 5}, rig.Tally(rig.AtOnce(5, func(int) rig.Answer { return revoke(unspent) })))
	require.Equal(t, "409 coupon_used", revoke(spent).Outcome())
	require.Equal(t, "409 wrong_kind", revoke(d.Create(t, rig.Campaign(client.CampaignKindShared, 5)).Code).Outcome())
	require.Equal(t, "409 coupon_revoked", d.Redeem(rig.Order("loser", "revoked", unspent)).Outcome())
	require.Equal(t, client.CampaignStats{Issued: 2, Used: 1, Revoked: 1, DiscountTotal: 1000}, d.stats())
}

func aPictureIsForItsOwner(t *testing.T, d desk) {
	d.finish(d.upload("", "code,user_id\nSCAN0001,scanner"))
	want, err := qr.PNG("SCAN0001")
	require.NoError(t, err)
	path := couponPath("scan-0001", "/qr.png")
	for _, caller := range []rig.Caller{d.Caller, d.AsUser(t, "scanner")} {
		answer := caller.Get(path)
		require.Equal(t, "image/png", answer.Header.Get("Content-Type"))
		require.Equal(t, want, answer.Body)
	}
	require.Equal(t, "404 coupon_not_found", d.AsUser(t, "stranger").Get(path).Outcome())
	require.Equal(t, "403 forbidden", d.AsRole(t, client.RoleViewer).Get(path).Outcome())
}

func walletsArePaged(t *testing.T, d desk) {
	const user, path = "한/ 1%", "/v1/users/%ED%95%9C%2F%201%25/coupons?limit=1"
	used, revoked, older, newer := d.issued(user), d.issued(user), d.issued(user), newDesk(t, d.Caller, 1).issued(user)
	d.issued("neighbour")
	d.spend(user, "from-the-wallet", used)
	require.Equal(t, "200 REVOKED", d.Post(couponPath(revoked, "/revoke"), "").Outcome())
	for query, want := range map[string][]string{
		"": {newer, older, revoked, used}, "&status=ISSUED": {newer, older}, "&status=USED": {used}, "&status=REVOKED": {revoked}, "&status=EXPIRED": nil,
	} {
		require.Equal(t, want, codesOf(everyItem[client.Coupon](t, d.AsUser(t, user), path+query)), query)
	}
	require.Equal(t, "403 forbidden", d.AsUser(t, "neighbour").Get(path).Outcome())
	require.Equal(t, "400 invalid_request", d.Get(path+"&status=LOST").Outcome())
}

func historyIsSearched(t *testing.T, d desk) {
	d.finish(d.upload("", "STORY1\nSTORY2"))
	first := d.spend("teller", "story-a", "STORY1")
	require.Equal(t, "409 coupon_used", d.Redeem(rig.Order("listener", "story-b", "STORY1")).Outcome())
	history := func(query string) (rows []string) {
		for _, row := range everyItem[client.HistoryRecord](t, d.Caller, "/v1/history?limit=2&"+query) {
			rows = append(rows, fmt.Sprint(row.Action, " ", row.Code, " ", row.OrderID, " ", row.Status, row.FailReason))
		}
		return rows
	}
	rig.Await(t, "the refusal is recorded", func() bool { return len(history("code=STORY1")) == 2 })
	d.refund(first)
	d.spend("teller", "story-c", "STORY2")

	const use, refusal = "USE STORY1 story-a SUCCESS", "USE STORY1 story-b FAILcoupon_used"
	const cancel, other = "CANCEL_USE STORY1 story-a SUCCESS", "USE STORY2 story-c SUCCESS"
	for query, want := range map[string][]string{
		"code=story-1": {cancel, refusal, use}, "userId=teller": {other, cancel, use}, "orderId=story-a": {cancel, use},
		"userId=teller&code=STORY2": {other}, "orderId=story-b&userId=teller": nil,
	} {
		require.Equal(t, want, history(query), query)
	}
}
