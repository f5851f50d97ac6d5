package coupon

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var nextStatuses = map[RedemptionStatus][]RedemptionStatus{
	Pending:    {Held, Completed, Cancelling, Cancelled, Failed},
	Held:       {Completed, Cancelling, Cancelled},
	Completed:  {Cancelling, Cancelled},
	Cancelling: {Cancelled},
}

// simulation is one redemption, and what its endpoints and its history know of it.
type simulation struct {
	*Redemption
	snapshot *CheckoutSnapshot
	forced   bool
	// handedOut is true for each line whose reward the endpoint may have handed out.
	handedOut []bool
	successes []Action
}

func drawSimulation(t *rapid.T) *simulation {
	var campaigns []*Campaign
	for _, endpoint := range rapid.SliceOfN(rapid.Int64Range(0, 2), 1, 3).Draw(t, "endpoints") {
		// The larger amount leaves nothing for the coupons after it, which are then skipped.
		reward := rapid.SampledFrom([]Reward{{Type: ItemGift}, {Type: DiscountAmount, Amount: 100}, {Type: DiscountAmount, Amount: 1000}}).Draw(t, "reward")
		campaigns = append(campaigns, &Campaign{Currency: "KRW", Stackable: true, ValidUntil: newYear.Add(day), EndpointID: endpoint, Reward: reward})
	}
	snapshot, order := snapshotOf(1000, campaigns...)
	order.HoldSeconds = rapid.SampledFrom([]int64{0, 90}).Draw(t, "hold")
	price, _ := snapshot.Quote(order)
	redemption := &Redemption{Order: order, Price: price, Status: Pending, CreatedAt: snapshot.Now}
	return &simulation{Redemption: redemption, snapshot: snapshot, handedOut: make([]bool, len(price.Applied))}
}

func (s *simulation) step(t *rapid.T) {
	line := rapid.IntRange(0, len(s.Applied)-1).Draw(t, "line")
	switch rapid.SampledFrom([]string{"use", "call", "confirm", "revoke", "release", "cancel", "wait", "give up", "pause"}).Draw(t, "step") {
	case "use":
		s.Use(s.snapshot)
	case "call":
		s.call(line, rapid.SampledFrom([]string{"yes", "no", "silence"}).Draw(t, "answer"))
	case "confirm":
		refusal := s.Confirm(s.snapshot.Now)
		require.Equal(t, s.Status == Completed, refusal == nil)
	case "revoke":
		s.revoke(line)
	case "release":
		s.CancelUse()
	case "cancel":
		request := Cancellation{OnlyIfHeld: rapid.Bool().Draw(t, "onlyIfHeld"), Force: rapid.Bool().Draw(t, "force")}
		paid := s.Status == Completed
		refused := s.Cancel(request) != nil
		require.Equal(t, paid && request.OnlyIfHeld, refused)
		require.Equal(t, refused, s.Status.Live())
		s.forced = s.forced || request.Force && !refused
	case "wait":
		s.snapshot.Now = s.snapshot.Now.Add(time.Minute)
		s.TimeOut(s.snapshot.Now)
		s.ExpireHold(s.snapshot.Now)
	case "give up":
		s.FailDelivery()
	case "pause":
		s.snapshot.Coupons[s.Applied[line].Code].Campaign.Status = Paused
	}
}

func (s *simulation) call(line int, answer string) {
	if !slices.Contains(s.ToDeliver(), line) {
		return
	}
	s.BeginCall(Call{Deliver, line})
	s.handedOut[line] = s.handedOut[line] || answer != "no"
	switch answer {
	case "yes":
		s.RewardDelivered(line)
	case "no":
		s.RewardRefused(line)
	}
}

func (s *simulation) revoke(line int) {
	if slices.Contains(s.ToRevoke(), line) {
		s.handedOut[line] = false
	}
	s.RewardRevoked(line)
}

// settle does what a workflow does while its endpoints answer and nobody confirms.
func (s *simulation) settle() {
	s.Use(s.snapshot)
	s.ExpireHold(s.snapshot.Now.Add(MaxHold))
	for line := range s.Applied {
		s.call(line, "yes")
		s.revoke(line)
	}
	s.CancelUse()
}

func (s *simulation) requireConsistentSince(t *rapid.T, before *Redemption) {
	if s.Status != before.Status {
		require.Contains(t, nextStatuses[before.Status], s.Status)
	}
	if s.Status != Pending {
		require.Equal(t, s.Status != Cancelled && s.Status != Failed, s.Spent)
	}
	require.Equal(t, s.Status == Failed, s.FailureCode != "")
	if slices.Contains(s.handedOut, true) {
		require.True(t, s.Spent || s.forced, "coupons given back while a reward may stand")
		require.NotEqual(t, DeliveryRevoked, s.Delivery)
	}
	if s.Status == Held {
		require.Empty(t, s.ToDeliver(), "a reward before the confirm")
	}
	require.Equal(t, s.Order.Codes, s.Codes())
	if usages := slices.DeleteFunc(s.UsagesSince(before), func(u Usage) bool { return u.FailReason != "" }); len(usages) > 0 {
		require.Len(t, usages, len(s.Applied))
		s.successes = append(s.successes, usages[0].Action)
	}
	require.LessOrEqual(t, len(s.successes), 2, "spent or given back twice")
	require.Equal(t, s.Spent, slices.Equal(s.successes, []Action{Use}))
}

func TestAnyStepsInAnyOrderKeepARedemptionConsistent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSimulation(t)
		for range rapid.IntRange(5, 40).Draw(t, "steps") {
			before := s.Clone()
			s.step(t)
			s.requireConsistentSince(t, before)
		}
		s.settle()
		require.False(t, s.Unfinished())
		if s.Status != Completed {
			require.False(t, s.Spent)
			require.NotContains(t, s.handedOut, true)
		}
	})
}

func TestAHoldEndsAtItsExpiry(t *testing.T) {
	held := &Redemption{Status: Held, Spent: true, HoldExpiresAt: newYear}
	assert.Nil(t, held.Clone().Confirm(newYear.Add(-1)))
	assert.Equal(t, RedemptionCancelled, reasonOf(held.Confirm(newYear)))
	assert.Equal(t, HoldExpired, held.CancelReason)
}

func TestAFailedDeliveryGivesTheCouponsBackUnlessTheOrderIsPaid(t *testing.T) {
	for from, want := range map[RedemptionStatus]RedemptionStatus{Pending: Failed, Completed: Completed} {
		r := &Redemption{Status: from, Spent: true, Delivery: DeliveryPending, Price: Price{Applied: AppliedCoupons{{EndpointID: 1}}}}
		r.BeginCall(Call{Deliver, 0})
		r.RewardRefused(0)
		r.CancelUse()
		assert.Equal(t, want, r.Status)
		assert.Equal(t, want == Completed, r.Spent)
		assert.Equal(t, DeliveryFailed, r.Delivery)
	}
}
