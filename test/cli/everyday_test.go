package cli_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func TestEverydayCommands(t *testing.T) {
	t.Parallel()
	node := rig.NewSite(t).Start(t).Caller
	user := shellAt(t, node.URL, rig.AdminKey)
	for name, test := range map[string]func(*testing.T, rig.Caller, shell){
		"campaign from flags": campaignFromFlags, "campaign from a file": campaignFromFile, "campaign as people type it": campaignAsTyped, "winners": winners,
		"generate": generate, "import": importCodes, "advice": adviceWorks, "grant": grant, "coupon": couponStory, "key": keys,
		"redemption": redemptions, "cart": cartAndReturn,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, node, user)
		})
	}
}

func create(t *testing.T, node rig.Caller, kind client.CampaignKind, limit int64) string {
	return fmt.Sprint(node.Create(t, rig.Campaign(kind, limit)).ID)
}

func campaignAsTyped(t *testing.T, _ rig.Caller, user shell) {
	id := fmt.Sprint(asJSON[client.Campaign](t, user, strings.Fields("campaign create --kind Drop --name Typed --prefix TYPED --percent 15% --currency krw "+
		"--round-limit 5 --time-zone asia/seoul --opens-at 2099/03/29 --repeat-daily-until 2099.03.30 --valid-until 2099.03.31")...).ID)
	require.Regexp(t, `(?s)Reward +15% off.*2099-04-01 00:00:00 KST`, user.ok(t, "campaign", "show", id))
	require.InDelta(t, 12.5, asJSON[client.Campaign](t, user, "campaign", "edit", id, "--percent", "12.5").Reward.Percent, 0)
	user.fails(t, "expected a percentage", "campaign", "edit", id, "--percent", "12,5%")
	user.fails(t, "send KRW", "campaign", "edit", id, "--currency", "won")
}

func campaignFromFlags(t *testing.T, _ rig.Caller, user shell) {
	flags := strings.Fields("campaign create --kind drop --name Flash --prefix FLASH --amount 1,250 --currency EUR --total-limit -1 " +
		"--time-zone Asia/Seoul --valid-until 2099-05-31 --closes-at 2099-01-01T09:00 --stackable --idempotency-key flash")
	created := asJSON[client.Campaign](t, user, flags...)
	id := fmt.Sprint(created.ID)
	require.Equal(t, created.ID, asJSON[client.Campaign](t, user, flags...).ID)
	user.fails(t, "prefix_taken", flags[:len(flags)-2]...)
	require.Regexp(t, `(?s)Reward +12\.50 EUR off.*Limit +unlimited.*Closes +2099-01-01 09:00:00 KST`, user.ok(t, "campaign", "show", id))

	edited := asJSON[client.Campaign](t, user.with("DIBS_TIME_ZONE=UTC"), "campaign", "edit", id, "--total-limit", "0100", "--no-stackable", "--closes-at", "")
	require.EqualValues(t, 100, edited.TotalLimit)
	require.False(t, edited.Stackable)
	require.NotEqual(t, created.ClosesAt, edited.ClosesAt)
	require.Equal(t, []string{"Flash", "Asia/Seoul"}, []string{edited.Name, edited.TimeZone})
	user.fails(t, "give a field", "campaign", "edit", id)
	user.fails(t, "whole number", "campaign", "edit", id, "--amount", "12,50")
	user.fails(t, "needs --percent", "campaign", "edit", id, "--max-amount", "500")

	require.Regexp(t, `Status +ACTIVE, claims paused\n`, user.ok(t, "campaign", "pause", id, "--claims-only"))
	require.Regexp(t, `Status +PAUSED`, user.ok(t, "campaign", "pause", id))
	require.Regexp(t, `Status +ENDED`, user.ok(t, "campaign", "end", id))
	require.Regexp(t, `Status +ACTIVE\n`, user.ok(t, "campaign", "resume", id))
	require.Regexp(t, id+` +Flash +drop +ACTIVE`, user.ok(t, "campaign", "list"))
	user.fails(t, "not_found", "campaign", "show", "999999")
}

