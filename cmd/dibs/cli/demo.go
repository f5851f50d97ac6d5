package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/client"
)

const (
	demoUsers, demoCoupons = 1000, 100
	demoConnections        = 100
	demoCurrency           = "KRW"
	demoTimeout            = 3 * time.Minute
)

type demoCommand struct {
	serverFlags       `embed:""`
	TemporalUI        string `name:"temporal-ui" placeholder:"URL" help:"The Temporal UI to link to. By default, that of dibs dev."`
	TemporalNamespace string `default:"default" help:"The server's Temporal namespace, for the links."`
}

func (demoCommand) Help() string {
	return "It needs an admin key, and leaves three campaigns behind. It fails if an outcome is wrong.\n\n" +
		examples("dibs demo", "DIBS_URL=http://127.0.0.1:8080 DIBS_API_KEY=$DIBS_ADMIN_KEY dibs demo")
}

// demo is the state of one run. Each step uses what the earlier ones have stored here.
type demo struct {
	*session
	// workflowsURL is the list of workflows in the Temporal UI, or "" if that is unknown.
	workflowsURL string

	event  client.Campaign
	winner client.Winner
	order  client.Redemption
	lot    client.Campaign
}

func (c *demoCommand) Run(ctx context.Context, t terminal) error {
	s, err := c.open(t)
	if err != nil {
		return err
	}
	d := &demo{session: s}
	if ui := cmp.Or(c.TemporalUI, s.profile.temporalUI()); ui != "" {
		d.workflowsURL = strings.TrimRight(ui, "/") + "/namespaces/" + url.PathEscape(c.TemporalNamespace) + "/workflows/"
	}
	ctx, cancel := context.WithTimeoutCause(ctx, demoTimeout, errors.New("no outcome in time; is a worker running?"))
	defer cancel()
	for i, step := range []struct {
		title string
		run   func(context.Context) error
	}{
		{web.Count(demoUsers) + " users race for " + web.Count(demoCoupons) + " coupons", d.race},
		{"The result is announced", d.announce},
		{"The first winner redeems", d.redeem},
		{"The same coupon is tried on another order", d.redeemAgain},
		{"The first order is cancelled", d.cancel},
		{"A gift cannot be delivered", d.failDelivery},
		{"The same users enter a lot for " + web.Count(demoLotPlaces) + " places", d.drawLot},
		{"A winner is disqualified", d.promote},
	} {
		d.printLine("%d. %s", i+1, step.title)
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
		d.printLine("")
	}
	d.printLine("Look closer:\n\n  %s\n  %s",
		c.commandLine("coupon show "+escapeControls(d.winner.CouponCode)), c.commandLine("winners "+idText(d.event.ID)))
	return nil
}

func (d *demo) printDetail(format string, values ...any) {
	d.printLine("   %s", escapeControls(fmt.Sprintf(format, values...)))
}

// expect prints an outcome, and returns an error if it is not the wanted one.
func expect[Outcome comparable](d *demo, what string, got, want Outcome) error {
	d.printDetail("%s: %v", what, got)
	if got != want {
		return fmt.Errorf("wrong outcome: %s: it should be %v", what, want)
	}
	return nil
}

func (d *demo) printWorkflow(workflowID string) {
	if d.workflowsURL == "" {
		d.printDetail("Workflow: %s", workflowID)
	} else {
		d.printDetail("Workflow: %s%s", d.workflowsURL, url.PathEscape(workflowID))
	}
}

// create fills in what the demo's campaigns have in common.
func (d *demo) create(ctx context.Context, input client.CampaignInput) (client.Campaign, error) {
	input.Currency, input.ValidUntil = new(demoCurrency), new(time.Now().AddDate(0, 1, 0).Format(time.DateOnly))
	for {
		input.Prefix = new("D" + rand.Text()[:4])
		campaign, err := decode[client.Campaign](d.api.CreateCampaignWithResponse(ctx, &client.CreateCampaignParams{IdempotencyKey: rand.Text()}, input))
		if !hasErrorCode(err, "prefix_taken") {
			return campaign, err
		}
	}
}

func demoUser(number int) string { return fmt.Sprintf("demo-user-%04d", number) }

// countUsers calls check for every demo user concurrently, and counts the true results.
func countUsers(ctx context.Context, check func(ctx context.Context, number int) (bool, error)) (int64, error) {
	var count atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(demoConnections)
	for number := 1; number <= demoUsers; number++ {
		group.Go(func() error {
			ok, err := check(ctx, number)
			if ok {
				count.Add(1)
			}
			return err
		})
	}
	err := group.Wait()
	return count.Load(), err
}

func (d *demo) enter(ctx context.Context, event client.Campaign, number int) (client.Claim, error) {
	return decode[client.Claim](d.api.CreateClaimWithResponse(ctx, event.ID, client.ClaimInput{
		UserID: demoUser(number), Name: fmt.Sprint("Demo User ", number), Phone: fmt.Sprintf("010-0000-%04d", number),
	}))
}

