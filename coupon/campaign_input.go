package coupon

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nyaruka/phonenumbers"
)

const maxDescriptionChars = 2000

// CampaignInput is what an operator sent to make or change a campaign. A nil field was not sent.
// ClosesAt, RepeatDailyUntil, ValidDays, EndpointID, AppliesTo and the lists are cleared by their zero value.
// Its JSON form is hashed for idempotency, so a new field needs omitempty and the order must not change.
type CampaignInput struct {
	Kind             *Kind           `json:"Kind,omitempty"`
	Name             *string         `json:"Name,omitempty"`
	Description      *string         `json:"Description,omitempty"`
	Prefix           *string         `json:"Prefix,omitempty"`
	Code             *string         `json:"Code,omitempty"`
	Reward           *Reward         `json:"Reward,omitempty"`
	Currency         *string         `json:"Currency,omitempty"`
	MinOrderAmount   *int64          `json:"MinOrderAmount,omitempty"`
	Stackable        *bool           `json:"Stackable,omitempty"`
	EndpointID       *int64          `json:"EndpointID,omitempty"`
	TotalLimit       *int64          `json:"TotalLimit,omitempty"`
	RoundLimit       *int64          `json:"RoundLimit,omitempty"`
	PerUserLimit     *int64          `json:"PerUserLimit,omitempty"`
	TimeZone         *string         `json:"TimeZone,omitempty"`
	ValidFrom        *string         `json:"ValidFrom,omitempty"`
	ValidUntil       *string         `json:"ValidUntil,omitempty"`
	ValidDays        *int32          `json:"ValidDays,omitempty"`
	OpensAt          *string         `json:"OpensAt,omitempty"`
	ClosesAt         *string         `json:"ClosesAt,omitempty"`
	AnnounceAt       *string         `json:"AnnounceAt,omitempty"`
	RepeatDailyUntil *string         `json:"RepeatDailyUntil,omitempty"`
	UniquePhone      *bool           `json:"UniquePhone,omitempty"`
	PhoneRegion      *string         `json:"PhoneRegion,omitempty"`
	Status           *CampaignStatus `json:"Status,omitempty"`
	ClaimsPaused     *bool           `json:"ClaimsPaused,omitempty"`
	AppliesTo        *AppliesTo      `json:"AppliesTo,omitempty"`
	// Budget is cleared by Unlimited, so that a budget of 0 is never taken for none.
	Budget      *int64    `json:"Budget,omitempty"`
	DrawSeconds *int64    `json:"DrawSeconds,omitempty"`
	Waitlist    *int64    `json:"Waitlist,omitempty"`
	Tiers       *Tiers    `json:"Tiers,omitempty"`
	Segments    *Segments `json:"Segments,omitempty"`
	RepeatOn    *[]string `json:"RepeatOn,omitempty"`
	RepeatAt    *[]string `json:"RepeatAt,omitempty"`
}

// OnlyChangesStatus reports whether the input does no more than pause, resume or end.
func (in CampaignInput) OnlyChangesStatus() bool {
	return in == CampaignInput{Status: in.Status, ClaimsPaused: in.ClaimsPaused}
}

// NewCampaign checks an input and makes the campaign that it describes, rounds included.
func NewCampaign(in CampaignInput, defaultZone string, now time.Time) (*Campaign, error) {
	blank := &Campaign{Status: Active, ValidFrom: now.UTC().Truncate(time.Second), Timetable: Timetable{TimeZone: defaultZone}}
	return blank.edit(in, CampaignUsage{}, now)
}

// applyTo returns a copy of the campaign with the sent fields applied and validated. The copy has no rounds yet.
func (in CampaignInput) applyTo(old *Campaign, keepsRounds bool, now time.Time) (*Campaign, error) {
	var problems Problems
	c := *old
	if in.Kind != nil && *in.Kind != c.Kind {
		c.changeKind(*in.Kind)
	}
	shown := c.ShownTimes()
	c.Rounds = nil
	problems.checkChangedFields(in, &c)
	in.applyPlainFields(&c)
	problems.checkCommonFields(&c)

	zone, err := LoadZone(c.Timetable.TimeZone)
	if err != nil {
		problems.Add("timeZone", err.Error())
		zone = time.UTC
	}
	c.Timetable.TimeZone = zone.String()
	in.applyValidity(&c, zone, now, &problems)
	in.applyTimetable(&c, shown, keepsRounds, zone, &problems)
	in.applyLimit(&c, old.Timetable.Repeats(), &problems)
	in.applyBudget(&c, &problems)
	in.applyRoundRules(&c, &problems)
	problems.checkKindFields(&c, old)
	return &c, problems.Err()
}

