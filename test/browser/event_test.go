//go:build browser

package browser_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/cmd/dibs/app"
	"github.com/dibs/dibs/test/rig"
)

const markup = `<script>document.title="run"</script><img src=x onerror=alert(1)>`

func withTemporalUI(config *app.Config) { config.TemporalUI = "http://127.0.0.1:8233" }

// started is read once, so that a test which runs past midnight keeps its dates.
var started = time.Now()

func day(fromToday int) string { return started.AddDate(0, 0, fromToday).Format(time.DateOnly) }

func participant(t *testing.T, node rig.Caller, campaignID int64, userID, query string) *tab {
	t.Helper()
	b := newTab(t, node.URL)
	b.do(chromedp.EmulateViewport(390, 844))
	b.open(fmt.Sprintf("/e/%d%s#token=%s", campaignID, query, node.AsUser(t, userID).Credential))
	return b
}

func settle(t *testing.T, node rig.Caller, order client.RedemptionInput, outcome string) {
	t.Helper()
	rig.Await(t, "the order is "+outcome, func() bool { return node.Redeem(order).Outcome() == outcome })
}

func TestAnEventFromItsFormToAComplaint(t *testing.T) {
	node := rig.NewSite(t).Start(t, withTemporalUI).Caller
	operator := signedIn(t, node)

	operator.follow("New campaign")
	operator.follow("Event")
	operator.fill("Name", markup)
	operator.fill("Code prefix", "lunch")
	operator.fill("Winners", "1")
	operator.tick("Amount off")
	require.NotContains(t, operator.text(), "Largest discount")
	operator.fill("Currency", "usd")
	operator.fill("Amount", "12,50")
	operator.fill("Time zone", "Asia/Seoul")
	operator.fill("Results", day(2)+"T13:00")
	operator.see("1 round, in Asia/Seoul time", "13:00 KST")
	operator.follow("Create the campaign")
	operator.await(`document.activeElement.id === "reward.amount"`)
	require.Contains(t, evaluate[string](operator, `document.getElementById("reward.amount-note").innerText`), "a point before its decimals")
	require.Equal(t, "This is required.", evaluate[string](operator, `document.getElementById("validUntil-note").innerText`))
	operator.fill("Amount", "12.50")
	operator.fill("Valid until", day(30))
	operator.follow("Create the campaign")
	operator.see("The campaign is created.", markup, "12.50 USD off")
	event := rig.Expect[client.Campaign](t, node.Get(rig.Path(1, "")), http.StatusOK)
	require.EqualValues(t, 1250, event.Reward.Amount)
	require.Equal(t, day(2)+" 04:00:00", event.AnnounceAt.UTC().Format(time.DateTime))

	winner, loser := participant(t, node, event.ID, "첫째/1", ""), participant(t, node, event.ID, "second", "?lang=ko")
	winner.see(markup)
	require.Empty(t, evaluate[string](winner, "location.hash"))
	winner.fill("Name", markup)
	winner.fill("Phone", "12")
	winner.press("Enter")
	winner.see("Check the phone number.")
	winner.fill("Phone", "010-2345-6789")
	winner.press("Enter")
	winner.see("You have entered", "Results on")
	loser.fill("이름", "둘째")
	loser.fill("휴대폰 번호", "010-3456-7890")
	loser.press("응모하기")
	loser.see("응모가 완료되었습니다")
	operator.see("Entries 2 In round 1", "Stock left 0 of 1")

	operator.confirm("Announce now", "cannot be taken back", "Announce now")
	operator.see("Round 1 is announced, with 1 winner.")
	code := rig.Expect[client.WinnerPage](t, node.Get(rig.Path(event.ID, "/winners")), http.StatusOK).Items[0].CouponCode
	grouped := strings.Join([]string{code[:5], code[5:10], code[10:15], code[15:20], code[20:]}, "-")
	winner.do(chromedp.Reload())
	winner.see("You have won!", grouped)
	winner.await(`document.querySelector(".ticket img")?.naturalWidth > 0`)
	loser.do(chromedp.Reload())
	loser.see("아쉽게도 당첨되지 않았습니다")
	operator.follow("Winners")
	operator.see(markup+" 010-2345-6789", grouped)

	order := rig.Order("첫째/1", "order-1", grouped)
	require.Equal(t, "409 currency_mismatch", node.Redeem(order).Outcome())
	order.Currency = "USD"
	settle(t, node, order, "200 COMPLETED")
	operator.search("second")
	operator.see("Entered 2nd", "Did not win: the round had 1 place.")
	operator.search(strings.ToLower(grouped))
	operator.follow("첫째/1")
	operator.await(`document.querySelector('a[href^="http://127.0.0.1:8233/namespaces/"][href*="/workflows/redeem-"]')`)
	operator.confirm("Cancel", "can be used again", "Cancel the redemption")
	rig.Await(t, "the coupon is back", func() bool { return node.Get("/v1/coupons/"+code).Outcome() == "200 ISSUED" })
	operator.do(chromedp.Reload())
	require.Equal(t, []string{"Entered 1st", "Won a coupon", "Refused: Wrong currency", "Used", "Cancelled, and the coupon given back"},
		evaluate[[]string](operator, `[...document.querySelectorAll(".timeline b")].map((e) => e.innerText)`))
	operator.confirm("Revoke", "stops working for good", "Revoke")
	require.Equal(t, "200 REVOKED", node.Get("/v1/coupons/"+code).Outcome())

	viewer := signedIn(t, node.AsRole(t, client.RoleViewer))
	for _, path := range []string{"", "/campaigns/1", "/campaigns/1/winners", "/campaigns/1/codes", "/search?q=order-1", "/redemptions", "/schedules"} {
		viewer.open("/console" + path)
		require.Equal(t, []string{"Sign out"}, evaluate[[]string](viewer, `[...document.querySelectorAll("button, a[href$=edit], a[href$=new]")].map((e) => e.innerText)`), path)
		require.NotContains(t, evaluate[string](viewer, "document.body.outerHTML"), code[5:10], path)
	}
	viewer.leaving(func() {
		viewer.await(`((form) => (form.action = "/console/campaigns/1/switch", form.insertAdjacentHTML("beforeend", '<input name="to" value="end">'), form.submit(), true))(document.querySelector(".account"))`)
	})
	viewer.see("Not allowed")
	require.Equal(t, "200 ACTIVE", node.Get(rig.Path(event.ID, "")).Outcome())
}

