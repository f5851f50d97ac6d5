package coupon

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// Weekdays has a bit for each time.Weekday on which rounds open. It is stored, and 0 stands for every day.
type Weekdays uint8

// WeekdayNames are the API's names of the days, from Monday.
var WeekdayNames = []string{"MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"}

func weekdayAt(index int) time.Weekday { return time.Weekday((index + 1) % len(WeekdayNames)) }

func (w Weekdays) includes(day time.Weekday) bool { return w == 0 || w&(1<<day) != 0 }

// Names lists the days, or none for 0.
func (w Weekdays) Names() (names []string) {
	for i, name := range WeekdayNames {
		if w != 0 && w.includes(weekdayAt(i)) {
			names = append(names, name)
		}
	}
	return names
}

func (p *Problems) weekdays(sent []string) (days Weekdays) {
	for _, typed := range sent {
		typed, known := strings.TrimSpace(typed), false
		for i, name := range WeekdayNames {
			if strings.EqualFold(typed, name) || strings.EqualFold(typed, weekdayAt(i).String()) {
				days, known = days|1<<weekdayAt(i), true
			}
		}
		p.Require(known, "repeatOn", "must have only "+ListOf(WeekdayNames, "or"))
	}
	return days
}

// TimesOfDay are local times such as "10:00,14:30", in order. It is stored, and is a string so that a Timetable can be compared.
type TimesOfDay string

// List returns each of the times.
func (t TimesOfDay) List() []string {
	if t == "" {
		return nil
	}
	return strings.Split(string(t), ",")
}

func parseTimeOfDay(text string) (sinceMidnight time.Duration, ok bool) {
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if clock, err := time.Parse(layout, text); err == nil {
			return clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)).Truncate(time.Second), true
		}
	}
	return 0, false
}

func (p *Problems) timesOfDay(sent []string) TimesOfDay {
	p.Require(len(sent) <= MaxRounds, "repeatAt", tooManyRounds)
	var times []string
	for _, typed := range sent {
		sinceMidnight, ok := parseTimeOfDay(strings.TrimSpace(norm.NFKC.String(typed)))
		p.Require(ok, "repeatAt", "must have times of day on the 24-hour clock, such as 10:00 or 14:30")
		times = append(times, strings.TrimSuffix(time.Time{}.Add(sinceMidnight).Format(time.TimeOnly), ":00"))
	}
	slices.Sort(times)
	return TimesOfDay(strings.Join(slices.Compact(times), ","))
}

// HasPattern reports whether rounds open only on some weekdays, or at given times of day.
func (t Timetable) HasPattern() bool { return t.RepeatOn != 0 || t.RepeatAt != "" }

// openings lists up to atMost of the times at which rounds open, from an instant until the last day.
func (p *Problems) openings(table Timetable, from time.Time, atMost int) (openings []time.Time) {
	zone, field := table.Zone(), "repeatAt"
	var times []time.Duration
	for _, text := range table.RepeatAt.List() {
		sinceMidnight, _ := parseTimeOfDay(text)
		times = append(times, sinceMidnight)
	}
	if times == nil {
		times, field = []time.Duration{wallClock(table.OpensAt, zone).Sub(localDay(table.OpensAt, zone))}, "opensAt"
	}
	for date := localDay(from, zone); !date.After(table.lastDay(date)); date = date.Add(day) {
		for _, sinceMidnight := range times {
			wall := date.Add(sinceMidnight)
			if !table.RepeatOn.includes(date.Weekday()) || wall.Before(wallClock(from, zone)) {
				continue
			}
			opening, err := onlyInstant(wall, zone)
			if err != nil {
				p.Add(field, fmt.Sprintf("has %s, which %s on %s", wall.Format("15:04"), err, date.Format(time.DateOnly)))
				return nil
			}
			if openings = append(openings, opening); len(openings) == atMost {
				return openings
			}
		}
	}
	return openings
}
