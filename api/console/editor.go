package console

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/paging"
)

const (
	// originalField holds the form's values as they were when it was opened.
	originalField = "was"
	// etagField holds the ETag of the campaign that a page showed.
	etagField = "etag"
)

// editor is the data of the campaign form's templates.
type editor struct {
	*form
	// campaign is nil for a new one.
	campaign *coupon.Campaign
	// hasCoupons makes the reward and other terms read-only, since coupon holders rely on them.
	hasCoupons bool
	// takesBrowsersZone is true for an empty form if DIBS_TIME_ZONE is at its default.
	takesBrowsersZone bool
	endpoints         []option
	preview           preview
}

func (h *handler) copyCampaign() error {
	original, err := h.Campaigns.Get(h.ctx, h.id())
	if err != nil {
		return err
	}
	h.form.Values = copyValues(original, clock.Now())
	h.form.Set(idempotencyField, newIdempotencyKey())
	return h.showNewCampaignForm()
}

func (h *handler) newCampaign() error {
	kind := describeKind(coupon.Kind(h.c.Query("kind"))).kind
	if kind == "" {
		return h.render(h.kindsPage())
	}
	h.form.Values = url.Values{
		"kind": {string(kind)}, "timeZone": {h.settings.TimeZone}, "reward.type": {string(coupon.DiscountRate)},
		"reward.quantity": {"1"}, idempotencyField: {newIdempotencyKey()},
	}
	if kind.HasSharedCode() {
		h.form.Set("perUserLimit", "1")
	}
	// Suggest the newest campaign's currency, since most shops use only one.
	newest, err := h.Monitor.Overview(h.ctx, "", paging.Request{Size: 1})
	if err != nil {
		return err
	}
	for _, campaign := range newest.Items {
		h.form.Set("currency", campaign.Currency)
	}
	return h.showEditor(editor{preview: previewOfNew(h.form.Values), takesBrowsersZone: h.zone.String() == "UTC"})
}

func (h *handler) showNewCampaignForm() error {
	return h.showEditor(editor{preview: previewOfNew(h.form.Values)})
}

func (h *handler) createCampaign() error {
	in := h.form.campaignInput()
	h.form.requirePhoneRegion()
	if _, err := coupon.NewCampaign(in, h.settings.TimeZone, clock.Now()); err != nil || h.form.problems != nil {
		return h.showFormError(toFormError(cmp.Or(err, h.form.problems.Err())), h.showNewCampaignForm)
	}
	made, err := h.Campaigns.Create(h.ctx, h.form.Get(idempotencyField), in)
	if coupon.ReasonOf(err) == coupon.IdempotencyMismatch {
		// The operator went back to an old form and changed it to make a second campaign.
		made, err = h.Campaigns.Create(h.ctx, "", in)
	}
	if err != nil {
		return h.showFormError(toFormError(err), h.showNewCampaignForm)
	}
	return h.finishAction(nil, "The campaign is created.", campaignURL(made.Resource.ID, ""))
}

func (h *handler) editorOf(id int64) (e editor, err error) {
	if e.campaign, err = h.Campaigns.Get(h.ctx, id); err != nil {
		return e, err
	}
	stats, err := h.Campaigns.Counters(h.ctx, e.campaign)
	e.hasCoupons, e.preview = stats.Issued+stats.Entries > 0, preview{plan: e.campaign}
	return e, err
}

func (h *handler) openEditor() error {
	e, err := h.editorOf(h.id())
	if err != nil {
		return err
	}
	h.form.Values = editValues(e.campaign)
	return h.showEditor(e)
}

// editCampaign shows the review page, returns from it to the form (step=form), or saves (step=save).
func (h *handler) editCampaign() error {
	e, err := h.editorOf(h.id())
	if err != nil {
		return err
	}
	showForm := func() error { return h.showEditor(e) }
	original, in, err := h.form.changes()
	if original == nil {
		return err
	}
	step := h.form.Get("step")
	switch {
	case err != nil:
		e.preview = preview{problem: err}
	case step == "save":
		if _, err = h.Campaigns.Edit(h.ctx, e.campaign.ID, h.form.Get(etagField), in); err == nil {
			return h.finishAction(nil, "The changes are saved.", campaignURL(e.campaign.ID, ""))
		}
		e.preview = preview{problem: err}
	default:
		e.preview = h.previewOfEdit()
	}
	switch err := e.preview.problem; {
	case coupon.ReasonOf(err) == coupon.VersionMismatch:
		return h.showMerged(e, original)
	case err != nil:
		return h.showFormError(toFormError(err), showForm)
	case step == "form":
		return showForm()
	case in == coupon.CampaignInput{}:
		return h.finishAction(nil, "Nothing was changed.", campaignURL(e.campaign.ID, ""))
	default:
		return h.render(h.reviewPage(e, original, in))
	}
}

