package coupon

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var errNoAnswer = errors.New("no answer")

// queue takes a redemption with rewards at endpoints 1 and 2 through their queues, with a deadline of ten seconds.
type queue struct {
	*Redemption
	began, servedSince, now time.Time
}

const queueDeadline = 10 * time.Second

func newQueue() *queue {
	began := time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	q := &queue{began: began, now: began, Redemption: &Redemption{
		Status: Pending, Spent: true, Delivery: DeliveryPending, Order: Order{Codes: []string{"A", "B"}},
		Price: Price{Applied: AppliedCoupons{{Code: "A", EndpointID: 1}, {Code: "B", EndpointID: 2}}},
	}}
	q.step((*Redemption).QueueCall)
	return q
}

func (q *queue) step(step Step) { q.Redemption = q.After(step, q.now) }

func (q *queue) begin(endpointID int64) (call Call) {
	q.step(func(r *Redemption, now time.Time) {
		call = r.BeginQueuedCall(QueueServer{endpointID, q.servedSince, queueDeadline}, now)
	})
	return call
}

func (q *queue) end(call Call, failure error) {
	q.step(func(r *Redemption, now time.Time) { r.EndQueuedCall(call, failure, queueDeadline, now) })
}

// attempt waits until the next call is due, and makes it.
func (q *queue) attempt(failure error) Call {
	q.now = q.Queued.DueAt
	call := q.begin(q.Queued.EndpointID)
	if call != (Call{}) {
		q.end(call, failure)
	}
	return call
}

func TestAQueuedDeliveryIsRetriedUntilItsDeadlineAndThenRevoked(t *testing.T) {
	q := newQueue()
	require.Equal(t, Call{Deliver, 0}, q.attempt(nil))
	var tried []time.Duration
	for q.attempt(errNoAnswer) == (Call{Deliver, 1}) {
		tried = append(tried, q.now.Sub(q.began)/time.Millisecond)
	}
	require.Equal(t, []time.Duration{0, 500, 1500, 3500, 7500}, tried)
	require.Equal(t, queueDeadline, q.now.Sub(q.began))
	require.Equal(t, DeliveryFailed, q.Delivery)

	for range 100 {
		require.Equal(t, Call{Revoke, 1}, q.attempt(ErrCallRefused), "a revoke has no deadline, and takes no refusal")
	}
	require.Equal(t, LastRewardRetry, q.Queued.DueAt.Sub(q.now))
	require.Equal(t, []Call{{Revoke, 1}, {Revoke, 0}}, []Call{q.attempt(nil), q.attempt(nil)})
	require.True(t, q.NeedsWorkflow() && q.Compensating())
}

func TestAQueuedCallIsMadeOnceAtATime(t *testing.T) {
	q := newQueue()
	require.Zero(t, q.begin(2), "it is another endpoint's")
	require.Equal(t, Call{Deliver, 0}, q.begin(1))
	require.Zero(t, q.begin(1))
	require.Equal(t, AttemptTimeout, q.Queued.DueAt.Sub(q.now))
}

func TestACancelQueuesTheRevokeAtOnceAndALateAnswerLeavesItAlone(t *testing.T) {
	for _, answer := range []error{nil, errNoAnswer, ErrCallRefused} {
		q := newQueue()
		call := q.begin(1)
		q.step(func(r *Redemption, _ time.Time) { require.Nil(t, r.Cancel(Cancellation{})) })
		q.end(call, answer)
		require.Equal(t, QueuedCall{EndpointID: 1, Since: q.now, DueAt: q.now}, q.Queued)
		require.Equal(t, Call{Revoke, 0}, q.NextCall())
	}
}

func TestTimeWithoutAWorkerDoesNotCountAgainstADelivery(t *testing.T) {
	q := newQueue()
	q.now = q.now.Add(time.Hour)
	q.servedSince = q.now
	q.end(q.begin(1), errNoAnswer)
	require.Equal(t, Call{Deliver, 0}, q.attempt(nil))
}

func TestARetryKeepsItsDeadlineInTheQueue(t *testing.T) {
	q := newQueue()
	q.Queued, q.now = QueuedCall{}, q.now.Add(queueDeadline)
	q.servedSince = q.now
	q.step(func(r *Redemption, now time.Time) { r.QueueRetry(q.began, 4, now) })
	require.Zero(t, q.begin(1))
	require.Equal(t, DeliveryFailed, q.Delivery)
}
