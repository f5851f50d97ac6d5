package redemption_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/redemption"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/internal/webhook"
	"github.com/dibs/dibs/redisstore"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// checkout is a Service whose workflows do no more than USE, so that a test can take the other steps
// in any order. The real workflows are tested in test/redemption.
type checkout struct {
	*testkit.Stores
	*redemption.Service
	steps *redemption.Steps

	mu     sync.Mutex
	counts map[redisstore.LiveCounter]int
}

func newCheckout(t *testing.T) *checkout {
	c := &checkout{Stores: testkit.NewStores(t), counts: map[redisstore.LiveCounter]int{}}
	c.Service = redemption.NewService(c.Env, redemption.NewGuard(c.Env), useOnly{c}, c, redemption.Settings{})
	rewards := webhook.NewRewards(c.DB, webhook.NewSender(true))
	t.Cleanup(rewards.Close)
	c.steps = redemption.NewSteps(c.Service, rewards, time.Hour)
	t.Cleanup(c.Close)
	return c
}

func (c *checkout) Count(counter redisstore.LiveCounter) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[counter]++
}

func (*checkout) MarkChanged(int64) {}

type useOnly struct{ *checkout }

func (u useOnly) Redeem(ctx context.Context, r *coupon.Redemption) error {
	_, err := u.steps.Use(ctx, r.WorkflowID, []string{r.ID})
	return err
}
func (useOnly) Wake(context.Context, *coupon.Redemption) error      { return nil }
func (useOnly) CancelUse(context.Context, *coupon.Redemption) error { return nil }
func (useOnly) RedeemBatch(context.Context, []*coupon.Redemption) error {
	return errNoSurge
}
func (useOnly) Return(context.Context, *coupon.Redemption) error { return errNoSurge }

func (useOnly) CancelBatch(context.Context, []*coupon.Redemption) error { return errNoSurge }
func (useOnly) SendRewards(context.Context, int64) error                { return errNoSurge }
func (useOnly) ExpireHolds(context.Context) error                       { return errNoSurge }

var errNoSurge = errors.New("no surge is expected")

func order(orderID, code string) coupon.OrderInput {
	return coupon.OrderInput{Codes: []string{code}, UserID: "shopper", OrderID: orderID, Amount: new(int64(10_000)), Currency: "KRW"}
}

func (c *checkout) issue(t *testing.T, input coupon.CampaignInput) *coupon.Coupon {
	issued, _, err := c.DB.IssueCoupon(t.Context(), db.IdempotencyKey{}, c.Campaign(t, input).ID, "shopper")
	require.NoError(t, err)
	return issued
}

// redeem returns the redemption once USE has run, however slow that is.
func (c *checkout) redeem(t *testing.T, in coupon.OrderInput) (stored *coupon.Redemption) {
	outcome, err := c.Redeem(t.Context(), "", in)
	require.NoError(t, err)
	testkit.Await(t, "USE has run", func() bool {
		stored, err = c.Get(t.Context(), outcome.ID)
		return err == nil && !stored.AwaitsUse()
	})
	return stored
}

func (c *checkout) requireStatus(t *testing.T, want coupon.Status, code string) {
	t.Helper()
	stored, err := c.DB.Coupon(t.Context(), code)
	require.NoError(t, err)
	require.Equal(t, want, stored.StatusAt(time.Now()))
}

func TestACouponIsSpentAndCountedOnceHoweverOftenItIsAskedFor(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	issued := c.issue(t, testkit.CampaignInput(coupon.Codes, 1))
	first := c.redeem(t, order("1", issued.Code))
	require.Equal(t, coupon.Completed, first.Status)
	require.EqualValues(t, 1000, first.Applied.Discount())

	repeat, err := c.Redeem(t.Context(), "", order("1", issued.Code))
	require.NoError(t, err)
	require.True(t, repeat.Repeat)
	require.Equal(t, first.ID, repeat.ID)
	_, err = c.steps.Use(t.Context(), "a second run", []string{first.ID})
	require.NoError(t, err)
	_, _, err = c.Preview(t.Context(), order("2", issued.Code))
	require.Equal(t, coupon.CouponUsed, coupon.ReasonOf(err))

	c.Tasks.Close()
	require.Equal(t, map[redisstore.LiveCounter]int{{CampaignID: issued.Campaign.ID, Step: redisstore.UseStep}: 1}, c.counts)
}

