//go:build browser

package browser_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/cmd/dibs/app"
	"github.com/dibs/dibs/test/rig"
)

func dailyEvent() client.CampaignInput {
	input := rig.Campaign(client.CampaignKindEvent, 0)
	input.TotalLimit, input.RoundLimit, input.OpensAt = nil, new(int64(1)), rig.In(-time.Minute)
	input.RepeatDailyUntil.Set(day(5))
	return input
}

func tokenLasting(userID string, lasts time.Duration) string {
	claims := jwt.RegisteredClaims{Subject: userID, ExpiresAt: jwt.NewNumericDate(time.Now().Add(lasts))}
	token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(rig.JWTSecret)) // HMAC never fails
	return token
}

// comeBack is the user's return to the tab, at which the page asks the server again.
func (b *tab) comeBack(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.await(fmt.Sprintf(`%s.includes(%q) || !document.dispatchEvent(new Event("visibilitychange"))`, visibleText, text))
	}
}

func (b *tab) setOffline(offline bool) {
	b.t.Helper()
	conditions := []*network.Conditions{{Offline: offline, DownloadThroughput: -1, UploadThroughput: -1}}
	_, err := chromedp.Call(b.ctx, network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{MatchedNetworkConditions: conditions})
	require.NoError(b.t, err)
	_, err = chromedp.Call(b.ctx, network.OverrideNetworkState, network.OverrideNetworkStateParams{Offline: offline, DownloadThroughput: -1, UploadThroughput: -1})
	require.NoError(b.t, err)
}

func (b *tab) enter() {
	b.t.Helper()
	b.fill("Name", "Ann")
	b.fill("Phone", "010-2345-6789")
	b.press("Enter")
}

const alertInView = `[...document.querySelectorAll("[role=alert]:not([hidden])")].some((e) => (({top, bottom}) => top >= 0 && bottom <= innerHeight)(e.getBoundingClientRect()))`

