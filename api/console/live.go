package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/ops"
	"github.com/dibs/dibs/redisstore"
)

// chartHeight is the height of a chart's viewBox. Its width is one unit for each second.
const chartHeight = 100

// chart plots the last two minutes of claims or of redemptions.
type chart struct {
	title, passedName string
	seconds           []redisstore.Second
}

func (c chart) latest() redisstore.Second { return c.seconds[len(c.seconds)-1] }

func (c chart) peak() (peak int64) {
	for _, second := range c.seconds {
		peak = max(peak, second.Passed, second.Refused)
	}
	return peak
}

func (c chart) axisMax() int64 { return roundAbove(c.peak()) }

// roundAbove returns a round number above a chart's peak, whose half is round too.
func roundAbove(peak int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, step := range []int64{2, 4, 6, 8, 10} {
			if step*power > peak {
				return step * power
			}
		}
	}
}

func (c chart) viewBox() string { return fmt.Sprintf("0 0 %d %d", len(c.seconds)-1, chartHeight) }

// line returns an SVG path, or "" if every count is zero.
func (c chart) line(count func(redisstore.Second) int64) string {
	if !slices.ContainsFunc(c.seconds, func(second redisstore.Second) bool { return count(second) > 0 }) {
		return ""
	}
	var path strings.Builder
	axisMax := float64(c.axisMax())
	for i, second := range c.seconds {
		fmt.Fprintf(&path, "L%d %.1f", i, chartHeight*(1-float64(count(second))/axisMax))
	}
	return "M" + path.String()[1:]
}

func passed(second redisstore.Second) int64  { return second.Passed }
func refused(second redisstore.Second) int64 { return second.Refused }

type refusalCount struct {
	redisstore.LiveCounter
	count int64
}

// refusalCounts sorts the most frequent first.
func refusalCounts(s *ops.Sample) (refusals []refusalCount) {
	for counter, count := range s.Refusals {
		refusals = append(refusals, refusalCount{counter, count})
	}
	slices.SortFunc(refusals, func(a, b refusalCount) int {
		return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.Refusal, b.Refusal), cmp.Compare(a.Step, b.Step))
	})
	return refusals
}

// sellOutEstimate returns the time until the stock runs out, and a note that explains it.
func sellOutEstimate(s *ops.Sample, stock coupon.Stock) (figure, note string) {
	pace, lasts := s.Pace(), s.Campaign.ValidUntil.Sub(s.TakenAt)
	if s.Round != nil {
		lasts = s.Round.ClosesAt.Sub(s.TakenAt)
	}
	switch {
	case stock.Limit == coupon.Unlimited:
		return "Never", "There is no limit"
	case stock.Left() == 0:
		return "Sold out", "Nothing is left"
	case s.Round != nil && !s.Round.Opened(s.TakenAt):
		return "–", "Opens in " + durationText(s.Round.OpensAt.Sub(s.TakenAt))
	case lasts <= 0:
		return "–", "Closed with stock left"
	case pace == 0:
		return "–", "None is being taken"
	case float64(stock.Left())/pace > lasts.Seconds():
		return "–", "At this pace, not before it closes"
	default:
		return durationText(time.Duration(float64(stock.Left()) / pace * float64(time.Second))), "At the current pace"
	}
}