func TestTheHourOfARunningEventIsMoved(t *testing.T) {
	node, today := rig.NewSite(t).Start(t).Caller, rig.Today(t)
	date := func(days int) string { return today.AddDate(0, 0, days).Format(time.DateOnly) }
	input := rig.Campaign(client.CampaignKindEvent, 0)
	input.TotalLimit, input.RoundLimit, input.TimeZone = nil, new(int64(1)), new(today.Location().String())
	input.OpensAt, input.AnnounceAt = new(date(0)+"T09:00"), new(date(1)+"T09:00")
	input.RepeatDailyUntil.Set(date(6))
	event := node.Create(t, input).ID
	require.Equal(t, "202 ENTERED", node.Claim(event, "early").Outcome())

	operator := signedIn(t, node)
	operator.open(fmt.Sprintf("/console/campaigns/%d/edit", event))
	operator.fill("Opens", date(1)+"T14:00")
	secondRound := today.AddDate(0, 0, 1).Format("Mon 2 Jan") + ", 14:00 to " + today.AddDate(0, 0, 2).Format("2 Jan 2006") + ", 09:00"
	operator.see("7 rounds", secondRound)
	operator.follow("Review the changes")
	operator.see("7 rounds", secondRound)
	operator.follow("Save the changes")
	operator.see("The changes are saved.", secondRound)

	node.Announce(t, event, 1)
	visitor := participant(t, node, event, "next", "")
	visitor.see("Round 2", "Opens in")
	opensAt := evaluate[time.Time](visitor, `JSON.parse(document.querySelector("[data-state]").dataset.state).opensAt`)
	require.Equal(t, today.Add(38*time.Hour).UTC(), opensAt)
}

func TestCodesAreGeneratedImportedAndGranted(t *testing.T) {
	node := rig.NewSite(t).Start(t).Caller
	campaign := node.Create(t, rig.Campaign(client.CampaignKindCodes, 2000))
	operator, codes := signedIn(t, node), fmt.Sprintf("/console/campaigns/%d/codes", campaign.ID)

	operator.open(codes)
	operator.fill("How many", "3,000")
	operator.follow("Generate")
	operator.see("leaves room for 2000 more codes")
	operator.fill("How many", "1,500")
	operator.follow("Generate")
	operator.see("Succeeded", "1,500 of 1,500 codes done")

	file := filepath.Join(t.TempDir(), "codes.csv")
	choose := func(holds, content string) {
		require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
		operator.open(codes)
		operator.tick(holds)
		operator.do(chromedp.SetUploadFiles(chromedp.ID("file"), []string{file}))
	}
	choose("Codes to import", "code,status,Holder,"+markup[:8]+"\nspring-1,,ada,"+markup+"\nSPRING2,used,,b\nno!,,,c\nSPRING 1,,ada,d\n")
	operator.see("spring-1", markup, "“Holder” holds values that would be dropped")
	operator.choose("Holder", "User id")
	operator.await(`document.querySelectorAll("select[aria-invalid]").length === 1`)
	operator.choose(markup[:8], "Leave out")
	operator.see("Issued 1 Used 1 Expired 0 Revoked 0", "Repeated 1 Not valid 1", "Mend the rows")
	operator.press("Options")
	operator.tick("Skip rows that are not valid")
	operator.see("Import 2 codes")
	require.Len(t, rig.Expect[client.JobPage](t, node.Get(rig.Path(campaign.ID, "/jobs")), http.StatusOK).Items, 1, "a preview stores nothing")
	operator.follow("Import 2 codes")
	operator.see("Import codes.csv", "Succeeded", "Issued 1 Used 1", "not read: <script>")
	require.Equal(t, "ada", rig.Expect[client.Coupon](t, node.Get("/v1/coupons/SPRING1"), http.StatusOK).UserID)

	choose("Users to grant a coupon", "u-1\nu-2\nu-1\n")
	operator.follow("Grant 2 coupons")
	operator.see("Succeeded", "Users 2 Repeated 1")

	operator.search("u-1")
	operator.confirm("Grant a coupon", "only they can use it", "Grant the coupon")
	require.Len(t, rig.Expect[client.CouponPage](t, node.Get("/v1/users/u-1/coupons"), http.StatusOK).Items, 2)

	operator.open(codes)
	operator.follow("Edit")
	operator.fill("Codes at most", "5000")
	operator.follow("Review the changes")
	operator.see("Limit 2,000 5000")
	operator.follow("Save the changes")
	operator.see("1,505 of 5,000")
	operator.confirm("Pause", "Checkout refuses", "Pause")
	require.Equal(t, "200 PAUSED", node.Get(rig.Path(campaign.ID, "")).Outcome())
}