// changeKind sets the kind and clears the fields that do not apply to it.
func (c *Campaign) changeKind(kind Kind) {
	if !c.Kind.HasRounds() || !kind.HasRounds() {
		c.PerUserLimit = 0
	}
	c.Kind = kind
	if kind.HasSharedCode() {
		c.Prefix, c.PerUserLimit, c.ValidDays = "", 1, 0
	} else {
		c.Code = ""
	}
	if kind.HasRounds() {
		c.Budget = 0
	}
	if !kind.AnnouncesLater() {
		c.Timetable.AnnounceAt, c.DrawSeconds, c.Waitlist = time.Time{}, 0, 0
	}
	if !kind.HasRounds() {
		c.Timetable, c.Rounds = Timetable{TimeZone: c.Timetable.TimeZone}, nil
		c.UniquePhone, c.PhoneRegion, c.ClaimsPaused, c.Tiers = false, "", false, nil
	}
}

func (in CampaignInput) applyPlainFields(c *Campaign) {
	setIfSent(&c.Name, in.Name)
	setIfSent(&c.Description, in.Description)
	setIfSent(&c.Prefix, in.Prefix)
	setIfSent(&c.Code, in.Code)
	setIfSent(&c.Reward, in.Reward)
	setIfSent(&c.Currency, in.Currency)
	setIfSent(&c.MinOrderAmount, in.MinOrderAmount)
	setIfSent(&c.Stackable, in.Stackable)
	setIfSent(&c.AppliesTo, in.AppliesTo)
	setIfSent(&c.Segments, in.Segments)
	setIfSent(&c.EndpointID, in.EndpointID)
	setIfSent(&c.PerUserLimit, in.PerUserLimit)
	setIfSent(&c.Timetable.TimeZone, in.TimeZone)
	setIfSent(&c.ValidDays, in.ValidDays)
	setIfSent(&c.UniquePhone, in.UniquePhone)
	setIfSent(&c.PhoneRegion, in.PhoneRegion)
	setIfSent(&c.Status, in.Status)
	setIfSent(&c.ClaimsPaused, in.ClaimsPaused)
}

func setIfSent[T any](field, sent *T) {
	if sent != nil {
		*field = *sent
	}
}

func (in CampaignInput) applyLimit(c *Campaign, repeated bool, problems *Problems) {
	sent := in.TotalLimit
	if c.Timetable.Repeats() {
		sent = in.RoundLimit
		problems.Require(in.TotalLimit == nil, "totalLimit", "does not apply to a repeating campaign: send roundLimit")
	} else {
		problems.Require(in.RoundLimit == nil, "roundLimit", "applies only with repeatDailyUntil: send totalLimit")
	}
	limitCarriesOver := c.Limit != 0 && repeated == c.Timetable.Repeats()
	problems.Require(sent != nil || limitCarriesOver, c.limitField(), "is required")
	setIfSent(&c.Limit, sent)
	problems.limit(c.limitField(), c.Limit)
}

func (in CampaignInput) applyBudget(c *Campaign, problems *Problems) {
	if in.Budget != nil {
		problems.limit("budget", *in.Budget)
		c.Budget = max(*in.Budget, 0)
	}
	problems.Require(c.Budget == 0 || !c.Kind.HasRounds(), "budget", "applies to codes and shared campaigns only, since a coupon that was won must work")
	problems.Require(c.Budget == 0 || !c.Reward.Type.appliesWithoutDiscount(), "budget", "would have no effect, since a gift item takes nothing off")
}

func (c *Campaign) limitField() string {
	if c.Timetable.Repeats() {
		return "roundLimit"
	}
	return "totalLimit"
}

func (p *Problems) limit(field string, limit int64) {
	p.Require(limit == Unlimited || limit > 0 && limit <= MaxAmount, field, "must be 1 or more, or -1 for no limit")
}

// checkChangedFields has the rules that apply only to a changed value. Older campaigns may break them, and must stay editable.
func (p *Problems) checkChangedFields(in CampaignInput, stored *Campaign) {
	if in.Name != nil && strings.TrimSpace(*in.Name) != stored.Name {
		p.visible("name", strings.TrimSpace(*in.Name))
	}
	if in.Currency != nil && normalizeCurrency(*in.Currency) != stored.Currency {
		p.currencyInUse(*in.Currency)
	}
}