func campaignFromFile(t *testing.T, _ rig.Caller, user shell) {
	const lunch = `{"kind": "event", "name": "점심", "prefix": "LUNCH", "reward": {"type": "DISCOUNT_RATE", "percent": 12.5},
		"currency": "KRW", "roundLimit": 100, "validUntil": "2099-01-31", "opensAt": "2099-01-04T13:00",
		"closesAt": "2099-01-04T13:10", "announceAt": "2099-01-05T13:00", "repeatDailyUntil": "2099-01-06"}`
	created := asJSON[client.Campaign](t, user, "campaign", "create", "--file", fileOf(t, "\uFEFF"+lunch), "--prefix", "NOON")
	require.Equal(t, []string{"점심", "NOON"}, []string{created.Name, created.Prefix})
	id := fmt.Sprint(created.ID)
	require.Len(t, asJSON[client.RoundPage](t, user, "campaign", "rounds", id).Items, 3)
	require.Regexp(t, `\n3 +UPCOMING .* 2099-01-06 12:00:00 UTC`, user.ok(t, "campaign", "edit", id, "--opens-at", "2099-01-04T12:00", "--dry-run"))
	require.Equal(t, created, asJSON[client.Campaign](t, user, "campaign", "show", id))
	user.fails(t, "choose one with --round", "campaign", "announce", id)

	user.piping(strings.Replace(lunch, "roundLimit", "roundLimmit", 1)).fails(t, "roundLimmit", "campaign", "create", "-f", "-")
	user.piping("kind: event").fails(t, "JSON object", "campaign", "create", "-f", "-")
}

func winners(t *testing.T, node rig.Caller, user shell) {
	event := node.Create(t, rig.Campaign(client.CampaignKindEvent, 2))
	id := fmt.Sprint(event.ID)
	for i, name := range []string{"김민지", "Ann", "Late"} {
		entry := client.ClaimInput{UserID: fmt.Sprint("u", i), Name: name, Phone: "01023456789"}
		rig.Expect[client.Claim](t, node.Post(rig.Path(event.ID, "/claims"), rig.JSON(entry)), http.StatusAccepted)
	}
	require.Contains(t, user.ok(t, "campaign", "announce", id), "ANNOUNCED")
	require.Regexp(t, `^RANK  USER  NAME    PHONE .* STATUS  PRIZE\n1     u0    김민지  010.* ISSUED\n2     u1    Ann     010.* ISSUED\n$`, user.ok(t, "winners", id))
	require.Len(t, asJSON[client.WinnerPage](t, user, "winners", "list", id, "--round", "1").Items, 2)
	require.Equal(t, string(node.Get(rig.Path(event.ID, "/winners?format=csv")).Body), user.ok(t, "winners", "export", id))
	require.Regexp(t, `Entries +3\nIssued +2\n`, user.ok(t, "campaign", "stats", id))
}

func couponStory(t *testing.T, node rig.Caller, user shell) {
	id := create(t, node, client.CampaignKindCodes, 10)
	code := asJSON[client.Coupon](t, user, "coupon", "issue", id, "owner/1").Code
	require.Equal(t, "409 coupon_not_yours", node.Redeem(rig.Order("stranger", "story-1", code)).Outcome())
	rig.Await(t, "the coupon is used", func() bool { return node.Redeem(rig.Order("owner/1", "story-2", code)).Outcome() == "200 COMPLETED" })

	const timeline = `(?s)Status +USED.*10% off.*created\n.*USE refused: coupon_not_yours .*story-1.*USE 1,000 KRW +\S+ +story-2`
	require.Regexp(t, timeline, user.ok(t, "coupon", "show", strings.ToLower(code[:10]+"-"+code[10:])))
	masked := user.with("DIBS_API_KEY="+node.AsRole(t, client.RoleViewer).Credential).ok(t, "coupon", "show", code)
	require.Regexp(t, timeline, masked)
	require.NotContains(t, masked, code)
	require.Contains(t, user.with("DIBS_API_KEY="+node.AsRole(t, client.RoleService).Credential).ok(t, "coupon", "show", code), "USED")
	user.fails(t, "coupon_used", "coupon", "revoke", code)

	user.piping("STORY1\n").ok(t, "codes", "import", id, "-")
	require.Contains(t, user.ok(t, "coupon", "assign", "story-1", "owner/1"), "owner/1")
	require.Contains(t, user.ok(t, "coupon", "revoke", "STORY1"), "REVOKED")
	require.Len(t, asJSON[client.CouponPage](t, user, "coupon", "wallet", "owner/1").Items, 2)
	require.Equal(t, "STORY1", asJSON[client.CouponPage](t, user, "coupon", "wallet", "owner/1", "--status", "revoked").Items[0].Code)
	require.Regexp(t, `STORY1 .* no: coupon_revoked`, user.ok(t, "coupon", "wallet", "owner/1", "--usable=false"))
	require.Empty(t, asJSON[client.CouponPage](t, user, "coupon", "wallet", "owner/1", "--usable").Items)
}

