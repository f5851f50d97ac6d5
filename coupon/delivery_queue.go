package coupon

import "time"

const (
	// CallTimeout is how long an endpoint has to answer.
	CallTimeout = 10 * time.Second
	// AttemptTimeout is how long after its start a reward call counts as lost, and is made again.
	AttemptTimeout = CallTimeout + 5*time.Second
	// The wait between two attempts of a reward call doubles from the first of these up to the last.
	FirstRewardRetry = 500 * time.Millisecond
	LastRewardRetry  = time.Minute
)

// QueuedCall is a redemption's place in the queue of the endpoint that gets its NextCall. One workflow serves that
// whole queue. It is zero if there is no call to make, or the redemption's own workflow makes it.
type QueuedCall struct {
	EndpointID int64
	// Since is when the call was queued. The deadline of a delivery counts from then.
	Since    time.Time
	DueAt    time.Time
	Failures int32
}

// IsQueued reports whether the next call waits in an endpoint's queue.
func (r *Redemption) IsQueued() bool { return r.Queued.EndpointID != 0 }

// QueueCall puts the next call, if there is one, in its endpoint's queue.
func (r *Redemption) QueueCall(now time.Time) {
	if call := r.NextCall(); call != (Call{}) && !r.IsQueued() {
		r.Queued = QueuedCall{EndpointID: r.Applied[call.Coupon].EndpointID, Since: now, DueAt: now}
	}
}

// QueueRetry is QueueCall for a call that the redemption's own workflow has been trying, and keeps its deadline.
func (r *Redemption) QueueRetry(since time.Time, failures int32, now time.Time) {
	r.QueueCall(now)
	r.Queued.Since, r.Queued.Failures = since, failures
}

// QueueServer is who makes the calls of one endpoint's queue.
type QueueServer struct {
	EndpointID int64
	// Since is when it began. Until then no worker may have been running, which is not the endpoint's fault.
	Since time.Time
	// Deadline is how long a delivery is retried.
	Deadline time.Duration
}

// BeginQueuedCall returns the call that is due, if there is one, and keeps others from making it meanwhile. A delivery
// that is past its deadline fails instead.
func (r *Redemption) BeginQueuedCall(by QueueServer, now time.Time) Call {
	if r.Queued.EndpointID != by.EndpointID || now.Before(r.Queued.DueAt) {
		return Call{}
	}
	if r.Queued.Failures == 0 && r.Queued.Since.Before(by.Since) {
		r.Queued.Since = by.Since
	}
	call := r.NextCall()
	if call.Action == Deliver && now.Sub(r.Queued.Since) >= by.Deadline {
		r.FailDelivery()
		return Call{}
	}
	r.BeginCall(call)
	r.Queued.DueAt = now.Add(AttemptTimeout)
	return call
}

// EndQueuedCall records how an attempt ended. Unless it was the last, it sets the time of the next.
func (r *Redemption) EndQueuedCall(call Call, failure error, deadline time.Duration, now time.Time) {
	if call.EndsWith(failure) {
		r.EndCall(call, failure)
		return
	}
	if !r.IsQueued() || call != r.NextCall() {
		return
	}
	wait := FirstRewardRetry
	for i := int32(0); i < r.Queued.Failures && wait < LastRewardRetry; i++ {
		wait *= 2
	}
	r.Queued.Failures++
	r.Queued.DueAt = now.Add(min(wait, LastRewardRetry))
	if call.Action == Deliver {
		r.Queued.DueAt = earlierEnd(r.Queued.DueAt, r.Queued.Since.Add(deadline))
	}
}