// checkCommonFields normalizes and validates the fields that every kind has.
func (p *Problems) checkCommonFields(c *Campaign) {
	c.Name = strings.TrimSpace(c.Name)
	p.Require(c.Name != "", "name", "is required")
	p.Text("name", c.Name, MaxNameChars)
	p.Text("description", c.Description, maxDescriptionChars)
	if c.Reward == (Reward{}) {
		p.Add("reward", "is required")
	} else {
		c.Reward = p.reward(c.Reward)
	}
	c.Currency = p.currency(c.Currency)
	p.money("minOrderAmount", c.MinOrderAmount)
	c.AppliesTo, c.Segments = p.appliesTo(c.AppliesTo), p.segments(c.Segments)
	p.Require(c.ValidDays >= 0 && c.ValidDays <= maxValidDays, "validDays", "must be 1 to 36,500")
	p.Require(c.Status == Active || c.Status == Paused || c.Status == Ended, "status", "must be ACTIVE, PAUSED or ENDED")
	c.PhoneRegion = strings.ToUpper(strings.TrimSpace(c.PhoneRegion))
	p.Require(c.PhoneRegion == "" || phonenumbers.GetSupportedRegions()[c.PhoneRegion], "phoneRegion", "must be a country's two letters, such as KR")
}

// checkKindFields normalizes and validates the fields that only some kinds have. It allows a stored value that has no
// effect, so that the campaign stays editable.
func (p *Problems) checkKindFields(c, old *Campaign) {
	c.Prefix = strings.ToUpper(strings.TrimSpace(c.Prefix))
	switch {
	case !slices.Contains(kinds, c.Kind):
		p.Add("kind", "must be "+ListOf(kinds, "or"))
		return
	case c.Kind.HasSharedCode():
		p.Require(c.Code != "", "code", "is required")
		c.Code = p.Code("code", c.Code)
		p.limit("perUserLimit", c.PerUserLimit)
		p.Require(!c.Reward.IsCard(), "reward.type", "cannot be a gift card for a shared code, which has no balance of its own")
		p.Require(c.ValidDays == 0, "validDays", "does not apply to a shared code, which has no owner")
		p.Require(c.Prefix == "" || c.Prefix == old.Prefix, "prefix", "does not apply to a shared campaign, which makes no codes")
	default:
		p.Require(c.Prefix != "", "prefix", "is required")
		p.Require(c.Code == "", "code", "applies to a shared campaign only")
		p.Require(c.PerUserLimit == 0 || c.Kind.HasRounds(), "perUserLimit", "does not apply to a codes campaign, whose codes are each used once")
	}
	p.Require(len(c.Prefix) <= maxPrefixLength && capitalsAndDigits(c.Prefix), "prefix", "must be 1 to 5 of A-Z and 0-9")

	table := c.Timetable
	if c.Kind.AnnouncesLater() {
		p.Require(!table.AnnounceAt.IsZero(), "announceAt", "is required for an event")
	} else {
		p.Require(table.AnnounceAt.IsZero(), "announceAt", "applies to an event only")
	}
	if !c.Kind.HasRounds() {
		const roundsOnly = "applies to an event or a drop only"
		p.Require(table.OpensAt.IsZero(), "opensAt", roundsOnly)
		p.Require(table.ClosesAt.IsZero(), "closesAt", roundsOnly)
		p.Require(!table.Repeats(), "repeatDailyUntil", roundsOnly)
		p.Require(!c.UniquePhone, "uniquePhone", roundsOnly)
		p.Require(c.PhoneRegion == "" || c.PhoneRegion == old.PhoneRegion, "phoneRegion", roundsOnly)
		p.Require(!c.ClaimsPaused || old.ClaimsPaused, "claimsPaused", roundsOnly+": pause any other with status")
	}
}

// instant parses a time field. It returns the zero time if the field was not sent or is invalid.
func (p *Problems) instant(field string, raw *string, zone *time.Location, dateMeans dayEdge) time.Time {
	if raw == nil {
		return time.Time{}
	}
	instant, err := parseTime(*raw, zone, dateMeans)
	if err != nil {
		p.Add(field, err.Error())
	}
	return instant
}

func (in CampaignInput) applyValidity(c *Campaign, zone *time.Location, now time.Time, problems *Problems) {
	oldEnd := c.ValidUntil
	c.ValidFrom = cmp.Or(problems.instant("validFrom", in.ValidFrom, zone, dayStart), c.ValidFrom)
	c.ValidUntil = cmp.Or(problems.instant("validUntil", in.ValidUntil, zone, dayEnd), c.ValidUntil)
	problems.Require(!c.ValidUntil.IsZero(), "validUntil", "is required")
	problems.Require(c.ValidUntil.After(c.ValidFrom), "validUntil", "must be after validFrom, which is by default now")
	problems.Require(c.ValidUntil.After(now) || c.ValidUntil.Equal(oldEnd), "validUntil", "has passed, so no coupon could be used")
}

