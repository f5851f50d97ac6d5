package coupon

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on what users type.
const (
	MaxIDBytes   = 128
	MaxNameChars = 100
	// MaxReasonChars limits the reason for a cancel or a revoke.
	MaxReasonChars = 500
)

// Problems collects what is wrong with a request, so that one answer names every field.
type Problems []FieldError

// Add records a problem. Only the first for each field is kept, because later ones usually follow from it.
func (p *Problems) Add(field, message string) {
	if !slices.ContainsFunc(*p, func(known FieldError) bool { return known.Field == field }) {
		*p = append(*p, FieldError{Field: field, Message: message})
	}
}

// Require records the problem unless ok.
func (p *Problems) Require(ok bool, field, message string) {
	if !ok {
		p.Add(field, message)
	}
}

// ID checks an identifier that the shop chose, such as a user's or an order's.
func (p *Problems) ID(field, id string) {
	p.Require(id != "", field, "is required")
	p.OptionalID(field, id)
}

// OptionalID is ID for a field that may be left out.
func (p *Problems) OptionalID(field, id string) {
	p.Require(len(id) <= MaxIDBytes, field, "must be at most 128 bytes")
	p.storable(field, id)
}

// Text checks free text of at most maxChars characters.
func (p *Problems) Text(field, text string, maxChars int) {
	if utf8.RuneCountInString(text) > maxChars {
		p.Add(field, fmt.Sprintf("must be at most %d characters", maxChars))
	}
	p.storable(field, text)
}

// storable refuses text that Postgres cannot store, which would fail its whole batch. The replacement character
// counts as invalid because JSON decoding puts it in place of bad bytes.
func (p *Problems) storable(field, text string) {
	p.Require(strings.IndexByte(text, 0) < 0, field, "must not contain a NUL character")
	p.Require(!strings.ContainsRune(text, utf8.RuneError), field, "must be valid UTF-8")
}

// Err returns the problems as one invalid_request error, or nil if there are none.
func (p Problems) Err() error {
	if len(p) == 0 {
		return nil
	}
	return p.refusal()
}

func (p Problems) refusal() *Error {
	sentences := make([]string, len(p))
	for i, problem := range p {
		sentences[i] = problem.Field + " " + problem.Message
	}
	return &Error{Reason: InvalidRequest, Detail: strings.Join(sentences, "; ") + ".", Fields: p}
}

// CheckID is Problems.ID for a request with a single field to check.
func CheckID(field, id string) error {
	var problems Problems
	problems.ID(field, id)
	return problems.Err()
}

// ListOf writes the allowed values of a field for a message, as in "a, b or c".
func ListOf[Value ~string](values []Value, conjunction string) string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " " + conjunction + " " + names[last]
}

// blankBraille shows as a space although Unicode calls it a symbol. People use it to make a name look empty.
const blankBraille = '\u2800'

func invisible(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) ||
		r >= utf8.RuneSelf && (r == blankBraille || unicode.In(r, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point))
}

// NewID is OptionalID for an id that is about to be stored. It also refuses padding, because " 1042" would be a
// second user who looks like 1042. Look-ups allow padding, because older releases stored such ids.
func (p *Problems) NewID(field, id string) {
	p.OptionalID(field, id)
	p.visible(field, id)
	p.Require(strings.TrimFunc(id, invisible) == id, field, "must not begin or end with a space or an invisible character")
}

// CheckNewID is Problems.NewID for a request with a single field to check.
func CheckNewID(field, id string) error {
	var problems Problems
	problems.NewID(field, id)
	return problems.Err()
}

// visible refuses text that only looks empty. A combining mark does not count, since it needs a base character.
func (p *Problems) visible(field, text string) {
	shows := func(r rune) bool { return !invisible(r) && !unicode.IsMark(r) }
	p.Require(text == "" || strings.ContainsFunc(text, shows), field, "must have a visible character")
}
