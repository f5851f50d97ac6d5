package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"github.com/dibs/dibs/internal/coupon"
)

// Call makes one attempt, and returns its line of the delivery log.
func Call[Data any](ctx context.Context, sender *Sender, to coupon.Endpoint, message Message[Data]) coupon.CallResult {
	status, err := attempt(ctx, sender, to, message)
	if err != nil {
		// An error may repeat bytes of the other side's that Postgres cannot hold.
		return coupon.CallResult{Error: strings.ToValidUTF8(strings.ReplaceAll(err.Error(), "\x00", ""), "")}
	}
	return coupon.CallResult{HTTPStatus: int32(status)}
}

// attempt leaves the URL out of its error.
func attempt[Data any](ctx context.Context, sender *Sender, to coupon.Endpoint, message Message[Data]) (status int, err error) {
	body, err := json.Marshal(message)
	if err != nil {
		return 0, err
	}
	status, err = sender.post(ctx, to, message.ID, body)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	return status, err
}
