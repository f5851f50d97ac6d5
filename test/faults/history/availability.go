package history

import (
	"fmt"
	"time"
)

const (
	// failoverTimeout is three times what Dibs should need after a promotion, which leaves room for a busy machine.
	failoverTimeout = 15 * time.Second
	// readinessDelay is how long /readyz may take to notice that writes fail.
	readinessDelay = 4 * time.Second
)

// Recovery runs from the end of a step's faults until service was back, or the wait for it was given up.
type Recovery struct {
	Span
	// AfterFailover is true if the step was a failover with no other fault.
	AfterFailover bool
	GaveUp        bool
}

// CheckRecoveries returns the violations that are known as soon as a step has ended. They end a run, because
// clients would repeat their requests for minutes.
func (d Damage) CheckRecoveries() (violations []Violation) {
	for _, recovery := range d.Recoveries {
		switch took := (recovery.To - recovery.From).Seconds(); {
		case recovery.GaveUp:
			violations = append(violations, Violation{Rule: ServiceReturns, What: fmt.Sprintf("service was not back %.1fs after the faults ended at %.3fs", took, recovery.From.Seconds())})
		case recovery.AfterFailover && took > failoverTimeout.Seconds():
			violations = append(violations, Violation{Rule: ServiceReturns, What: fmt.Sprintf("service was back only %.1fs after the promotion at %.3fs", took, recovery.From.Seconds())})
		}
	}
	for _, r := range d.Rollbacks {
		if len(r.StillMissing) > 0 {
			violations = append(violations, Violation{Rule: WinnersReturn, What: fmt.Sprintf("%d coupons that were lost at %.3fs were still missing at %.3fs, such as %s",
				len(r.StillMissing), r.To.Seconds(), r.Deadline.Seconds(), r.StillMissing[0])})
		}
	}
	return violations
}

func (c *checker) checkAvailability() {
	c.violations = append(c.violations, c.CheckRecoveries()...)
	for _, span := range c.Unwritable {
		ready := where(c.Calls, func(call *Call) bool {
			return call.Word == "READY" && call.From > span.From+readinessDelay && call.To < span.To
		})
		if ready != nil {
			c.report(ReadyMeansWritable, fmt.Sprintf("a node was READY, although no write could succeed since %.3fs", span.From.Seconds()), ready)
		}
	}
}
