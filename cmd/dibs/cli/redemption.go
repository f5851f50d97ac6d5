package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dibs/dibs/client"
)

type redemptionCommands struct {
	clientFlags `embed:""`
	Show        redemptionShow    `cmd:"" help:"Show a redemption."`
	Confirm     redemptionConfirm `cmd:"" help:"Complete a hold."`
	Extend      redemptionExtend  `cmd:"" help:"Give a hold a new end."`
	Cancel      redemptionCancel  `cmd:"" help:"Cancel a hold, or refund an order's coupons."`
	Return      redemptionReturn  `cmd:"" help:"Take back part of an order, and show what to refund."`
	Suggest     redemptionSuggest `cmd:"" help:"Find the best coupons in a user's wallet for an order."`
}

func (redemptionCommands) Help() string {
	return examples("dibs redemption show k3xq7m2vd5hnw4ab", "dibs redemption extend k3xq7m2vd5hnw4ab 30m", "dibs redemption cancel k3xq7m2vd5hnw4ab --only-if-held",
		"dibs redemption return k3xq7m2vd5hnw4ab r-1 shoes=1 socks=3", "dibs redemption suggest cart.json")
}

type redemptionArg struct {
	ID string `arg:"" help:"The redemption's id."`
}

func (s *session) showRedemption(got apiResponse, err error) error {
	r, err := decode[client.Redemption](got, err)
	if err != nil {
		return err
	}
	detail := cmp.Or(r.FailureCode, r.CancelReason)
	if r.CardRefund > 0 {
		detail = strings.TrimSpace(detail + " (refund " + moneyText(r.CardRefund, r.Currency) + " for a gift card that no longer works)")
	}
	if r.Status == client.RedemptionStatusHELD {
		detail = "until " + timeText(r.HoldExpiresAt, time.Local)
	}
	tables := []table{{{"ID", "ORDER", "USER", "STATUS", "DETAIL", "DELIVERY"}, {r.ID, r.OrderID, r.UserID, string(r.Status), detail, string(r.Delivery)}}}
	if len(r.Lines) > 0 {
		tables = append(tables, listTable(r.Lines, []string{"LINE", "DISCOUNT"}, func(line client.LineDiscount) []string {
			return []string{line.ID, moneyText(line.Discount, r.Currency)}
		}))
	}
	if len(r.Returns) > 0 {
		tables = append(tables, returnTable(r.Currency, r.Returns...))
	}
	return show(s, r, tables...)
}

func returnTable(currency string, returns ...client.Return) table {
	return listTable(returns, []string{"RETURN", "REFUND", "BACK TO COUPONS"}, func(r client.Return) []string {
		return []string{r.ReturnID, moneyText(r.Refund, currency), moneyText(r.DiscountReturned, currency)}
	})
}

type redemptionShow redemptionArg

func (c *redemptionShow) Run(ctx context.Context, s *session) error {
	return s.showRedemption(s.api.GetRedemptionWithResponse(ctx, c.ID))
}

type redemptionConfirm redemptionArg

func (c *redemptionConfirm) Run(ctx context.Context, s *session) error {
	return s.showRedemption(s.api.ConfirmRedemptionWithResponse(ctx, c.ID))
}

type redemptionExtend struct {
	redemptionArg `embed:""`
	For           time.Duration `arg:"" help:"How long from now the hold is to last, such as 90s, 30m or 2h."`
}

func (c *redemptionExtend) Run(ctx context.Context, s *session) error {
	return s.showRedemption(s.api.ExtendRedemptionWithResponse(ctx, c.ID, client.ExtendInput{HoldSeconds: int64(c.For / time.Second)}))
}

type redemptionCancel struct {
	redemptionArg `embed:""`
	Reason        string `help:"Why, to be kept with the redemption."`
	OnlyIfHeld    bool   `help:"Refuse if the hold has been confirmed."`
}

func (c *redemptionCancel) Run(ctx context.Context, s *session) error {
	return s.showRedemption(s.api.CancelRedemptionWithResponse(ctx, c.ID, client.CancelInput{Reason: c.Reason, OnlyIfHeld: c.OnlyIfHeld}))
}

type redemptionReturn struct {
	redemptionArg `embed:""`
	Return        string   `arg:"" help:"Your id for this return, under which it is safe to repeat."`
	Lines         []string `arg:"" optional:"" sep:"none" help:"What comes back, each as LINE=UNITS."`
	Shipping      int64    `placeholder:"N" help:"How much of the shipping comes back, in minor units."`
}

var looksLikeLine = regexp.MustCompile(`=\d+$`)

func (c *redemptionReturn) Run(ctx context.Context, s *session) error {
	// A forgotten id would make the first line the id, and a return cannot be undone.
	if looksLikeLine.MatchString(c.Return) {
		return fmt.Errorf("expected the return's id before the lines, but got %q", c.Return)
	}
	input := client.ReturnInput{ReturnID: c.Return, Shipping: c.Shipping}
	for _, typed := range c.Lines {
		at := strings.LastIndex(typed, "=")
		units, err := strconv.ParseInt(typed[at+1:], 10, 64)
		if at < 0 || err != nil {
			return fmt.Errorf("expected LINE=UNITS, such as shoes=1, but got %q", typed)
		}
		input.Lines = append(input.Lines, client.ReturnedLine{ID: typed[:at], Quantity: units})
	}
	redemption, err := decode[client.Redemption](s.api.GetRedemptionWithResponse(ctx, c.ID))
	if err != nil {
		return err
	}
	accepted, err := decode[client.Return](s.api.CreateReturnWithResponse(ctx, c.ID, input))
	if err != nil {
		return err
	}
	return show(s, accepted, returnTable(redemption.Currency, accepted))
}

type redemptionSuggest struct {
	File string `arg:"" type:"path" help:"The order as the API's JSON, without codes; - for standard input."`
}

func (c *redemptionSuggest) Run(ctx context.Context, s *session) error {
	fields, err := readFields(c.File, "an order")
	if err != nil {
		return err
	}
	body, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	suggestion, err := decode[client.Suggestion](s.api.SuggestCouponsWithBodyWithResponse(ctx, "application/json", bytes.NewReader(body)))
	if err != nil {
		return err
	}
	var currency string
	_ = json.Unmarshal(fields["currency"], &currency) // the server has accepted it
	best := suggestion.Best
	return show(s, suggestion,
		table{{"Best", cmp.Or(strings.Join(best.Codes, " "), "none")}, {"Discount", moneyText(best.Discount, currency)}, {"Total", moneyText(best.Total, currency)}},
		listTable(suggestion.Coupons, []string{"CODE", "BY ITSELF", "REFUSAL"}, func(offer client.SuggestedCoupon) []string {
			return []string{offer.Code, moneyText(offer.Discount, currency), offer.Refusal}
		}))
}
