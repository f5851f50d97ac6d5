//go:build browser

package browser_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/oapi-codegen/nullable"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

// flaws lists what would keep somebody from using the page.
const flaws = `(() => {
	const all = (selector) => [...document.querySelectorAll(selector)];
	const ids = all("[id]").map((e) => e.id);
	return [
		...all("input:not([type=hidden]), select, textarea, progress").filter((e) => !e.labels.length && !e.ariaLabel).map((e) => "no label: " + e.outerHTML),
		...all("a, button").filter((e) => e.checkVisibility() && !e.textContent.trim()).map((e) => "no name: " + e.outerHTML),
		...ids.filter((id, i) => ids.indexOf(id) !== i).map((id) => "id given twice: " + id),
		...(all("h1").length ? [] : ["no heading"]),
		...(document.documentElement.scrollWidth > document.documentElement.clientWidth ? ["wider than the screen"] : []),
	];
})()`

// inspect checks the page at a phone's width and a desktop's. With DIBS_TEST_SCREENSHOTS set to a
// folder, it leaves pictures there of both, light and dark.
func (b *tab) inspect(name string) {
	b.t.Helper()
	folder := os.Getenv("DIBS_TEST_SCREENSHOTS")
	for _, width := range []int64{375, 1280} {
		b.do(chromedp.EmulateViewport(width, 720))
		assert.Empty(b.t, evaluate[[]string](b, flaws), "%s, %d wide", name, width)
		for _, scheme := range []string{"dark", "light"} {
			if folder == "" {
				break
			}
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			require.NoError(b.t, err)
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			require.NoError(b.t, err)
			require.NoError(b.t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o600))
		}
	}
}

func (b *tab) inspectEach(prefix string, pages map[string]string) {
	b.t.Helper()
	for name, path := range pages {
		b.open("/console" + path)
		assert.Equal(b.t, name == "missing", evaluate[bool](b, `performance.getEntriesByType("navigation")[0].responseStatus !== 200`), path)
		b.inspect(prefix + name)
	}
}

func TestEveryPageHasLabelsAndFitsAPhone(t *testing.T) {
	site := rig.NewSite(t)
	node := site.Start(t, withTemporalUI).Caller
	stranger := newTab(t, node.URL)
	stranger.open("/console")
	stranger.inspect("sign-in")

	operator := signedIn(t, node)
	lists := map[string]string{
		"campaigns": "", "redemptions": "/redemptions", "stuck": "/redemptions?status=STUCK", "search": "/search?q=user-1",
		"schedules": "/schedules", "keys": "/keys", "endpoints": "/endpoints", "audit-log": "/audit-log",
	}
	operator.inspectEach("empty-", lists)
	event, drop, codes, shared := createCampaigns(t, node)
	ofCampaigns := map[string]string{
		"event": fmt.Sprint("/campaigns/", event), "winners": fmt.Sprint("/campaigns/", event, "/winners"), "codes": fmt.Sprint("/campaigns/", codes, "/codes"),
	}
	operator.inspectEach("empty-", ofCampaigns)

	entrant := participant(t, node, event, "user-0", "?lang=ko")
	entrant.fill("이름", "응모자")
	entrant.fill("휴대폰 번호", "010-2345-6789")
	entrant.inspect("entry-form")
	entrant.press("응모하기")
	entrant.see("응모가 완료되었습니다")
	entrant.inspect("entry-entered")

	fill(t, site, node, event, drop, codes)
	operator.inspectEach("", ofCampaigns)
	operator.inspectEach("", lists)
	operator.inspectEach("", map[string]string{
		"kinds": "/campaigns/new", "new-event": "/campaigns/new?kind=event", "new-shared": "/campaigns/new?kind=shared",
		"edit": fmt.Sprint("/campaigns/", event, "/edit"), "shared": fmt.Sprint("/campaigns/", shared),
		"entries": fmt.Sprint("/campaigns/", event, "/entries"), "job": "/jobs/1", "endpoint": "/endpoints/1", "missing": "/campaigns/999",
		"order": "/redemptions/" + returnPartOfACart(t, node, shared), "report": fmt.Sprint("/campaigns/", shared, "/report"), "copy": fmt.Sprint("/campaigns/", shared, "/copy"),
		"try": fmt.Sprint("/campaigns/", shared, "/try?lines[0].sku=RUN-42&lines[0].amount=80000&shipping=3000"),
	})
	operator.open(fmt.Sprint("/console/campaigns/", drop))
	operator.press("Pause")
	operator.inspect("dialog")
	operator.open(fmt.Sprint("/console/campaigns/", event, "/edit"))
	operator.fill("Winners", "none")
	operator.follow("Review the changes")
	operator.inspect("problems")
	operator.fill("Winners", "20")
	operator.follow("Review the changes")
	operator.inspect("review")
	operator.open("/console/keys")
	operator.fill("Name", "Support desk")
	operator.follow("Create the key")
	operator.inspect("new-key")

	entrant.open(fmt.Sprint("/e/", event, "?lang=en"))
	entrant.await(`document.querySelector(".ticket img")?.naturalWidth > 0`)
	entrant.inspect("entry-won")
	entrant.open(fmt.Sprint("/e/", drop, "?lang=en"))
	entrant.see("Sold out")
	entrant.inspect("entry-sold-out")
	stranger.open("/e/999")
	stranger.inspect("entry-missing")
}

