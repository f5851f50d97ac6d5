package console

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/clock"
)

// preview is the campaign as it would be after saving the form, or the reason that saving would fail.
type preview struct {
	plan    *coupon.Campaign
	problem error
}

func (h *handler) previewNew() error {
	if err := h.readForm(); err != nil {
		return err
	}
	return h.render(previewOfNew(h.form.Values).rounds(false))
}

func (h *handler) previewEdit() error {
	if err := h.readForm(); err != nil {
		return err
	}
	return h.render(h.previewOfEdit().rounds(false))
}

// placeholderEnd is used until the operator has typed an end date.
const placeholderEnd = "9998-01-01"

// previewOfNew computes the rounds of a new campaign from the form's times. It uses placeholders for
// the other fields, which may not be filled in yet.
func previewOfNew(typed url.Values) preview {
	sample := form{Values: url.Values{
		"name": {"-"}, "prefix": {"A"}, "currency": {"USD"}, "limit": {"1"}, "reward.type": {string(coupon.DiscountRate)}, "reward.percent": {"1"},
	}}
	for name, values := range typed {
		if strings.HasPrefix(name, "repeat") || slices.Contains([]string{"kind", "timeZone", "validFrom", "opensAt", "closesAt", "announceAt"}, name) {
			sample.Values[name] = values
		}
	}
	sample.Set("validUntil", cmp.Or(typed.Get("validUntil"), placeholderEnd))
	plan, err := coupon.NewCampaign(sample.campaignInput(), "", clock.Now())
	return preview{plan, err}
}

func (h *handler) previewOfEdit() preview {
	_, in, err := h.form.changes()
	if err != nil {
		return preview{problem: err}
	}
	plan, err := h.Campaigns.DryRunEdit(h.ctx, h.id(), h.form.Get(etagField), in)
	return preview{plan.Campaign, err}
}

// firstOpening says when round 1 opens, unless that is past.
func (p preview) firstOpening() string {
	opens := p.plan.Rounds[0].OpensAt
	switch wait := opens.Sub(clock.Now()); {
	case wait > 0:
		return "It first opens on " + opens.In(p.plan.Timetable.Zone()).Format("Monday 2 January 2006 at 15:04") + ", which is in " + durationText(wait) + "."
	case p.plan.ID == 0 && !p.plan.Rounds[0].Closed(clock.Now()):
		return "It opens as soon as you create it."
	default:
		return ""
	}
}

// openEnded reports whether a round lasts until placeholderEnd.
func (p preview) openEnded(round coupon.Round) bool {
	return round.ClosesAt.In(p.plan.Timetable.Zone()).Format(time.DateOnly) >= placeholderEnd
}

// shownRounds returns a day's rounds from the current one, the next two, the last, and each that differs from the day before.
func (p preview) shownRounds() (shown []coupon.Round) {
	zone, rounds := p.plan.Timetable.Zone(), p.plan.Rounds
	rounds = rounds[p.plan.CurrentRound(clock.Now()).Number-1:]
	sameHour := func(a, b time.Time) bool { return a.In(zone).Format(time.TimeOnly) == b.In(zone).Format(time.TimeOnly) }
	alike := func(a, b coupon.Round) bool {
		return a.Limit == b.Limit && sameHour(a.OpensAt, b.OpensAt) && sameHour(a.ClosesAt, b.ClosesAt) && sameHour(a.AnnounceAt, b.AnnounceAt)
	}
	perDay := max(len(p.plan.Timetable.RepeatAt.List()), 1)
	for i, round := range rounds {
		if i < perDay+2 || i == len(rounds)-1 || !alike(rounds[i-perDay], round) {
			shown = append(shown, round)
		}
	}
	return shown
}
