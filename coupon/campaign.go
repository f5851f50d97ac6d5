package coupon

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"
)

// Unlimited is the limit of a campaign that has none.
const Unlimited = -1

// CampaignStatus is set by an operator. Only an active campaign takes claims and orders.
type CampaignStatus string

// The statuses of a campaign.
const (
	Active CampaignStatus = "ACTIVE"
	Paused CampaignStatus = "PAUSED"
	Ended  CampaignStatus = "ENDED"
)

// Campaign is an offer and its rules. Caches share one value between requests, so it is never
// changed in place. Its JSON form is what Redis caches.
type Campaign struct {
	ID int64 `json:"ID"`
	// Version grows with every change of the campaign or of its rounds' times, limits and stages.
	Version int64 `json:"Version"`
	// Edits counts how often operators have saved the campaign, including its creation.
	Edits       int64  `json:"-"`
	Kind        Kind   `json:"Kind"`
	Name        string `json:"Name"`
	Description string `json:"Description"`
	Prefix      string `json:"Prefix"`
	Code        string `json:"Code"`

	Reward         Reward    `json:"Reward"`
	Currency       string    `json:"Currency"`
	MinOrderAmount int64     `json:"MinOrderAmount"`
	Stackable      bool      `json:"Stackable"`
	EndpointID     int64     `json:"EndpointID"`
	AppliesTo      AppliesTo `json:"AppliesTo,omitzero"`
	// Budget is the most discount that the campaign gives in all, or 0 for no limit.
	Budget int64 `json:"Budget,omitempty"`
	// BudgetUsed is the discount that stands, holds included. It is read only for a campaign with a budget, and never cached.
	BudgetUsed int64 `json:"-"`

	// Limit applies to each round of a repeating campaign, and to the whole of any other.
	Limit int64 `json:"Limit"`
	// PerUserLimit is how often a user may use a shared code, or win in all rounds together. There, 0 is no cap.
	PerUserLimit int64    `json:"PerUserLimit"`
	Segments     Segments `json:"Segments,omitempty"`

	// DrawSeconds is for how long after a round's opening its entrants are ranked by lot.
	DrawSeconds int64 `json:"DrawSeconds,omitempty"`
	// Waitlist is how many runners-up each round keeps.
	Waitlist int64 `json:"Waitlist,omitempty"`
	Tiers    Tiers `json:"Tiers,omitempty"`

	ValidFrom  time.Time `json:"ValidFrom"`
	ValidUntil time.Time `json:"ValidUntil"`
	// ValidDays is how many days a coupon lasts after its owner gets it, or 0 for no such limit.
	ValidDays int32     `json:"ValidDays,omitempty"`
	Timetable Timetable `json:"Timetable"`
	Rounds    []Round   `json:"Rounds"`

	UniquePhone  bool           `json:"UniquePhone"`
	PhoneRegion  string         `json:"PhoneRegion"`
	Status       CampaignStatus `json:"Status"`
	ClaimsPaused bool           `json:"ClaimsPaused"`
	CreatedAt    time.Time      `json:"CreatedAt"`
	UpdatedAt    time.Time      `json:"UpdatedAt"`
}

// ClaimsBlocked returns the refusal that every new claim gets while the campaign is paused or ended, or "".
func (c *Campaign) ClaimsBlocked() Reason {
	switch {
	case c.Status == Ended:
		return CampaignEnded
	case c.Status == Paused || c.ClaimsPaused:
		return CampaignPaused
	default:
		return ""
	}
}

func (c *Campaign) affords(discount int64) bool {
	return c.Budget == 0 || discount <= c.Budget-c.BudgetUsed
}

// Over reports whether the campaign has been ended or has expired. Its shared code is then free for another.
func (c *Campaign) Over(now time.Time) bool { return c.Status == Ended || !now.Before(c.ValidUntil) }

// Round finds a round by its number.
func (c *Campaign) Round(number int32) (Round, error) {
	if number < 1 || int(number) > len(c.Rounds) {
		return Round{}, Missing("round")
	}
	return c.Rounds[number-1], nil
}