func redemptions(t *testing.T, node rig.Caller, user shell) {
	order := rig.Order("payer", "cli-hold", asJSON[client.Coupon](t, user, "coupon", "issue", create(t, node, client.CampaignKindCodes, 1), "payer").Code)
	order.HoldSeconds = new(int64(600))
	answer := rig.Settled(func() rig.Answer { return node.Redeem(order) })
	held := rig.Expect[client.Redemption](t, answer, answer.Status)

	require.Regexp(t, `cli-hold +payer +HELD +until`, user.ok(t, "redemption", "show", held.ID))
	require.WithinRange(t, *asJSON[client.Redemption](t, user, "redemption", "extend", held.ID, "2h").HoldExpiresAt, held.CreatedAt.Add(2*time.Hour), time.Now().Add(2*time.Hour))
	user.fails(t, "7 days", "redemption", "extend", held.ID, "168h")
	require.Contains(t, user.ok(t, "redemption", "confirm", held.ID), "COMPLETED")
	user.fails(t, "redemption_completed", "redemption", "cancel", held.ID, "--only-if-held")
	require.Regexp(t, `CANCELL\w+ +returned`, user.ok(t, "redemption", "cancel", held.ID, "--reason", "returned"))
}

func keys(t *testing.T, _ rig.Caller, user shell) {
	key := asJSON[client.Key](t, user, "key", "create", "support desk", "--role", "viewer")
	viewer := user.with("DIBS_API_KEY=" + key.Key + "\n")
	viewer.fails(t, "forbidden", "key", "list")
	listed := user.ok(t, "key", "list")
	require.Regexp(t, `support desk +viewer`, listed)
	require.NotContains(t, listed, key.Key)
	user.ok(t, "key", "revoke", fmt.Sprint(key.ID))
	rig.Await(t, "the key is refused", func() bool { return viewer.run(t, "campaign", "list").status == 1 })
}

func cartAndReturn(t *testing.T, node rig.Caller, user shell) {
	cards := asJSON[client.Campaign](t, user, strings.Fields("campaign create --kind codes --name Cards --prefix CARDS --balance 5000 --currency KRW "+
		"--total-limit 5 --valid-until 2099-05-31 --budget 9000 --exclude-categories alcohol,tobacco")...)
	require.Equal(t, &client.AppliesTo{ExcludeCategories: []string{"alcohol", "tobacco"}}, cards.AppliesTo)
	require.EqualValues(t, 9000, cards.Budget)

	order := rig.Order("returner", "cart-1", rig.Expect[client.Coupon](t, node.Post(rig.Path(cards.ID, "/coupons"), `{"userId": "returner"}`), http.StatusCreated).Code)
	order.Lines = []client.OrderLine{{ID: "a=b", Quantity: new(int64(4)), Amount: order.Amount}}
	rig.Await(t, "the order is redeemed", func() bool { return node.Redeem(order).Outcome() == "200 COMPLETED" })
	id := rig.Expect[client.Redemption](t, node.Redeem(order), http.StatusOK).ID
	user.fails(t, "LINE=UNITS", "redemption", "return", id, "r-1", "a=b")
	require.Regexp(t, `r-1 +1,250 KRW +1,250 KRW`, user.ok(t, "redemption", "return", id, "r-1", "a=b=1"))
	require.Regexp(t, `DISCOUNTS\n20\d\d-`, user.ok(t, "campaign", "report", fmt.Sprint(cards.ID)))

	code := node.Win(t, node.Create(t, rig.Campaign(client.CampaignKindDrop, 1)).ID, "returner")
	require.Regexp(t, `Best +`+code+`\nDiscount +500 KRW`, user.piping(`{"userId": "returner", "amount": 5000, "currency": "KRW"}`).ok(t, "redemption", "suggest", "-"))
}