func createCampaigns(t *testing.T, node rig.Caller) (event, drop, codes, shared int64) {
	t.Helper()
	create := func(name string, input client.CampaignInput) int64 {
		input.Name, input.TimeZone = &name, new("Asia/Seoul")
		return node.Create(t, input).ID
	}
	daily := rig.Campaign(client.CampaignKindEvent, 0)
	daily.TotalLimit, daily.RoundLimit, daily.RepeatDailyUntil = nil, new(int64(5)), nullable.NewNullableWithValue(day(9))
	daily.Description, daily.ClosesAt = new("A coupon for lunch, every day for ten days."), nullable.NewNullableWithValue(*rig.In(time.Hour))
	daily.Prefix, daily.Reward.MaxAmount, daily.MinOrderAmount = new("LUNCH"), 5000, new(int64(10_000))
	return create("Lunch draw", daily), create("Midnight drop", rig.Campaign(client.CampaignKindDrop, 1)),
		create("Printed flyers", rig.Campaign(client.CampaignKindCodes, 10)), create("Welcome code", rig.Campaign(client.CampaignKindShared, -1))
}

func fill(t *testing.T, site *rig.Site, node rig.Caller, event, drop, codes int64) {
	t.Helper()
	node.AsRole(t, client.RoleViewer)
	endpoint := node.NewEndpoint(t, "redemption.completed", "round.announced")
	for i := range 30 {
		node.Claim(event, fmt.Sprint("user-", 1+i%25))
	}
	node.Announce(t, event, 1)
	code := node.Win(t, drop, "user-1")
	settle(t, node, rig.Order("user-1", "order-1001", code), "200 COMPLETED")
	settle(t, node, rig.Order("user-1", "order-1002", code), "409 coupon_used")
	job := rig.Expect[client.Job](t, node.Post(rig.Path(codes, "/coupons/import?skipInvalid=true"), "code\nFLYER001\nFLYER002\nFLYER001\nno!\n"), http.StatusAccepted)
	rig.Await(t, "the import is done", func() bool { return node.Get(fmt.Sprint("/v1/jobs/", job.ID)).Outcome() == "200 SUCCEEDED" })
	rig.Await(t, "a webhook is sent", func() bool { return len(endpoint.Calls()) > 0 })

	hold := rig.Order("user-2", "order-1003", "FLYER001")
	hold.HoldSeconds = new(int64(600))
	settle(t, node, hold, "200 HELD")
	require.EqualValues(t, 1, site.Count(t, `WITH aged AS (UPDATE redemption SET hold_expires_at = now() - interval '5 minutes' WHERE status = 'HELD' RETURNING 1) SELECT count(*) FROM aged`))
}

func returnPartOfACart(t *testing.T, node rig.Caller, shared int64) (redemptionID string) {
	t.Helper()
	order := rig.Order("user-1", "order-1004", rig.Expect[client.Campaign](t, node.Patch(rig.Path(shared, ""), `{"budget": 5000}`), http.StatusOK).Code)
	order.Shipping, order.Lines = 3000, []client.OrderLine{{ID: "1", SKU: "RUN-42", Categories: []string{"shoes"}, Quantity: new(int64(4)), Amount: order.Amount}}
	settle(t, node, order, "200 COMPLETED")
	redemptionID = rig.Expect[client.Redemption](t, node.Redeem(order), http.StatusOK).ID
	rig.Await(t, "a unit is returned", func() bool {
		return node.Post("/v1/redemptions/"+redemptionID+"/returns", `{"returnId": "R-1", "lines": [{"id": 1, "quantity": 1}]}`).Outcome() == "200"
	})
	return redemptionID
}