func (d *demo) result(ctx context.Context, userID string) (apiResponse, error) {
	return d.api.GetResultWithResponse(ctx, d.event.ID, userID, nil)
}

func (d *demo) race(ctx context.Context) (err error) {
	d.event, err = d.create(ctx, client.CampaignInput{
		Kind: new(client.CampaignKindEvent), Name: new("Demo: the first 100"), TotalLimit: new(int64(demoCoupons)),
		Reward:     &client.Reward{Type: client.RewardTypeDISCOUNTRATE, Percent: 10},
		AnnounceAt: new(time.Now().AddDate(0, 0, 1).Format(time.RFC3339)),
	})
	if err != nil {
		return err
	}
	d.printDetail("Campaign %d gives %s.", d.event.ID, rewardText(d.event.Reward, demoCurrency))
	start := time.Now()
	entered, err := countUsers(ctx, func(ctx context.Context, number int) (bool, error) {
		// An entry that was sent again after a 503 may have counted the first time.
		claim, err := d.enter(ctx, d.event, number)
		return claim.Status == client.ClaimStatusENTERED || claim.Status == client.ClaimStatusALREADYENTERED, err
	})
	if err != nil {
		return err
	}
	took := time.Since(start).Round(time.Millisecond)
	again, againErr := d.enter(ctx, d.event, 1)
	early, earlyErr := decode[client.Result](d.result(ctx, demoUser(1)))
	if err := errors.Join(againErr, earlyErr); err != nil {
		return err
	}
	return errors.Join(
		expect(d, "Entered in "+took.String(), entered, demoUsers),
		expect(d, "One enters again", again.Status, client.ClaimStatusALREADYENTERED),
		expect(d, "One asks early who won", early.Status, client.ResultStatusPENDING))
}

func (d *demo) announce(ctx context.Context) error {
	round, err := decode[client.Round](d.api.AnnounceRoundWithResponse(ctx, d.event.ID, 1))
	if err != nil {
		return err
	}
	won, err := countUsers(ctx, func(ctx context.Context, number int) (bool, error) {
		// Another node may take a second to hear of the announcement.
		result, err := poll(ctx, func() (apiResponse, error) { return d.result(ctx, demoUser(number)) },
			func(result client.Result) bool { return result.Status != client.ResultStatusPENDING })
		return result.Status == client.ResultStatusWON, err
	})
	if err != nil {
		return err
	}
	winners, err := d.winners(ctx, d.event.ID, nil)
	if err != nil {
		return err
	}
	err = errors.Join(
		expect(d, "Coupons issued", round.Issued, demoCoupons),
		expect(d, "Users who are told WON", won, demoCoupons),
		expect(d, "Winners listed", len(winners), demoCoupons))
	if err != nil {
		return err
	}
	d.winner = winners[0]
	return expect(d, "The last winner's place in the queue", winners[len(winners)-1].Rank, demoCoupons)
}

const demoOrderAmount = 30_000

func (d *demo) orderID(number int) string { return fmt.Sprintf("demo-%s-%d", d.event.Prefix, number) }

// checkOut redeems a code on one of the winner's orders, and waits for the outcome.
func (d *demo) checkOut(ctx context.Context, code string, number int) (client.Redemption, error) {
	order, err := decode[client.Redemption](d.api.CreateRedemptionWithResponse(ctx, &client.CreateRedemptionParams{IdempotencyKey: rand.Text()}, client.RedemptionInput{
		Codes: []string{code}, UserID: d.winner.UserID, OrderID: d.orderID(number), Amount: new(int64(demoOrderAmount)), Currency: demoCurrency,
	}))
	if err != nil {
		return order, err
	}
	return d.awaitSettled(ctx, order.ID)
}

func (d *demo) awaitSettled(ctx context.Context, id string) (client.Redemption, error) {
	return poll(ctx, func() (apiResponse, error) { return d.api.GetRedemptionWithResponse(ctx, id) }, func(order client.Redemption) bool {
		return order.Status != client.RedemptionStatusPENDING && order.Status != client.RedemptionStatusCANCELLING
	})
}

// outcome is how a checkout ended: the code of its refusal, or else its status.
func outcome(order client.Redemption, err error) (string, error) {
	if refused, ok := errors.AsType[*apiError](err); ok {
		return refused.Code, nil
	}
	if order.FailureCode != "" {
		return order.FailureCode, err
	}
	return string(order.Status), err
}

func (d *demo) expectCoupon(ctx context.Context, code string, want client.CouponStatus) error {
	coupon, err := decode[client.Coupon](d.api.GetCouponWithResponse(ctx, code))
	if err != nil {
		return err
	}
	return expect(d, "The coupon", coupon.Status, want)
}

