package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
)

func (h *handler) showOrder() error {
	h.form.Values = url.Values{"returnId": {newIdempotencyKey()}}
	return h.renderOrder()
}

func (h *handler) renderOrder() error {
	redemption, err := h.Redemptions.Get(h.ctx, h.c.Params("id"))
	if err != nil {
		return err
	}
	if err := h.Audit.LookUp(h.ctx, coupon.LookUp{About: coupon.AboutRedemption, Name: redemption.ID}); err != nil {
		return err
	}
	return h.render(h.orderPage(redemption))
}

// unitsField has the units of one line that come back.
func unitsField(line int) string { return fmt.Sprint("units-", line) }

func (h *handler) returnItems() error {
	redemption, err := h.Redemptions.Get(h.ctx, h.c.Params("id"))
	if err != nil {
		return err
	}
	currency := redemption.Order.Currency
	request := coupon.ReturnRequest{ID: h.form.Get("returnId"), Shipping: h.form.number("shipping", coupon.Decimals(currency))}
	// A form that is sent twice must reach Return, which knows it as a repeat.
	_, repeat := redemption.Returns.Find(request.ID)
	left := redemption.LeftToReturn()
	for i, line := range redemption.Order.Lines {
		if units := h.form.number(unitsField(i), 0); units > 0 {
			h.form.problems.Require(repeat || units <= left[i], unitsField(i), "must be at most "+web.Count(left[i]))
			request.Lines = append(request.Lines, coupon.ReturnedLine{ID: line.ID, Quantity: units})
		}
	}
	h.form.problems.Require(repeat || request.Shipping <= left[len(left)-1], "shipping", "must be at most "+web.Money(left[len(left)-1], currency))
	switch {
	case h.form.problems != nil:
		return h.showFormError(h.form.problems.Err(), h.renderOrder)
	case request.Lines == nil && request.Shipping == 0:
		return h.showFormError(coupon.Refuse(coupon.InvalidRequest, "Nothing was returned. Say how many units of a line have come back."), h.renderOrder)
	}
	outcome, err := h.Redemptions.Return(h.ctx, redemption.ID, request)
	done := "The return is recorded. Refund " + web.Money(outcome.Refund, currency) + " to the customer."
	if outcome.Repeat {
		done = "This return was recorded before, with a refund of " + web.Money(outcome.Refund, currency) + ". Do not pay it twice."
	}
	return h.finishAction(err, done, orderURL(redemption.ID, ""))
}

// returnedText lists what came back in a return.
func returnedText(r coupon.Return, order coupon.Order) string {
	var items []string
	for _, returned := range r.Lines {
		bought := order.Lines[slices.IndexFunc(order.Lines, func(line coupon.Line) bool { return line.ID == returned.ID })]
		items = append(items, web.Count(returned.Quantity)+" × "+lineName(bought))
	}
	if shipping := r.ShippingReturned(); shipping > 0 {
		items = append(items, web.Money(shipping, order.Currency)+" of shipping")
	}
	return strings.Join(items, ", ")
}

func lineName(line coupon.Line) string { return cmp.Or(line.SKU, "line "+line.ID) }

func refundsOf(returns coupon.Returns) (total int64) {
	for _, accepted := range returns {
		total += accepted.Refund
	}
	return total
}
