//go:build browser

package browser_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func (b *tab) holds(label, value string) {
	b.t.Helper()
	b.await(fmt.Sprintf("%s?.value === %q", labelled(label), value))
}

func TestPagesFollowTheirCampaign(t *testing.T) {
	site := rig.NewSite(t)
	node := site.StartAPI(t).Caller
	id := node.Create(t, dailyEvent()).ID
	require.Equal(t, "202 ENTERED", node.Claim(id, "ann").Outcome())
	operator, page := signedIn(t, node), fmt.Sprint("/console/campaigns/", id)

	operator.open(page + "/winners")
	operator.see("These winners have not been told.")
	node.Announce(t, id, 1)
	operator.await(`!` + visibleText + `.includes("have not been told")`)

	operator.open(page)
	operator.focus(named("button", "End"))
	require.NotContains(t, operator.text(), "Announce now")
	site.OpenRound(t, node, id, 2)
	operator.see("Announce now")
	operator.await(`document.activeElement.textContent === "End"`)

	operator.press("Pause")
	require.Equal(t, "200 ENDED", node.Patch(rig.Path(id, ""), `{"status": "ENDED"}`).Outcome())
	operator.tick("Everything")
	operator.follow("Pause")
	operator.see("Nothing was changed")
	require.Equal(t, "200 ENDED", node.Get(rig.Path(id, "")).Outcome())

	operator.open("/console")
	operator.see("Ended")
	require.Equal(t, "200 PAUSED", node.Patch(rig.Path(id, ""), `{"status": "PAUSED"}`).Outcome())
	operator.see("Paused")
}

func TestANewCampaignsFormHelpsAndLosesNothing(t *testing.T) {
	node := rig.NewSite(t).StartAPI(t).Caller
	operator := signedIn(t, node)
	_, err := chromedp.Call(operator.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Seoul"})
	require.NoError(t, err)
	operator.open("/console/campaigns/new?kind=drop")
	operator.holds("Time zone", "Asia/Seoul")
	for label, value := range map[string]string{
		"Name": "Lunch", "Code prefix": "LUNCH", "Coupons": "10", "Percentage": "10", "Currency": "KRW", "Opens": day(3) + "T13:00", "Valid until": day(2),
	} {
		operator.fill(label, value)
	}
	operator.tick("One entry for each phone number")

	_, err = chromedp.Call(operator.ctx, network.ClearBrowserCookies, cdp.Empty{})
	require.NoError(t, err)
	operator.follow("Create the campaign")
	operator.fill("API key", node.Credential)
	operator.follow("Sign in")
	operator.see("This is what you had typed and not saved.")
	operator.holds("Name", "Lunch")

	operator.follow("Create the campaign")
	operator.see("Must be before “Valid until”.", "every number without a country code would be refused")
	require.NotRegexp(t, `\b[a-z]+[A-Z]`, operator.text())
	operator.fill("Country of the phones", "kr")
	operator.fill("Valid until", day(30))
	operator.see("It first opens on " + started.AddDate(0, 0, 3).Format("Monday 2 January 2006") + " at 13:00, which is in")
	operator.inspect("new-drop")
	operator.follow("Create the campaign")
	operator.see("The campaign is created.")
	made := rig.Expect[client.Campaign](t, node.Get(rig.Path(1, "")), http.StatusOK)
	require.Equal(t, day(3)+" 04:00:00", made.OpensAt.UTC().Format(time.DateTime))

	operator.follow("Edit")
	operator.fill("Name", "Dinner")
	operator.follow("Review the changes")
	operator.leaving(func() { operator.await(`(history.back(), true)`) })
	operator.holds("Name", "Dinner")
	operator.follow("Review the changes")
	operator.follow("Save the changes")
	operator.see("The changes are saved.")
	for _, form := range []string{"/console/campaigns/1/edit", "/console/campaigns/new?kind=drop"} {
		operator.open(form)
		operator.see("The offer")
		require.NotContains(t, operator.text(), "not saved")
	}
}

func TestAnOperatorDoesWhatTheShopCouldNot(t *testing.T) {
	node := rig.NewSite(t).Start(t).Caller
	shop, codes := node.NewEndpoint(t, "redemption.completed"), node.Create(t, rig.Campaign(client.CampaignKindCodes, 1)).ID
	job := rig.Expect[client.Job](t, node.Post(rig.Path(codes, "/coupons/import"), "code\nFLYER001\n"), http.StatusAccepted)
	rig.Await(t, "the import is done", func() bool { return node.Get(fmt.Sprint("/v1/jobs/", job.ID)).Outcome() == "200 SUCCEEDED" })
	operator := signedIn(t, node)
	operator.search("FLYER001")
	operator.press("Assign")
	operator.fill("User's id", "ann")
	operator.follow("Assign the code")
	operator.see("Only the user ann can use it.")

	hold := rig.Order("ann", "order-1", "FLYER001")
	hold.HoldSeconds = new(int64(600))
	settle(t, node, hold, "200 HELD")
	operator.search("order-1")
	operator.confirm("Confirm", "Its coupons are spent", "Confirm the hold")
	rig.Await(t, "the shop is told", func() bool { return len(shop.Calls()) > 0 })

	operator.open(fmt.Sprint("/console/endpoints/", shop.ID))
	operator.tick("job.finished")
	moved := shop.URL + "/moved"
	require.Equal(t, http.StatusOK, node.Patch(fmt.Sprint("/v1/endpoints/", shop.ID), rig.JSON(client.EndpointInput{URL: &moved})).Status)
	operator.do(chromedp.Reload())
	operator.see("not saved")
	operator.holds("URL", moved)
	operator.press("Resend what failed")
	operator.tick("Also those that it has taken")
	operator.follow("Resend what failed")
	operator.see("1 message will be sent again.")
}
