package console

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/dibs/dibs/coupon"
)

// apiPhrases are those that speak to a programmer.
var apiPhrases = strings.NewReplacer(
	"campaign's totalLimit", "campaign's limit",
	"totalLimit cannot be below", "The limit cannot be below", "roundLimit cannot be below", "The limit cannot be below",
	": send roundLimit", "", ": send totalLimit", "",
	"send the times in the new zone too", "enter the times in the new zone too",
	", or -1 for no limit", "", "must not be -1", "is needed",
	"must be 1 to 5 of A-Z and 0-9", "must have 1 to 5 letters from A to Z, or digits",
	"must be the ISO 4217 code of a currency in use", "must be the three letters of a currency in use",
	"is not an ISO 4217 code: send", "is not a currency's code: use",
	"must be an IANA time zone", "must be a region and a city",
	", such as 2027-01-04, 2027-01-04T13:00 or 2027-01-04T04:00:00Z", "",
	"must be 1 to 604800, which is 7 days", "must be at most 7 days",
	"a campaign of kind codes", "a campaign of single-use codes",
	"with the reward PARTNER_CODE", "that gives a partner's codes",
	"Only an event with drawSeconds has a lot.", "This event draws no lot.",
	"names this endpoint as its fulfilmentEndpointId", "has its rewards delivered by this endpoint",
	"The redemption is completed, and onlyIfHeld was set.", "The order has been confirmed since this page was loaded, so nothing was cancelled.",
	"This Idempotency-Key has been used for another request.", "This form has been sent before with other values. Reload the page.",
	"This returnId has been used for another return of the order.", "This form has been sent before with other values. Reload the page.",
)

// otherLabels name the API's fields that are not those of the campaign form.
var otherLabels = map[string]string{
	"totalLimit": "Limit", "roundLimit": "Limit", "reward": "Reward", "appliesTo": "Only for some items", "tiers": "Bigger prizes", "repeatOn": "Days",
	"claimsPaused": "Pause", "userId": "User", "orderId": "Order", "holdSeconds": "Hold", "url": "URL",
}

func fieldLabel(field string) string {
	if label := cmp.Or(otherLabels[field], labelOf(field)); label != field {
		return label
	}
	return humanize(capitals.ReplaceAllString(field, " $0"))
}

var capitals = regexp.MustCompile(`[A-Z]`)

func quotedLabel(field string) string { return "“" + fieldLabel(field) + "”" }

// fieldNames matches a name such as opensAt, and also whatever is in quotes, which is somebody's own text.
var fieldNames = regexp.MustCompile(`"[^"]*"|“[^”]*”|\b[a-z]+[A-Z][A-Za-z]*\b`)

// inOperatorsWords rewords a message of the API.
func inOperatorsWords(message string) string {
	return fieldNames.ReplaceAllStringFunc(apiPhrases.Replace(message), func(name string) string {
		if otherLabels[name] == "" && labelOf(name) == name {
			return name
		}
		return quotedLabel(name)
	})
}

// forOperators returns a refusal that names each field by its label.
func forOperators(refusal *coupon.Error) *coupon.Error {
	reworded := &coupon.Error{Reason: refusal.Reason, Detail: inOperatorsWords(refusal.Detail)}
	var sentences []string
	for _, problem := range refusal.Fields {
		if strings.HasPrefix(refusal.Detail, refusal.Fields[0].Field+" ") {
			sentences = append(sentences, quotedLabel(problem.Field)+" "+inOperatorsWords(problem.Message)+".")
		}
		reworded.Fields = append(reworded.Fields, coupon.FieldError{Field: problem.Field, Message: inOperatorsWords(problem.Message)})
	}
	reworded.Detail = cmp.Or(strings.Join(sentences, " "), reworded.Detail)
	return reworded
}

var (
	controlOfField = map[string]string{
		"totalLimit": "limit", "roundLimit": "limit", "reward": "reward.type", "appliesTo": "appliesTo.categories",
		"tiers": tierField(0, "upTo"), "repeatOn": weekdayField(coupon.WeekdayNames[0]),
	}
	controlOfReason = map[coupon.Reason]string{coupon.PrefixTaken: "prefix", coupon.CodeTaken: "code", coupon.LimitBelowTaken: "limit"}
)

// toFormError rewords an error, and puts its problems beside the controls of the campaign form.
func toFormError(err error) error {
	refusal, is := errors.AsType[*coupon.Error](err)
	if !is {
		return err
	}
	reworded := forOperators(refusal)
	for i, problem := range reworded.Fields {
		reworded.Fields[i].Field = cmp.Or(controlOfField[problem.Field], problem.Field)
	}
	if name := controlOfReason[refusal.Reason]; name != "" && reworded.Fields == nil {
		reworded.Fields = []coupon.FieldError{{Field: name, Message: reworded.Detail}}
	}
	return reworded
}
