package webhook

import (
	"context"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/batch"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/usecase"
)

// Rewards makes the calls that deliver and revoke rewards, and keeps a log of them.
type Rewards struct {
	store    *db.Store
	sender   *Sender
	attempts *batch.Group[struct{}, coupon.LoggedCall, struct{}]
}

// NewRewards returns a Rewards, which the caller must Close.
func NewRewards(store *db.Store, sender *Sender) *Rewards {
	r := &Rewards{store: store, sender: sender}
	r.attempts = batch.New(batch.Limits{Name: "reward_log", Size: 1000, Waiting: 16}, r.record)
	return r
}

// Close writes what is left of the log.
func (r *Rewards) Close() { r.attempts.Drain() }

// SendReward makes one attempt, and returns nil for a 2xx. It does not wait for the log, on which no delivery depends.
func (r *Rewards) SendReward(ctx context.Context, to coupon.Endpoint, call coupon.RewardCall, now time.Time) error {
	result, failure := r.sender.sendReward(ctx, to, call, now)
	_, err := r.attempts.Add(struct{}{}, coupon.LoggedCall{ID: call.ID, Type: call.Type, EndpointID: to.ID, RedemptionID: call.Data.RedemptionID, Last: result})
	background.Warn("log a reward call", err)
	return failure
}

func (r *Rewards) record(_ struct{}, attempts []coupon.LoggedCall) ([]struct{}, error) {
	ctx, cancel := context.WithTimeout(context.Background(), usecase.StoreTimeout)
	defer cancel()
	background.Warn("log reward calls", r.store.RecordRewardCalls(ctx, attempts))
	return make([]struct{}, len(attempts)), nil
}

// Log lists an endpoint's reward calls, newest first.
func (r *Rewards) Log(ctx context.Context, endpointID int64, request paging.Request) (none paging.Page[coupon.LoggedCall], err error) {
	if _, err := r.store.Endpoint(ctx, endpointID); err != nil {
		return none, err
	}
	return r.store.RewardCalls(ctx, endpointID, request)
}
