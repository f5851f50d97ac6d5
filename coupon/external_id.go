package coupon

import (
	"bytes"
	"errors"
	"reflect"

	"github.com/segmentio/encoding/json"
)

// ExternalID is the shop's own id for a user or an order. Shops send either strings or integers, and 42 and "42" must
// be the same user.
type ExternalID string

// UnmarshalJSON takes a string, or an integer as its exact digits, since a float64 would merge ids above 2^53.
// Like the standard types, it leaves id alone on null.
func (id *ExternalID) UnmarshalJSON(data []byte) error {
	if isInteger(data) {
		*id = ExternalID(data)
		return nil
	}
	// Anything but a string or null fails here with an *json.UnmarshalTypeError. It must reach the calling decoder
	// unwrapped, or that one would not add the field's name.
	err := json.Unmarshal(data, (*string)(id))
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		mismatch.Type = reflect.TypeFor[ExternalID]()
	}
	return err
}

// isInteger reports whether a JSON value is a number with neither fraction nor exponent.
func isInteger(value []byte) bool {
	digits := bytes.TrimPrefix(value, []byte("-"))
	return len(digits) > 0 && !bytes.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
}
