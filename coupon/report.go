package coupon

import (
	"slices"
	"time"
)

// maxReportDays is about a hundred years.
const maxReportDays = 36_600

// Activity is what happened in a campaign during some time. Cancels and returns count against OrderAmount and
// Discount when they happen, so that a day that is over never changes.
type Activity struct {
	// At is the start of that time, or any moment within it.
	At                                   time.Time
	Entries, Issued, Redeemed, Cancelled int64
	OrderAmount, Discount                int64
}

func (a *Activity) add(more Activity) {
	a.Entries, a.Issued, a.Redeemed, a.Cancelled = a.Entries+more.Entries, a.Issued+more.Issued, a.Redeemed+more.Redeemed, a.Cancelled+more.Cancelled
	a.OrderAmount, a.Discount = addCapped(a.OrderAmount, more.OrderAmount), addCapped(a.Discount, more.Discount)
}

// MaxSum is where sums of money stop growing. Two of them can be added without overflow.
const MaxSum = 1<<62 - 1

func addCapped(a, b int64) int64 { return min(max(a+b, -MaxSum), MaxSum) }

// Report is a campaign's activity on each of some of its local days.
type Report struct {
	Campaign *Campaign
	// Days are oldest first. Each one's At is its first instant.
	Days []Activity
	// Until is the end of the last day.
	Until time.Time
}

// NewReport lays out the days from one typed date to another. They default to the campaign's first day and today.
func (c *Campaign) NewReport(from, to string, now time.Time) (*Report, error) {
	var problems Problems
	zone := c.Timetable.Zone()
	date := func(field, typed string, otherwise time.Time) time.Time {
		if typed == "" {
			return localDay(otherwise, zone)
		}
		parsed, err := parseDate(typed)
		if err != nil {
			problems.Add(field, err.Error())
		}
		return parsed
	}
	first, last := date("from", from, c.CreatedAt), date("to", to, now)
	if problems == nil {
		problems.Require(from == "" || to == "" || !last.Before(first), "to", "must not be before from")
		problems.Require(last.Before(first.AddDate(0, 0, maxReportDays)), "to", "must be within 100 years of from")
	}
	if problems != nil {
		return nil, problems.Err()
	}
	report := &Report{Campaign: c, Until: startOfDay(last.Add(day), zone)}
	for ; !first.After(last); first = first.Add(day) {
		report.Days = append(report.Days, Activity{At: startOfDay(first, zone)})
	}
	return report, nil
}

// From is the start of the first day.
func (r *Report) From() time.Time {
	if len(r.Days) == 0 {
		return r.Until
	}
	return r.Days[0].At
}

// Add counts each activity for its day, if the report has that day.
func (r *Report) Add(activities ...Activity) {
	for _, activity := range activities {
		next, starts := slices.BinarySearchFunc(r.Days, activity.At, func(day Activity, at time.Time) int { return day.At.Compare(at) })
		if starts {
			next++
		}
		if next > 0 && activity.At.Before(r.Until) {
			r.Days[next-1].add(activity)
		}
	}
}

// DropIdleEnd leaves out the days after the campaign's end on which nothing more happened.
func (r *Report) DropIdleEnd() {
	for last := len(r.Days) - 1; last > 0 && r.Days[last] == (Activity{At: r.Days[last].At}) && !r.Days[last].At.Before(r.Campaign.ValidUntil); last-- {
		r.Days, r.Until = r.Days[:last], r.Days[last].At
	}
}

// Total adds up the days.
func (r *Report) Total() (total Activity) {
	for _, day := range r.Days {
		total.add(day)
	}
	return total
}

// Date returns a day's local date.
func (r *Report) Date(day Activity) string {
	return day.At.In(r.Campaign.Timetable.Zone()).Format(time.DateOnly)
}

// WithinOneDay reports whether all of a round's entries so far were made on the day of its opening.
func (c *Campaign) WithinOneDay(round Round, now time.Time) bool {
	zone := c.Timetable.Zone()
	return localDay(round.OpensAt, zone).Equal(localDay(earlierEnd(round.ClosesAt.Add(-time.Millisecond), now), zone))
}