func TestThePageBelievesOnlyTheServer(t *testing.T) {
	site := rig.NewSite(t)
	node := site.Start(t, func(config *app.Config) { config.ParticipantRate = 0 }).Caller

	t.Run("entries and coupons show on any device, days later", func(t *testing.T) {
		id := node.Create(t, dailyEvent()).ID
		require.Equal(t, "202 ENTERED", node.Claim(id, "ann").Outcome())
		require.Equal(t, "202 ENTERED", node.Claim(id, "bob").Outcome())
		ann := participant(t, node, id, "ann", "")
		ann.see("You have entered")
		require.NotContains(t, ann.text(), "Phone")

		node.Announce(t, id, 1)
		site.OpenRound(t, node, id, 2)
		site.AgeRound(t, node, id, 1)
		require.Equal(t, "202 ENTERED", node.Claim(id, "ann").Outcome())
		node.Announce(t, id, 2)
		site.OpenRound(t, node, id, 3)
		ann.comeBack("Round 3", "Round 2 You have won!", "Round 1 You have won!")
		ann.press("Show the QR code")
		ann.await(`[...document.querySelectorAll(".ticket img")].every((qr) => qr.naturalWidth > 0)`)
		ann.inspect("entry-two-coupons")

		bob := participant(t, node, id, "bob", "")
		bob.press("Show my earlier results")
		bob.see("Round 1 Not this time You were number 2.")
	})

	t.Run("a drop's winner sees what became of the coupon, and never sold out", func(t *testing.T) {
		id := node.Create(t, rig.Campaign(client.CampaignKindDrop, 1)).ID
		code := node.Win(t, id, "ann")
		ann := participant(t, node, id, "ann", "")
		ann.see("You have won!")
		require.NotContains(t, ann.text(), "Sold out")
		order := rig.Order("ann", "order-1", code)
		settle(t, node, order, "200 COMPLETED")
		ann.comeBack("This coupon has been used")
		require.NotContains(t, ann.text(), "Copy the code")
		ann.inspect("entry-used")

		cancel := "/v1/redemptions/" + rig.Expect[client.Redemption](t, node.Redeem(order), http.StatusOK).ID + "/cancel"
		rig.Await(t, "the order is cancelled", func() bool { return node.Post(cancel, "{}").Outcome() == "200 CANCELLED" })
		require.Equal(t, "200 ENDED", node.Patch(rig.Path(id, ""), `{"status": "ENDED"}`).Outcome())
		ann.comeBack("This offer has ended")
		require.Equal(t, "200 REVOKED", node.Post("/v1/coupons/"+code+"/revoke", "").Outcome())
		ann.comeBack("The shop has withdrawn this coupon")
	})

	t.Run("someone who did not enter is not told that they lost", func(t *testing.T) {
		id := node.Create(t, rig.Campaign(client.CampaignKindEvent, 1)).ID
		node.Announce(t, id, 1)
		stranger := participant(t, node, id, "stranger", "")
		stranger.see("Entry has closed", "No entry of yours is known")
		require.NotContains(t, stranger.text(), "Not this time")
	})

	t.Run("a slip and a token that lapses show during the countdown, in view", func(t *testing.T) {
		input := rig.Campaign(client.CampaignKindEvent, 1)
		input.OpensAt, input.UniquePhone, input.PhoneRegion = rig.In(10*time.Minute), new(true), new("KR")
		id := node.Create(t, input).ID
		ann := participant(t, node, id, "ann", "")
		ann.do(chromedp.EmulateViewport(320, 400))
		ann.fill("Phone", "2345-6789")
		ann.see("Check the phone number.")
		ann.await(alertInView)

		ann.await(fmt.Sprintf(`location.hash = "token=%s"`, tokenLasting("ann", 5*time.Minute)))
		ann.see("Your sign-in runs out before the opening.")
		ann.inspect("entry-countdown")
		ann.await(fmt.Sprintf(`location.hash = "token=%s"`, tokenLasting("ann", 2*time.Second)))
		ann.see("Your sign-in has run out")
	})

	t.Run("offline it says so, backs off, and does not enter the next round", func(t *testing.T) {
		id := node.Create(t, dailyEvent()).ID
		ann := participant(t, node, id, "ann", "")
		ann.see("Phone")
		ann.do(chromedp.EmulateViewport(320, 400))
		ann.await(`(window.tries = [], window.fetch = ((send) => (url, options) => (url.endsWith("/claims") && tries.push(performance.now()), send(url, options)))(fetch))`)
		ann.setOffline(true)
		ann.enter()
		ann.see("You are offline.")
		ann.await(alertInView)
		ann.await(`tries.length >= 4`)
		require.Greater(t, evaluate[float64](ann, `tries[3] - tries[0]`), 3499.0)

		site.OpenRound(t, node, id, 2)
		ann.setOffline(false)
		ann.see("The round closed before your entry arrived.", "Round 2")
		require.Zero(t, node.Stats(t, id).Entries)
	})

	t.Run("a retry never goes out as another user", func(t *testing.T) {
		id := node.Create(t, rig.Campaign(client.CampaignKindEvent, 1)).ID
		shared := participant(t, node, id, "ann", "")
		shared.see("Phone")
		shared.setOffline(true)
		shared.enter()
		shared.see("You are offline.")
		shared.await(fmt.Sprintf(`location.hash = "token=%s"`, tokenLasting("bob", time.Hour)))
		shared.holds("Name", "")
		shared.setOffline(false)
		shared.await(`document.getElementById("send").ariaDisabled === "false"`)
		require.Zero(t, node.Stats(t, id).Entries)
	})

	t.Run("the offer follows an edit, and the next round is ready before it opens", func(t *testing.T) {
		input := dailyEvent()
		input.Kind, input.AnnounceAt = new(client.CampaignKindDrop), nil
		id := node.Create(t, input).ID
		ann := participant(t, node, id, "ann", "")
		ann.see("10% off", "Get the coupon")
		require.Equal(t, "200 ACTIVE", node.Patch(rig.Path(id, ""), `{"reward": {"type": "DISCOUNT_RATE", "percent": 5}}`).Outcome())
		ann.press("Get the coupon")
		ann.comeBack("You have won! 5% off")

		_, err := site.Postgres.Exec(t.Context(), `UPDATE campaign_round SET
			closes_at = CASE number WHEN 1 THEN date_trunc('second', now()) + interval '5 minutes' ELSE closes_at END,
			opens_at = CASE number WHEN 2 THEN date_trunc('second', now()) + interval '5 minutes' ELSE opens_at END WHERE campaign_id = $1`, id)
		require.NoError(t, err)
		require.Equal(t, "200 ACTIVE", node.Patch(rig.Path(id, ""), `{"name": "Renamed"}`).Outcome())
		ann.comeBack("Renamed", "Round 2 Opens in 00:0")
	})

	t.Run("an entrant checks their ticket, and a runner-up moves up", func(t *testing.T) {
		input := rig.Campaign(client.CampaignKindEvent, 1)
		input.DrawSeconds, input.Waitlist, input.Reward = new(int64(600)), new(int64(1)), &client.Reward{Type: client.RewardTypePARTNERCODE}
		id := node.Create(t, input).ID
		node.FillPool(t, id, "gift-0001\ngift-0002\n")
		tabs := map[string]*tab{"앤": participant(t, node, id, "앤", ""), "bob": participant(t, node, id, "bob", "")}
		for _, entrant := range tabs {
			entrant.see(rig.Expect[client.CampaignState](t, node.Get(rig.Path(id, "/state")), http.StatusOK).DrawCommitment)
			entrant.enter()
			entrant.see("You have entered")
		}
		node.Announce(t, id, 1)
		won := rig.Expect[client.WinnerPage](t, node.Get(rig.Path(id, "/winners")), http.StatusOK).Items[0]
		winner, loser := tabs[won.UserID], tabs[map[string]string{"앤": "bob", "bob": "앤"}[won.UserID]]
		winner.comeBack("gift-0001")
		winner.press("Check my ticket")
		winner.see("your ticket wins", "this browser saw before")
		winner.inspect("entry-lot")
		loser.comeBack("You are number 1 on the waitlist.")
		loser.press("Check my ticket")
		loser.see("the winners had lower tickets")
		loser.await(`(Object.keys(localStorage).forEach((key) => localStorage.setItem(key, '"00"')), true)`)
		loser.press("Check my ticket")
		loser.see("The draw does not check out.")

		require.Equal(t, "200 REVOKED", node.Post("/v1/coupons/"+won.CouponCode+"/revoke", "").Outcome())
		loser.comeBack("gift-0002")
		loser.open(fmt.Sprint("/e/", id, "?lang=ko"))
		loser.press("내 추첨 번호 확인")
		loser.inspect("entry-lot-ko")
	})
}