// roundTimes reads the times of a round that were sent.
func (in CampaignInput) roundTimes(zone *time.Location, problems *Problems) (sent Round) {
	sent.OpensAt = problems.instant("opensAt", in.OpensAt, zone, dayStart)
	sent.AnnounceAt = problems.instant("announceAt", in.AnnounceAt, zone, dayStart)
	if sent.ClosesByDefault = in.ClosesAt != nil && *in.ClosesAt == ""; !sent.ClosesByDefault {
		sent.ClosesAt = problems.instant("closesAt", in.ClosesAt, zone, dayEnd)
	}
	return sent
}

// applyTimetable applies the sent times. A time that equals the shown one counts as unchanged, because a round
// that was announced early shows other times than its timetable has.
func (in CampaignInput) applyTimetable(c *Campaign, shown Round, keepsRounds bool, zone *time.Location, problems *Problems) {
	table, sent := &c.Timetable, in.roundTimes(zone, problems)
	if in.RepeatDailyUntil != nil {
		table.RepeatUntil = problems.date("repeatDailyUntil", *in.RepeatDailyUntil)
	}
	if in.RepeatDailyUntil != nil && !table.Repeats() {
		table.RepeatOn, table.RepeatAt = 0, ""
	}
	if in.RepeatOn != nil {
		table.RepeatOn = problems.weekdays(*in.RepeatOn)
	}
	if in.RepeatAt != nil {
		table.RepeatAt = problems.timesOfDay(*in.RepeatAt)
	}
	problems.Require(table.Repeats() || table.RepeatOn == 0, "repeatOn", "applies only with repeatDailyUntil")
	problems.Require(table.Repeats() || table.RepeatAt == "", "repeatAt", "applies only with repeatDailyUntil")
	moved := !sent.OpensAt.IsZero() && !sent.OpensAt.Equal(shown.OpensAt)
	set := func(target *time.Time, sent, shown time.Time) {
		if !sent.IsZero() && (moved || !sent.Equal(shown) || target.IsZero()) {
			*target = sent
		}
	}
	// Once daily rounds have begun, the date of opensAt says from which day the new times apply. Times that were not
	// sent move to that date too.
	if moved && keepsRounds && table.Repeats() && !table.HasPattern() {
		later := localDay(sent.OpensAt, zone).Sub(localDay(table.OpensAt, zone))
		if in.ClosesAt == nil {
			table.ClosesAt = problems.sameTimeLater("closesAt", table.ClosesAt, later, zone)
		}
		if in.AnnounceAt == nil {
			table.AnnounceAt = problems.sameTimeLater("announceAt", table.AnnounceAt, later, zone)
		}
	}
	set(&table.OpensAt, sent.OpensAt, shown.OpensAt)
	set(&table.ClosesAt, sent.ClosesAt, shown.ClosesAt)
	set(&table.AnnounceAt, sent.AnnounceAt, shown.AnnounceAt)
	if sent.ClosesByDefault {
		table.ClosesAt = time.Time{}
	}
	if c.Kind.HasRounds() && table.OpensAt.IsZero() {
		table.OpensAt = c.ValidFrom
	}
}

// date returns a date in the form that is stored. An empty one stays empty.
func (p *Problems) date(field, raw string) string {
	if raw == "" {
		return ""
	}
	date, err := parseDate(raw)
	if err != nil {
		p.Add(field, err.Error())
	}
	return date.Format(time.DateOnly)
}

// ignoredTime returns the name of a sent time that did not take effect in the edited campaign, or "".
func (in CampaignInput) ignoredTime(c *Campaign) string {
	sent, shown := in.roundTimes(c.Timetable.Zone(), new(Problems)), c.ShownTimes()
	switch {
	case in.OpensAt != nil && !sent.OpensAt.Equal(shown.OpensAt):
		return "opensAt"
	case sent.ClosesByDefault && !c.Timetable.ClosesAt.IsZero():
		return "closesAt"
	case in.ClosesAt != nil && !sent.ClosesByDefault && !sent.ClosesAt.Equal(shown.ClosesAt):
		return "closesAt"
	case in.AnnounceAt != nil && !sent.AnnounceAt.Equal(shown.AnnounceAt):
		return "announceAt"
	default:
		return ""
	}
}