// showMerged handles an edit conflict. It shows the form again, with the operator's changes applied
// on top of what someone else has saved meanwhile.
func (h *handler) showMerged(e editor, original *form) error {
	merged := editValues(e.campaign)
	for _, field := range campaignLabels {
		if name := field.value; reviewText(original, name) != reviewText(&h.form, name) {
			if merged.Del(name); h.form.Has(name) {
				merged.Set(name, h.form.Get(name))
			}
		}
	}
	merged["back"] = h.form.Values["back"]
	h.form = form{Values: merged}
	e.preview = h.previewOfEdit()
	const message = "Nothing was saved, because someone has edited the campaign meanwhile. The form now has their changes and yours: review it again."
	return h.showFormError(coupon.Refuse(coupon.VersionMismatch, message), func() error { return h.showEditor(e) })
}

func (h *handler) showEditor(e editor) error {
	e.form, e.endpoints = &h.form, []option{{"", "The shop's checkout"}}
	// Ignore the error: while Postgres is down, the form must still be shown with what was typed.
	endpoints, _ := h.Endpoints.List(h.ctx, paging.Request{Size: paging.MaxSize})
	for _, endpoint := range endpoints.Items {
		e.endpoints = append(e.endpoints, option{itoa(endpoint.ID), endpoint.URL})
	}
	if chosen := h.form.Get("fulfilmentEndpointId"); chosen != "" && len(endpoints.Items) == 0 {
		e.endpoints = append(e.endpoints, option{chosen, "Endpoint " + chosen})
	}
	return h.render(h.editorPage(e))
}

var tierPrefix = regexp.MustCompile(`^tiers\[\d+]\.`)

// control describes a field of the campaign form.
func (e editor) control(name, hint string) field {
	control := field{name: name, label: labelOf(name), hint: hint, attributes: templ.Attributes{"autocomplete": "off"}}
	switch tierPrefix.ReplaceAllString(name, "") {
	case "reward.maxAmount", "reward.amount", "minOrderAmount", "budget":
		control.unitFrom, control.attributes["inputmode"] = "currency", "decimal"
	case "reward.percent":
		control.unit, control.attributes["inputmode"] = "%", "decimal"
	case "limit":
		control.label, control.attributes["inputmode"] = describeKind(e.kind()).limit, "numeric"
	case "drawSeconds":
		control.unit, control.attributes["inputmode"] = "sec", "numeric"
	case "perUserLimit":
		control.label, control.attributes["inputmode"] = perUserLabel(e.kind()), "numeric"
	case "validDays", "waitlist":
		control.attributes["inputmode"] = "numeric"
	case "upTo":
		// The style sheet finds the empty rows by this.
		control.attributes["inputmode"], control.attributes["placeholder"] = "numeric", " "
	case "phoneRegion":
		control.attributes["class"], control.attributes["list"] = "capitals", "regions"
	case "prefix", "code", "currency":
		control.attributes["class"] = "capitals"
	case "timeZone":
		control.attributes["list"] = "zones"
	case "validFrom", "closesAt", "announceAt":
		control.kind = "datetime-local"
	case "opensAt":
		if control.kind = "datetime-local"; e.dailyRoundsStarted() {
			control.hint, control.attributes["data-moves-dates"] = "New times apply from this date on, for the rounds that have not opened.", true
		}
	case "validUntil", "repeatDailyUntil":
		if control.kind = "date"; strings.Contains(e.Get(name), "T") {
			control.kind, control.hint = "datetime-local", "Coupons stop working at this time."
		}
	}
	if e.hasCoupons && e.kind().IsFrozenTerm(name) {
		control.attributes["readonly"], control.hint = true, "Fixed, because coupons have been issued."
		if e.kind().HasRounds() {
			control.hint = "Fixed, because people have entered."
		}
	}
	return control
}

// rewardChoices returns the types of reward that the campaign's kind can have.
func (e editor) rewardChoices() []option {
	choices := []option{
		{string(coupon.DiscountRate), "Percentage off"}, {string(coupon.DiscountAmount), "Amount off"},
		{string(coupon.FreeShipping), "Free shipping"}, {string(coupon.ItemGift), "Free item"},
	}
	if !e.kind().HasSharedCode() {
		choices = append(choices, option{string(coupon.Balance), "Gift card"})
	}
	if e.kind().HasRounds() {
		choices = append(choices, option{string(coupon.PartnerCode), "Partner's code"})
	}
	return choices
}

func perUserLabel(kind coupon.Kind) string {
	if kind.HasRounds() {
		return "Wins by one user"
	}
	return "Uses by one user"
}

func (e editor) dailyRoundsStarted() bool {
	return e.campaign != nil && e.campaign.Timetable.Repeats() && e.campaign.Rounds[0].Opened(clock.Now())
}

// reviewText formats a field's value for the review page.
func reviewText(f *form, name string) string {
	value := strings.TrimSpace(strings.ReplaceAll(f.Get(name), "\r\n", "\n"))
	if at, err := time.Parse(localLayout, value); err == nil {
		return at.Format("2 Jan 2006, 15:04")
	}
	if strings.HasSuffix(name, "reward.type") && value != "" {
		return humanize(value)
	}
	return cmp.Or(value, "–")
}
