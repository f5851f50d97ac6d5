package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/clock"
)

// The form always has a free row, up to as many as fit a URL.
const minTrialRows, maxTrialRows = 3, 20

// trial is an order that an operator has typed, and what it would get.
type trial struct {
	coupon.Trial
	campaign *coupon.Campaign
	order    coupon.Order
}

// tryOrder reads its form from the URL, since it changes nothing and is worth passing on as a link.
func (h *handler) tryOrder() error {
	campaign, err := h.Campaigns.Get(h.ctx, h.id())
	if err != nil {
		return err
	}
	h.form.Values, _ = url.ParseQuery(string(h.c.Request().URI().QueryString())) // malformed parameters are dropped
	if len(h.form.Values) == 0 {
		return h.render(h.trialPage(campaign, nil))
	}
	order, err := h.form.trialOrder(campaign.Currency).WithoutCodes()
	if err = cmp.Or(h.form.problems.Err(), err); err != nil {
		return h.showFormError(err, func() error { return h.render(h.trialPage(campaign, nil)) })
	}
	stats, err := h.Campaigns.Counters(h.ctx, campaign)
	if err != nil {
		return err
	}
	return h.render(h.trialPage(campaign, &trial{campaign.Try(order, stats.Used, clock.Now()), campaign, order}))
}

// lineField is named as in the API, so that an error is shown beside it.
func lineField(row int, name string) string { return fmt.Sprintf("lines[%d].%s", row, name) }

// filledRows counts the rows up to the last that has anything in it.
func (f *form) filledRows() (count int) {
	for row := range maxTrialRows {
		if slices.ContainsFunc([]string{"sku", "categories", "amount"}, func(name string) bool { return strings.TrimSpace(f.Get(lineField(row, name))) != "" }) {
			count = row + 1
		}
	}
	return count
}

func (f *form) trialRows() int { return min(max(f.filledRows()+1, minTrialRows), maxTrialRows) }

func (f *form) trialOrder(currency string) coupon.OrderInput {
	decimals := coupon.Decimals(currency)
	in := coupon.OrderInput{UserID: "operator", Amount: new(int64(0)), Currency: currency, Shipping: f.number("shipping", decimals)}
	for row := range max(f.filledRows(), 1) {
		field := lineField(row, "amount")
		f.problems.Require(strings.TrimSpace(f.Get(field)) != "", field, "is required")
		line := coupon.LineInput{ID: fmt.Sprint(row + 1), SKU: f.Get(lineField(row, "sku")), Categories: f.names(lineField(row, "categories")), Amount: new(f.number(field, decimals))}
		in.Lines, *in.Amount = append(in.Lines, line), *in.Amount+*line.Amount
	}
	f.problems.Require(*in.Amount <= coupon.MaxAmount, lineField(0, "amount"), "is too large")
	return in
}

// whyRefused gives the figures that the refusal's own text leaves out.
func (t trial) whyRefused() string {
	c := t.campaign
	switch t.Refusal.Reason {
	case coupon.MinOrderNotMet:
		return "The items come to " + web.Money(t.order.Amount, c.Currency) + ", and the minimum order is " + web.Money(c.MinOrderAmount, c.Currency) + "."
	case coupon.BudgetExhausted:
		return "The discount is more than the " + web.Money(c.Budget-c.BudgetUsed, c.Currency) + " left of the budget."
	default:
		return t.Refusal.Detail
	}
}

func (t trial) whyLine(line int) string {
	switch {
	case t.Matches == nil:
		return "The campaign is for all items"
	case t.Matches[line] == coupon.Included:
		return "The campaign is for this item"
	case t.Matches[line] == coupon.Excluded:
		return "Its SKU or a category is excluded"
	default:
		return "Neither its SKU nor a category is named"
	}
}
