package console

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/dibs/dibs/internal/coupon"
)

// wasField holds the form as it was first shown.
const wasField = "was"

// editor is what the campaign form needs besides what was typed.
type editor struct {
	*form
	// campaign is nil for a new one.
	campaign *coupon.Campaign
	// couponOut fixes the terms that a coupon's holder relies on.
	couponOut bool
	endpoints []option
}

func (v *visit) draftCampaign() error {
	kind := about(coupon.Kind(v.c.Query("kind"))).kind
	if kind == "" {
		return v.render(v.kindsPage())
	}
	v.form.Values = url.Values{
		"kind": {string(kind)}, "timeZone": {v.settings.TimeZone}, "reward.type": {string(coupon.DiscountRate)},
		"reward.quantity": {"1"}, "perUserLimit": {"1"}, attemptField: {newAttempt()},
	}
	// A shop mostly has one currency.
	newest, err := v.Monitor.Overview(v.ctx, "", coupon.PageRequest{Size: 1})
	if err != nil {
		return err
	}
	for _, campaign := range newest.Items {
		v.form.Set("currency", campaign.Currency)
	}
	return v.showEditor(editor{})
}

func (v *visit) createCampaign() error {
	again := func() error { return v.showEditor(editor{}) }
	in := v.form.campaignInput()
	if _, err := coupon.NewCampaign(in, v.settings.TimeZone, time.Now()); err != nil || v.form.problems != nil {
		return v.showAgain(inFormTerms(cmp.Or(err, v.form.problems.Err())), again)
	}
	made, err := v.Campaigns.Create(v.ctx, v.form.Get(attemptField), in)
	if coupon.ReasonOf(err) == coupon.IdempotencyMismatch {
		// The browser's Back button has brought an old form back, and the operator has made a second campaign of it.
		made, err = v.Campaigns.Create(v.ctx, "", in)
	}
	if err != nil {
		return v.showAgain(inFormTerms(err), again)
	}
	return v.finish(nil, "The campaign is created.", campaignURL(made.Resource.ID, ""))
}

func (v *visit) editorOf(id int64) (e editor, err error) {
	if e.campaign, err = v.Campaigns.Get(v.ctx, id); err != nil {
		return e, err
	}
	stats, err := v.Campaigns.Stats(v.ctx, id)
	e.couponOut = stats.Issued > 0
	return e, err
}

func (v *visit) openEditor() error {
	e, err := v.editorOf(v.id())
	if err != nil {
		return err
	}
	v.form.Values = draftOf(e.campaign)
	v.form.Set(wasField, v.form.Encode())
	return v.showEditor(e)
}

// editCampaign takes the form three ways: to be reviewed, back from the review, and confirmed.
func (v *visit) editCampaign() error {
	e, err := v.editorOf(v.id())
	if err != nil {
		return err
	}
	again := func() error { return v.showEditor(e) }
	was := new(form)
	if was.Values, err = url.ParseQuery(v.form.Get(wasField)); err != nil || len(was.Values) == 0 {
		return errBadForm
	}
	for _, name := range []string{"validFrom", "validUntil", "opensAt", "announceAt"} {
		v.form.problems.Require(v.form.Get(name) != "" || !was.Has(name), name, "is required")
	}
	in := changesFrom(was.campaignInput(), v.form.campaignInput())
	_, err = e.campaign.Edit(in, coupon.Uptake{CouponOut: e.couponOut}, time.Now())
	switch step := v.form.Get("step"); {
	case err != nil || v.form.problems != nil:
		return v.showAgain(inFormTerms(cmp.Or(err, v.form.problems.Err())), again)
	case step == "form":
		return again()
	case in == coupon.CampaignInput{}:
		return v.finish(nil, "Nothing was changed.", campaignURL(e.campaign.ID, ""))
	case step != "save":
		return v.render(v.reviewPage(e.campaign, was, in))
	}
	if _, err := v.Campaigns.Edit(v.ctx, e.campaign.ID, in); err != nil {
		return v.showAgain(inFormTerms(err), again)
	}
	return v.finish(nil, "The changes are saved.", campaignURL(e.campaign.ID, ""))
}

func (v *visit) showEditor(e editor) error {
	e.form, e.endpoints = &v.form, []option{{"", "The shop's checkout"}}
	// With Postgres away, the form must still come back as it was typed.
	endpoints, _ := v.Endpoints.List(v.ctx, coupon.PageRequest{Size: coupon.MaxPageSize})
	for _, endpoint := range endpoints.Items {
		e.endpoints = append(e.endpoints, option{text(endpoint.ID), endpoint.URL})
	}
	if chosen := v.form.Get("fulfilmentEndpointId"); chosen != "" && len(endpoints.Items) == 0 {
		e.endpoints = append(e.endpoints, option{chosen, "Endpoint " + chosen})
	}
	return v.render(v.editorPage(e))
}

func (v *visit) previewRounds() error {
	if err := v.readForm(); err != nil {
		return err
	}
	return v.render(roundsPreview(v.form.Values))
}

// planOf lays out the rounds of a form whose times alone may be complete.
func planOf(typed url.Values) (*coupon.Campaign, error) {
	draft := form{Values: url.Values{
		"name": {"-"}, "prefix": {"A"}, "currency": {"USD"}, "limit": {"1"}, "reward.type": {string(coupon.DiscountRate)}, "reward.percent": {"1"},
	}}
	for _, name := range []string{"kind", "timeZone", "validFrom", "opensAt", "closesAt", "announceAt", "repeatDailyUntil"} {
		draft.Set(name, typed.Get(name))
	}
	draft.Set("validUntil", cmp.Or(typed.Get("validUntil"), lastDay))
	plan, err := coupon.NewCampaign(draft.campaignInput(), "", time.Now())
	return plan, inFormTerms(err)
}

// lastDay stands in for an end that has not been typed yet.
const lastDay = "9998-01-01"

// control describes a field of the campaign form.
func (e editor) control(name, hint string) field {
	control := field{name: name, label: labelOf(name), hint: hint, attributes: templ.Attributes{"autocomplete": "off"}}
	switch name {
	case "reward.maxAmount", "reward.amount", "minOrderAmount":
		control.unitFrom, control.attributes["inputmode"] = "currency", "decimal"
	case "reward.percent":
		control.unit, control.attributes["inputmode"] = "%", "decimal"
	case "limit":
		control.label, control.attributes["inputmode"] = about(e.kind()).limit, "numeric"
	case "prefix", "code", "currency", "phoneRegion":
		control.attributes["class"] = "capitals"
	case "timeZone":
		control.attributes["list"] = "zones"
	case "validFrom", "opensAt", "closesAt", "announceAt":
		control.kind = "datetime-local"
	case "validUntil", "repeatDailyUntil":
		if control.kind = "date"; strings.Contains(e.Get(name), "T") {
			control.kind, control.hint = "datetime-local", "Coupons stop working at this time."
		}
	}
	if e.couponOut && (strings.HasPrefix(name, "reward.") || slices.Contains([]string{"prefix", "code", "currency", "minOrderAmount"}, name)) {
		control.attributes["readonly"], control.hint = true, "Fixed, because coupons are out."
	}
	return control
}

// shownAs writes a field's value for the review.
func shownAs(f *form, name string) string {
	value := strings.TrimSpace(strings.ReplaceAll(f.Get(name), "\r\n", "\n"))
	if at, err := time.Parse(localLayout, value); err == nil {
		return at.Format("2 Jan 2006, 15:04")
	}
	if name == "reward.type" {
		return words(value)
	}
	return cmp.Or(value, "–")
}