func TestAnExpiredHoldCannotBeConfirmedAndGivesItsCouponBack(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	issued := c.issue(t, testkit.CampaignInput(coupon.Codes, 1))
	in := order("1", issued.Code)
	in.HoldSeconds = new(int64(1))
	id := c.redeem(t, in).ID
	c.requireStatus(t, coupon.OnHold, issued.Code)

	testkit.Await(t, "the hold has expired by Postgres's clock", func() bool {
		checked, err := c.steps.Check(t.Context(), id)
		return err == nil && checked.HoldOver(checked.At)
	})
	_, err := c.Confirm(t.Context(), id)
	require.Equal(t, coupon.RedemptionCancelled, coupon.ReasonOf(err))
	for range 2 {
		cancelled, err := c.steps.CancelUse(t.Context(), id)
		require.NoError(t, err)
		require.Equal(t, coupon.Cancelled, cancelled.Status)
		c.requireStatus(t, coupon.Issued, issued.Code)
	}
}

func TestANodeWithAFastClockDoesNotTimeARedemptionOut(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	pending := &coupon.Redemption{ID: coupon.NewRedemptionID(), Order: coupon.Order{UserID: "shopper", OrderID: "1", Currency: "KRW"}, Price: coupon.Price{Applied: coupon.AppliedCoupons{{Code: "CODE"}}}}
	require.NoError(t, c.DB.InsertRedemptions(t.Context(), []*coupon.Redemption{pending}))
	c.Clock.Advance(10 * coupon.UseTimeout)
	stored, err := c.Get(t.Context(), pending.ID)
	require.NoError(t, err)
	require.Equal(t, coupon.Pending, stored.Status)
}

func TestACouponComesBackOnlyAfterItsRewardIsRevoked(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	var status atomic.Int64
	status.Store(http.StatusInternalServerError)
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	defer shop.Close()
	endpoint, err := webhook.NewEndpoints(c.DB, webhook.NewSender(true)).Create(t.Context(), "", coupon.EndpointInput{URL: &shop.URL})
	require.NoError(t, err)
	input := testkit.CampaignInput(coupon.Codes, 1)
	input.EndpointID = &endpoint.Resource.ID
	issued := c.issue(t, input)
	in := order("1", issued.Code)
	in.HoldSeconds = new(int64(3600))
	id := c.redeem(t, in).ID
	_, err = c.Confirm(t.Context(), id)
	require.NoError(t, err)

	// The endpoint may have acted on a call that it answered with 500.
	_, err = c.steps.DeliverReward(t.Context(), redemption.Attempt{RedemptionID: id})
	require.ErrorContains(t, err, "answered 500")
	_, err = c.DB.ChangeRedemption(t.Context(), id, func(r *coupon.Redemption, _ time.Time) { _ = r.Cancel(coupon.Cancellation{}) })
	require.NoError(t, err)
	_, err = c.steps.CancelUse(t.Context(), id)
	require.NoError(t, err)
	c.requireStatus(t, coupon.Used, issued.Code)

	status.Store(http.StatusOK)
	_, err = c.steps.RevokeReward(t.Context(), redemption.Attempt{RedemptionID: id})
	require.NoError(t, err)
	_, err = c.steps.CancelUse(t.Context(), id)
	require.NoError(t, err)
	c.requireStatus(t, coupon.Issued, issued.Code)
}

func TestOrdersGoOnWhileRedisIsDown(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	issued := c.issue(t, testkit.CampaignInput(coupon.Codes, 1))
	require.NoError(t, c.RedisServer.Kill())
	require.Equal(t, coupon.Completed, c.redeem(t, order("1", issued.Code)).Status)
	_, err := c.Redeem(t.Context(), "", order("2", issued.Code))
	require.Equal(t, coupon.CouponUsed, coupon.ReasonOf(err))
}