func TestTheManualsSnippetPutsThePageInAShop(t *testing.T) {
	manual, err := os.ReadFile("../../docs/participants.md")
	require.NoError(t, err)
	snippet := string(regexp.MustCompile("(?s)```html\n(.*?)```").FindSubmatch(manual)[1])
	shop := httptest.NewUnstartedServer(nil)
	t.Cleanup(shop.Close)
	origin := "http://" + shop.Listener.Addr().String()
	node := rig.NewSite(t).StartAPI(t, func(config *app.Config) { config.FrameAncestors = []string{origin + "/"} }).Caller
	id := node.Create(t, rig.Campaign(client.CampaignKindDrop, 1)).ID
	var tokens atomic.Int32
	shop.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := "<!DOCTYPE html>" + strings.Replace(snippet, "https://dibs.example.com", node.URL, 1)
		if r.URL.Path == "/dibs-token" {
			// The first has run out, so the page must ask for another.
			body = tokenLasting("ann", time.Duration(tokens.Add(1)-1)*time.Hour-time.Minute)
		}
		_, _ = io.WriteString(w, body)
	})
	shop.Start()

	shopper := newTab(t, origin)
	shopper.open("/")
	shopper.await(`parseInt(document.getElementById("dibs").style.height) > 300`)
	rig.Await(t, "the keyboard reaches the button", func() bool {
		shopper.await(`(document.getElementById("dibs").contentWindow.focus(), true)`)
		if tokens.Load() > 1 {
			shopper.do(chromedp.KeyEvent("\t"))
			shopper.do(chromedp.KeyEvent(" "))
		}
		return node.Stats(t, id).Issued == 1
	})
	shopper.await(`parseInt(document.getElementById("dibs").style.height) > 700`)
	require.Contains(t, node.Get("/e/1").Header.Get("Content-Security-Policy"), "frame-ancestors "+origin)
	require.Contains(t, node.Get("/console/sign-in").Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
}