// ShownTimes returns the times that the API shows for the campaign: those of its single round or, if it repeats,
// those of the timetable.
func (c *Campaign) ShownTimes() Round {
	if len(c.Rounds) == 0 {
		return Round{}
	}
	table := c.Timetable
	if !table.Repeats() {
		return c.Rounds[0]
	}
	shown := Round{OpensAt: table.OpensAt, ClosesAt: table.ClosesAt, AnnounceAt: table.AnnounceAt}
	if shown.ClosesAt.IsZero() {
		var nextOpensAt time.Time
		zone := table.Zone()
		if table.HasPattern() {
			nextOpensAt = cmp.Or(new(Problems).openings(table, table.OpensAt.Add(time.Millisecond), 1)...)
		} else if date := localDay(table.OpensAt, zone); date.Before(table.lastDay(date)) {
			nextOpensAt = new(Problems).sameTimeLater("opensAt", table.OpensAt, day, zone)
		}
		shown.ClosesAt = c.latestClosing(shown, nextOpensAt)
	}
	return shown
}

// ETag changes with every edit by an operator.
func (c *Campaign) ETag() string { return `"` + decimal(c.Edits) + `"` }

// Matches reports whether an If-Match header lets an edit through. A proxy may have marked the tag as weak.
func (c *Campaign) Matches(ifMatch string) bool {
	return ifMatch == "" || slices.ContainsFunc(strings.Split(ifMatch, ","), func(tag string) bool {
		tag = strings.TrimPrefix(strings.TrimSpace(tag), "W/")
		return tag == "*" || strings.Trim(tag, `"`) == decimal(c.Edits)
	})
}

// RoundID returns the id of one of the campaign's rounds.
func (c *Campaign) RoundID(round Round) RoundID { return RoundID{Campaign: c.ID, Number: round.Number} }

// OpenedRounds returns the rounds that have opened, including those that have closed since.
func (c *Campaign) OpenedRounds(now time.Time) []Round {
	return c.Rounds[:sort.Search(len(c.Rounds), func(i int) bool { return !c.Rounds[i].Opened(now) })]
}

// OlderAndRecentRounds splits the opened rounds at the first whose entrants Redis has.
func (c *Campaign) OlderAndRecentRounds(now time.Time) (older, recent []Round) {
	opened := c.OpenedRounds(now)
	for i := range opened {
		if !opened[i].Archived || now.Before(opened[i].RecentUntil()) {
			return opened[:i], opened[i:]
		}
	}
	return opened, nil
}

// CurrentRound returns the round that is open, else the next, else the last.
func (c *Campaign) CurrentRound(now time.Time) Round {
	opened := len(c.OpenedRounds(now))
	if opened == len(c.Rounds) || opened > 0 && !c.Rounds[opened-1].Closed(now) {
		return c.Rounds[opened-1]
	}
	return c.Rounds[opened]
}

// ClaimRound returns the round that a claim is meant for. Between two rounds that is the nearer one, so that a
// late retry still gets its first answer, and yesterday's entrant who comes a second early is not told that they
// have already entered.
func (c *Campaign) ClaimRound(now time.Time) Round {
	current := c.CurrentRound(now)
	if current.Number > 1 && !current.Opened(now) {
		if previous := c.Rounds[current.Number-2]; now.Sub(previous.ClosesAt) < current.OpensAt.Sub(now) {
			return previous
		}
	}
	return current
}

// ResultRound returns the round asked for or, for 0, the latest whose results are due, else the first.
func (c *Campaign) ResultRound(number int32, now time.Time) (Round, error) {
	if number != 0 {
		return c.Round(number)
	}
	opened := c.OpenedRounds(now)
	for i := len(opened) - 1; i > 0; i-- {
		if opened[i].ResultsDue(now) {
			return opened[i], nil
		}
	}
	return c.Round(1)
}

// Catalog is the public list of events, oldest first. Its JSON form is what Redis caches.
type Catalog struct {
	Version int64     `json:"Version"`
	Events  []Listing `json:"Events"`
}

// Listing is one event of the catalog. It is listed until ValidUntil.
type Listing struct {
	ID int64 `json:"ID"`
	// From is set for a paused event, which is not listed before its first round opens.
	From       time.Time `json:"From,omitzero"`
	ValidUntil time.Time `json:"ValidUntil"`
}

// Listed reports whether the event is on the public list.
func (l Listing) Listed(now time.Time) bool { return !now.Before(l.From) && now.Before(l.ValidUntil) }
