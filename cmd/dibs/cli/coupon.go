package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dibs/dibs/client"
)

type couponCommands struct {
	clientFlags `embed:""`
	Show        couponShow   `cmd:"" help:"Tell a coupon's whole story."`
	Issue       couponIssue  `cmd:"" help:"Issue a new coupon to one user."`
	Assign      couponAssign `cmd:"" help:"Put a printed code in a user's wallet."`
	Revoke      couponRevoke `cmd:"" help:"Void an unused coupon."`
	Wallet      couponWallet `cmd:"" help:"List a user's coupons."`
}

func (couponCommands) Help() string {
	return examples("dibs coupon show SPRING-0001", "dibs coupon issue 2 u-1042", "dibs coupon assign SPRING-0001 u-1042", "dibs coupon wallet u-1042 --status issued")
}

type codeArg struct {
	Code string `arg:"" help:"The code. Case, spaces and dashes do not matter."`
}

type userArg struct {
	User string `arg:"" help:"The shop's id of the user."`
}

type statusFlag struct {
	Status string `placeholder:"STATUS" help:"Only coupons that are issued, held, used, expired or revoked."`
}

func (o statusFlag) status() client.CouponStatus {
	return client.CouponStatus(strings.ToUpper(o.Status))
}

var couponHeader = []string{"CODE", "CAMPAIGN", "STATUS", "USER", "EXPIRES", "USABLE"}

func couponCells(c client.Coupon) []string {
	return []string{c.Code, idText(c.CampaignID), string(c.Status), c.UserID, timeText(&c.ValidUntil, time.Local), usableText(c)}
}

func usableText(c client.Coupon) string {
	switch {
	case !c.Usable:
		return "no: " + c.UnusableReason
	case c.Balance != nil:
		return "yes, " + moneyText(*c.Balance, c.Currency) + " left"
	default:
		return "yes"
	}
}

func (s *session) showCoupon(got apiResponse, err error) error {
	coupon, err := decode[client.Coupon](got, err)
	if err != nil {
		return err
	}
	return show(s, coupon, table{couponHeader, couponCells(coupon)})
}

type couponIssue struct {
	campaignArg     `embed:""`
	userArg         `embed:""`
	idempotencyFlag `embed:""`
}

func (c *couponIssue) Run(ctx context.Context, s *session) error {
	params := &client.IssueCouponParams{IdempotencyKey: c.key()}
	return s.showCoupon(s.api.IssueCouponWithResponse(ctx, c.Campaign, params, client.OwnerInput{UserID: c.User}))
}

type couponAssign struct {
	codeArg `embed:""`
	userArg `embed:""`
}

func (c *couponAssign) Run(ctx context.Context, s *session) error {
	return s.showCoupon(s.api.AssignCouponWithResponse(ctx, c.Code, client.OwnerInput{UserID: c.User}))
}

type couponRevoke codeArg

func (c *couponRevoke) Run(ctx context.Context, s *session) error {
	return s.showCoupon(s.api.RevokeCouponWithResponse(ctx, c.Code))
}

type couponWallet struct {
	userArg    `embed:""`
	statusFlag `embed:""`
	Usable     *bool `help:"Only coupons that can be used now or, with --usable=false, only those that cannot."`
}

func (c *couponWallet) Run(ctx context.Context, s *session) error {
	coupons, err := listAll[client.Coupon](ctx, func(limit *int64, cursor string) (apiResponse, error) {
		return s.api.ListUserCouponsWithResponse(ctx, c.User, &client.ListUserCouponsParams{Status: c.status(), Usable: c.Usable, Limit: limit, Cursor: cursor})
	})
	if err != nil {
		return err
	}
	return showList(s, coupons, couponHeader, couponCells)
}

// couponDetails is the output of `coupon show`. With a service key it has only the coupon.
type couponDetails struct {
	Coupon   client.Coupon    `json:"coupon"`
	Campaign *client.Campaign `json:"campaign,omitempty"`
	// History is oldest first.
	History []client.HistoryRecord `json:"history"`
}

type couponShow codeArg

func (c *couponShow) Run(ctx context.Context, s *session) error {
	coupon, err := decode[client.Coupon](s.api.GetCouponWithResponse(ctx, c.Code))
	if err != nil {
		return err
	}
	campaign, err := s.campaign(ctx, coupon.CampaignID)
	if hasErrorCode(err, "forbidden") {
		s.printNote("This key may not read the campaign or the history.")
		return show(s, couponDetails{Coupon: coupon}, table{couponHeader, couponCells(coupon)})
	} else if err != nil {
		return err
	}
	// Use the code as typed, since the response to a viewer has a masked one.
	history, err := s.history(ctx, c.Code)
	if err != nil {
		return err
	}
	details := couponDetails{coupon, &campaign, history}
	return show(s, details, details.summary(), details.timeline())
}

// history is oldest first.
func (s *session) history(ctx context.Context, code string) ([]client.HistoryRecord, error) {
	records, err := listAll[client.HistoryRecord](ctx, func(limit *int64, cursor string) (apiResponse, error) {
		return s.api.ListHistoryWithResponse(ctx, &client.ListHistoryParams{Code: code, Limit: limit, Cursor: cursor})
	})
	slices.Reverse(records)
	return records, err
}

func (d couponDetails) summary() table {
	coupon, zone := d.Coupon, zoneOf(*d.Campaign)
	return detailTable(table{
		{"Code", coupon.Code},
		{"Status", string(coupon.Status)},
		{"Usable", usableText(coupon)},
		{"User", cmp.Or(coupon.UserID, "anyone who has the code")},
		{"Campaign", fmt.Sprintf("%d, %s (%s, %s)", coupon.CampaignID, d.Campaign.Name, d.Campaign.Kind, d.Campaign.Status)},
		{"Job", idText(coupon.JobID)},
		{"Reward", rewardText(coupon.Reward, d.Campaign.Currency)},
		{"Partner's code", coupon.PartnerCode},
		{"Valid from", timeText(&coupon.ValidFrom, zone)},
		{"Expires", timeText(&coupon.ValidUntil, zone)},
		{"Used", timeText(coupon.UsedAt, zone)},
	})
}

func (d couponDetails) timeline() table {
	zone := zoneOf(*d.Campaign)
	rows := listTable(d.History, []string{"WHEN", "WHAT", "USER", "ORDER", "REDEMPTION"}, func(r client.HistoryRecord) []string {
		return []string{timeText(&r.CreatedAt, zone), historyText(r) + onlyIf(r.Amount > 0, " "+moneyText(r.Amount, d.Coupon.Currency)), r.UserID, r.OrderID, r.RedemptionID}
	})
	return slices.Insert(rows, 1, []string{timeText(&d.Coupon.CreatedAt, zone), "created"})
}

func historyText(record client.HistoryRecord) string {
	return string(record.Action) + onlyIf(record.Preview, " (preview)") + onlyIf(record.Status == client.HistoryStatusFAIL, " refused: "+record.FailReason)
}
