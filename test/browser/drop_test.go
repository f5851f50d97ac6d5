//go:build browser

package browser_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/cmd/dibs/app"
	"github.com/dibs/dibs/test/rig"
)

func TestTheParticipantsPage(t *testing.T) {
	site := rig.NewSite(t)
	postgres, overLink := site.PostgresLink(t)
	node := site.StartAPI(t, overLink, func(config *app.Config) { config.Dev = true }).Caller

	t.Run("a drop keeps asking while it is pending, and then is sold out", func(t *testing.T) {
		drop := node.Create(t, rig.Campaign(client.CampaignKindDrop, 1))
		first, second := participant(t, node, drop.ID, "first", ""), participant(t, node, drop.ID, "second", "")
		first.see("Get the coupon")
		postgres.Cut()
		first.press("Get the coupon")
		first.see("it is still trying")
		postgres.Restore()
		first.see("You have won!")
		second.await(fmt.Sprintf(`(%s?.click(), %s.includes("Sold out"))`, named("button", "Get the coupon"), visibleText))
	})

	t.Run("a winner sees the end of their own coupon", func(t *testing.T) {
		input := rig.Campaign(client.CampaignKindDrop, 1)
		input.ValidDays.Set(3)
		drop := node.Create(t, input)
		winner := participant(t, node, drop.ID, "brief", "")
		winner.press("Get the coupon")
		winner.see("You have won!")
		end := rig.Expect[client.CouponPage](t, node.Get("/v1/users/brief/coupons"), http.StatusOK).Items[0].ValidUntil
		winner.see(end.Local().Format("January 2, 2006"))
	})

	t.Run("the countdown and the result follow the server's clock", func(t *testing.T) {
		input := rig.Campaign(client.CampaignKindEvent, 1)
		input.OpensAt = rig.In(10*time.Hour + 30*time.Minute)
		event := node.Create(t, input)
		guest := newTab(t, node.URL)
		_, err := chromedp.Call(guest.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
			Source: `Date = class extends Date { constructor(at = Date.now()) { super(at) } static now() { return 4e12 } }`,
		})
		require.NoError(t, err)
		guest.open(fmt.Sprint("/e/", event.ID))
		guest.see("Opens in 10:2", "Sign in first")
		guest.press("Try it as a made-up user")
		guest.see("Phone")
		guest.await(`document.getElementById("send").ariaDisabled === "true"`)

		require.Equal(t, "200 ACTIVE", node.Patch(rig.Path(event.ID, ""), rig.JSON(client.CampaignInput{OpensAt: rig.In(2 * time.Second)})).Outcome())
		guest.do(chromedp.Reload())
		guest.fill("Name", "Guest")
		guest.fill("Phone", "010-2345-6789")
		guest.await(`document.getElementById("send").ariaDisabled === "false"`)
		guest.press("Enter")
		guest.see("You have entered")
		node.Announce(t, event.ID, 1)
		guest.comeBack("You have won!")
	})
}