func (d *demo) redeem(ctx context.Context) (err error) {
	d.printDetail("%s uses %s on an order of %s.", d.winner.UserID, d.winner.CouponCode, moneyText(demoOrderAmount, demoCurrency))
	if d.order, err = d.checkOut(ctx, d.winner.CouponCode, 1); err != nil {
		return err
	}
	defer d.printWorkflow(d.order.WorkflowID)
	return errors.Join(
		expect(d, "The redemption", d.order.Status, client.RedemptionStatusCOMPLETED),
		expect(d, "Left to pay", moneyText(d.order.Total, demoCurrency), moneyText(demoOrderAmount*9/10, demoCurrency)),
		d.expectCoupon(ctx, d.winner.CouponCode, client.CouponStatusUSED))
}

func (d *demo) redeemAgain(ctx context.Context) error {
	ended, err := outcome(d.checkOut(ctx, d.winner.CouponCode, 2))
	if err != nil {
		return err
	}
	return expect(d, "The answer", ended, "coupon_used")
}

func (d *demo) cancel(ctx context.Context) error {
	if err := checkResponse(d.api.CancelRedemptionWithResponse(ctx, d.order.ID, client.CancelInput{Reason: "The demo's refund"})); err != nil {
		return err
	}
	order, err := d.awaitSettled(ctx, d.order.ID)
	if err != nil {
		return err
	}
	// Cancelling a completed redemption starts a new workflow, whose id the API does not return.
	defer d.printWorkflow("cancel-" + order.ID)
	return errors.Join(
		expect(d, "The redemption", order.Status, client.RedemptionStatusCANCELLED),
		d.expectCoupon(ctx, d.winner.CouponCode, client.CouponStatusISSUED))
}

func (d *demo) failDelivery(ctx context.Context) (err error) {
	var calls atomic.Int64
	warehouse := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		http.Error(w, "out of stock", http.StatusUnprocessableEntity)
	}))
	defer warehouse.Close()
	endpoint, err := decode[client.Endpoint](d.api.CreateEndpointWithResponse(ctx, &client.CreateEndpointParams{IdempotencyKey: rand.Text()}, client.EndpointInput{URL: &warehouse.URL}))
	if hasErrorCode(err, "invalid_request") {
		d.printDetail("Left out: the demo's warehouse listens on loopback, and this server calls no private address.")
		d.printDetail("The server says: %s", err)
		return nil
	} else if err != nil {
		return err
	}
	gifts, err := d.create(ctx, client.CampaignInput{
		Kind: new(client.CampaignKindCodes), Name: new("Demo: a free mug"), TotalLimit: new(int64(1)),
		Reward: &client.Reward{Type: client.RewardTypeITEMGIFT, SKU: "MUG", Quantity: 1}, FulfilmentEndpointID: nullIfZero(&endpoint.ID),
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.removeEndpoint(context.WithoutCancel(ctx), gifts)) }()
	d.printDetail("Campaign %d gives a mug, but the warehouse at %s has run out and answers 422.", gifts.ID, warehouse.URL)
	if err := d.redeemGift(ctx, gifts); err != nil {
		return err
	}
	return expect(d, "The warehouse was asked", calls.Load() > 0, true)
}

func (d *demo) redeemGift(ctx context.Context, gifts client.Campaign) error {
	gift, err := decode[client.Coupon](d.api.IssueCouponWithResponse(ctx, gifts.ID, &client.IssueCouponParams{IdempotencyKey: rand.Text()}, client.OwnerInput{UserID: d.winner.UserID}))
	if err != nil {
		return err
	}
	ended, err := outcome(d.checkOut(ctx, gift.Code, 3))
	if err != nil {
		return fmt.Errorf("%w (the worker must be able to reach this machine's loopback)", err)
	}
	if err := expect(d, "The answer", ended, "fulfilment_failed"); err != nil {
		return err
	}
	history, err := d.history(ctx, gift.Code)
	if err != nil {
		return err
	}
	var steps []string
	var order client.Redemption
	for _, record := range history {
		if record.Status == client.HistoryStatusSUCCESS {
			steps, order.ID = append(steps, historyText(record)), record.RedemptionID
		}
	}
	if err := expect(d, "Its history", strings.Join(steps, ", then "), "USE, then CANCEL_USE"); err != nil {
		return err
	}
	if order, err = d.awaitSettled(ctx, order.ID); err != nil {
		return err
	}
	defer d.printWorkflow(order.WorkflowID)
	return d.expectCoupon(ctx, gift.Code, client.CouponStatusISSUED)
}

// removeEndpoint ends the gift campaign and deletes its endpoint, whose port the demo is about to close.
func (d *demo) removeEndpoint(ctx context.Context, gifts client.Campaign) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	change := client.CampaignInput{Status: new(client.CampaignStatusENDED), FulfilmentEndpointID: nullIfZero(new(int64))}
	if err := checkResponse(d.api.UpdateCampaignWithResponse(ctx, gifts.ID, change)); err != nil {
		return err
	}
	return checkResponse(d.api.DeleteEndpointWithResponse(ctx, gifts.FulfilmentEndpointID))
}
