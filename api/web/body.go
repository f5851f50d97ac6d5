package web

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/segmentio/encoding/json"
	"github.com/valyala/fasthttp"

	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
)

const (
	// MaxJSONBytes is the largest JSON body but for a cart, which may have 500 lines.
	MaxJSONBytes = 64 << 10
	maxCartBytes = 1 << 20
	// maxJSONDepth bounds the decoder's stack, which grows by hundreds of bytes for each bracket.
	maxJSONDepth = 16
	// maxDrainBytes is how much of a body that nobody wanted is read to keep its connection.
	maxDrainBytes = 1 << 20
)

var (
	errJSONTooLarge = coupon.Refuse(coupon.TooLarge, "A JSON body may have at most 64 KiB, and an order or a return 1 MiB.")
	errEncoded      = coupon.Refuse(coupon.UnsupportedEncoding, "Send the body without a Content-Encoding.")
	errTooDeep      = coupon.Invalid("body", "must not be nested more than 16 deep")
	errCutShort     = coupon.Invalid("body", "did not arrive whole")
)

// bodyOf returns the request's body as it arrives. The caller must bound what it reads.
func bodyOf(c *fiber.Ctx) (io.Reader, error) {
	if encoding := c.Request().Header.ContentEncoding(); len(encoding) > 0 && !bytes.EqualFold(encoding, []byte("identity")) {
		return nil, errEncoded
	}
	if stream := c.Context().RequestBodyStream(); stream != nil {
		return stream, nil
	}
	return bytes.NewReader(c.Request().Body()), nil
}

// FinishBody keeps the unread rest of a body from being taken for the connection's next request.
func FinishBody(exchange *fasthttp.RequestCtx) {
	stream := exchange.RequestBodyStream()
	if stream == nil {
		return
	}
	// A chunked body that has been read to its end blocks if it is read again.
	if length := exchange.Request.Header.ContentLength(); length < 0 || length > maxDrainBytes {
		exchange.SetConnectionClose()
	} else if _, err := io.Copy(io.Discard, stream); err != nil {
		exchange.SetConnectionClose()
	}
}

// ReadJSON reads a body that has only the fields of Input. No body at all is an empty object.
func ReadJSON[Input any](c *fiber.Ctx) (Input, error) {
	return readJSON[Input](c, MaxJSONBytes, json.DisallowUnknownFields)
}

// ReadCartJSON is ReadJSON for a body with lines.
func ReadCartJSON[Input any](c *fiber.Ctx) (Input, error) {
	return readJSON[Input](c, maxCartBytes, json.DisallowUnknownFields)
}

// ReadLenientJSON ignores unknown fields, which entry pages that were written for other servers send.
func ReadLenientJSON[Input any](c *fiber.Ctx) (Input, error) {
	return readJSON[Input](c, MaxJSONBytes, 0)
}

func readJSON[Input any](c *fiber.Ctx, maxBytes int, strictness json.ParseFlags) (input Input, err error) {
	data, err := jsonBytes(c, maxBytes)
	if err != nil {
		return input, err
	}
	return decodeJSON[Input](data, strictness)
}

func decodeJSON[Input any](data []byte, strictness json.ParseFlags) (input Input, err error) {
	if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))); len(data) == 0 {
		return input, nil
	}
	if nestsTooDeep(data) {
		return input, errTooDeep
	}
	rest, err := json.Parse(data, &input, strictness)
	if err != nil {
		return input, explainJSON(err)
	}
	if len(rest) > 0 {
		return input, coupon.Invalid("body", "must be one JSON object with nothing after it")
	}
	return input, nil
}

// nestsTooDeep leaves every other fault to the decoder, which stops at the first.
func nestsTooDeep(data []byte) bool {
	depth, inString := 0, false
	for i := 0; i < len(data) && depth <= maxJSONDepth; i++ {
		switch character := data[i]; {
		case character == '"':
			inString = !inString
		case inString:
			if character == '\\' {
				i++
			}
		case character == '[' || character == '{':
			depth++
		case character == ']' || character == '}':
			depth--
		}
	}
	return depth > maxJSONDepth
}

func jsonBytes(c *fiber.Ctx, maxBytes int) ([]byte, error) {
	body, err := bodyOf(c)
	if err != nil {
		return nil, err
	}
	var data []byte
	switch length := c.Request().Header.ContentLength(); {
	case length > maxBytes:
		return nil, errJSONTooLarge
	case length >= 0:
		data = make([]byte, length)
		_, err = io.ReadFull(body, data)
	default:
		data, err = io.ReadAll(io.LimitReader(body, int64(maxBytes)+1))
	}
	switch {
	case err != nil:
		return nil, errCutShort
	case len(data) > maxBytes:
		return nil, errJSONTooLarge
	default:
		return data, nil
	}
}

var arrayIndex, lastIndex = regexp.MustCompile(`\.(\d+)`), regexp.MustCompile(`\.\d+$`)

func explainJSON(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return explainMismatch(mismatch)
	}
	// The decoder has no type for this error.
	if quoted, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		field, _ := strconv.Unquote(quoted)
		return coupon.Invalid(field, "is not a field of this request")
	}
	return coupon.Invalid("body", "is not valid JSON")
}

func explainMismatch(mismatch *json.UnmarshalTypeError) error {
	field := arrayIndex.ReplaceAllString(lastIndex.ReplaceAllString(mismatch.Field, ""), "[$1]")
	switch {
	case field == "":
		return coupon.Invalid("body", "must be a JSON object")
	case strings.HasSuffix(mismatch.Value, " overflows"):
		return coupon.Invalid(field, "has too many digits")
	case lastIndex.MatchString(mismatch.Field):
		return coupon.Invalid(field, "must be an array, each item "+jsonTypeOf(mismatch.Type))
	default:
		return coupon.Invalid(field, "must be "+jsonTypeOf(mismatch.Type))
	}
}

func jsonTypeOf(goType reflect.Type) string {
	if goType == reflect.TypeFor[wire.ExternalID]() {
		return "a string or an integer"
	}
	switch goType.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "an array"
	case reflect.Struct:
		return "an object"
	default:
		return "an integer"
	}
}
