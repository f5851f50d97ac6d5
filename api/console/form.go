package console

import (
	"crypto/rand"
	"encoding/csv"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
)

// idempotencyField holds an idempotency key, so that a form submitted twice creates only one thing.
const idempotencyField = "attempt"

func newIdempotencyKey() string { return "console-" + rand.Text() }

// form is what an operator typed, and what is wrong with it.
type form struct {
	url.Values
	problems coupon.Problems
	// alertText is shown above the form.
	alertText string
}

// field is one control of a form.
type field struct {
	name, label, hint string
	// kind is the input's type, by default text.
	kind string
	// unit is shown after the value. unitFrom names another field whose value is the unit.
	unit, unitFrom string
	attributes     templ.Attributes
}

type option struct{ value, label string }

// clear empties a form that has been saved and is shown again.
func (f *form) clear() { *f = form{Values: url.Values{"back": f.Values["back"]}} }

func (f *form) problemOf(name string) string {
	for _, problem := range f.problems {
		if problem.Field == name {
			return sentence(problem.Message)
		}
	}
	return ""
}

// inputAttributes links a control to its hint or error, for screen readers.
func (f *form) inputAttributes(control field) templ.Attributes {
	attributes := templ.Attributes{"id": control.name, "name": control.name, "aria-describedby": control.name + "-note"}
	if f.problemOf(control.name) != "" {
		attributes["aria-invalid"] = "true"
	}
	return attributes
}

// number reads an optional number. An empty field is 0.
func (f *form) number(name string, decimals int) int64 {
	if strings.TrimSpace(f.Get(name)) == "" {
		return 0
	}
	number, err := coupon.ParseNumber(f.Get(name), decimals)
	if err != nil {
		f.problems.Add(name, err.Error())
	}
	return number
}

// names reads a list whose names stand on lines of their own, or between commas. A name with a comma needs quotes.
func (f *form) names(field string) (names []string) {
	list := csv.NewReader(strings.NewReader(strings.ReplaceAll(f.Get(field), "\t", ",")))
	list.FieldsPerRecord, list.TrimLeadingSpace, list.LazyQuotes = -1, true, true
	rows, _ := list.ReadAll() // with these settings, any text can be read
	for _, name := range slices.Concat(rows...) {
		if name = strings.TrimSpace(name); name != "" {
			f.problems.Require(!strings.Contains(name, "\n"), field, "has a quote that is not closed on its line")
			names = append(names, name)
		}
	}
	return names
}

// namesText writes a list as names reads it.
func namesText(names []string) string {
	var text strings.Builder
	list := csv.NewWriter(&text)
	_ = list.WriteAll([][]string{names}) // a Builder never fails
	return strings.TrimSpace(text.String())
}

// showFormError renders the page again with the error and with what was typed.
func (h *handler) showFormError(err error, page func() error) error {
	status, refusal := web.Explain(h.c, err)
	refusal = forOperators(refusal)
	h.c.Status(status)
	for _, problem := range refusal.Fields {
		h.form.problems.Add(problem.Field, problem.Message)
	}
	h.form.alertText = refusal.Detail
	if len(h.form.problems) > 0 {
		h.form.alertText = "Nothing was saved. Look at the fields that are marked."
	}
	return page()
}

// sentence turns a field error such as "is required" into a sentence: "This is required."
func sentence(message string) string {
	message = strings.TrimSuffix(message, ".")
	if rest, found := strings.CutPrefix(message, "is "); found {
		message = "this is " + rest
	}
	first, size := utf8.DecodeRuneInString(message)
	return string(unicode.ToUpper(first)) + message[size:] + "."
}
