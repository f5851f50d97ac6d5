package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func TestACampaignForSomeItems(t *testing.T) {
	t.Parallel()
	node := rig.NewSite(t).Start(t).Caller
	admin := signIn(t, node)
	require.Equal(t, http.StatusSeeOther, admin.post("/campaigns/new", url.Values{
		"kind": {"shared"}, "name": {"Shoes"}, "code": {"SHOES10"}, "unlimited": {"yes"}, "currency": {"EUR"}, "validUntil": {day(30)}, "timeZone": {"UTC"},
		"reward.type": {"DISCOUNT_RATE"}, "reward.percent": {"10"}, "budget": {"25.50"}, "appliesTo.categories": {"shoes, boots"}, "appliesTo.excludeSkus": {"OLD-1\r\nOLD-2"},
	}).Status)
	made := rig.Expect[client.Campaign](t, node.Get("/v1/campaigns/1"), http.StatusOK)
	require.Equal(t, &client.AppliesTo{Categories: []string{"shoes", "boots"}, ExcludeSKUs: []string{"OLD-1", "OLD-2"}}, made.AppliesTo)
	require.EqualValues(t, 2550, made.Budget)

	t.Run("an order can be tried", func(t *testing.T) {
		try := func(price string) string {
			return textOf(admin.get("/campaigns/1/try?" + url.Values{
				"lines[0].categories": {"Shoes"}, "lines[0].amount": {price}, "lines[1].sku": {"OLD-1"}, "lines[1].categories": {"shoes"}, "lines[1].amount": {"20"},
			}.Encode()))
		}
		require.Regexp(t, `gets 8\.00.EUR off, and comes to 92\.00.*is for this item.*is excluded`, try("80"))
		require.Regexp(t, `Refused\. The discount is more than the 25\.50.EUR left`, try("800"))
		require.Contains(t, try("8,5"), "a point before its decimals")
	})

	t.Run("a copy has the terms, and not the code", func(t *testing.T) {
		page := string(admin.get("/campaigns/1/copy").Body)
		require.Regexp(t, `(?s)value="Copy of Shoes".*shoes,boots`, page)
		require.Contains(t, page, `value="25.50"`)
		require.NotContains(t, page, "SHOES10")
	})

	t.Run("a return is made once, and shows in the search and the report", func(t *testing.T) {
		order := rig.Order("ada", "order-1", "SHOES10")
		order.Currency, order.Lines = "EUR", []client.OrderLine{{ID: "1", SKU: "RUN-42", Categories: []string{"shoes"}, Quantity: new(int64(2)), Amount: order.Amount}}
		rig.Await(t, "the order is redeemed", func() bool { return node.Redeem(order).Outcome() == "200 COMPLETED" })
		page := fmt.Sprint("/redemptions/", rig.Expect[client.Redemption](t, node.Redeem(order), http.StatusOK).ID)
		form := url.Values{"returnId": {valueOf(t, admin.get(page), "returnId")}, "units-0": {"3"}}
		require.Contains(t, textOf(admin.post(page+"/returns", form)), "Must be at most 2.")
		for range 2 {
			require.Equal(t, http.StatusSeeOther, admin.post(page+"/returns", with(form, map[string]string{"units-0": "1"})).Status)
		}
		require.Len(t, rig.Expect[client.Redemption](t, node.Get("/v1"+page), http.StatusOK).Returns, 1)
		admin.awaitText(t, page, "1 × RUN-42", "45.00")
		admin.awaitText(t, "/search?q=order-1", "45.00")
		admin.awaitText(t, "/campaigns/1/report", "50.00 5.00")
	})

	t.Run("a trial says that the code has sold out", func(t *testing.T) {
		rig.Expect[client.Campaign](t, node.Patch("/v1/campaigns/1", `{"totalLimit": 1}`), http.StatusOK)
		require.Contains(t, textOf(admin.get("/campaigns/1/try?lines[0].categories=shoes&lines[0].amount=10")), "as often as it may be")
	})
}
