package api

import (
	"bytes"
	"slices"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/internal/coupon"
)

// dropBlankParameters reads "?round=&userId=7", as a form with an empty box sends it, like "?userId=7".
// It leaves writes alone: a blank "dryRun=" is a mistake, and must not import for real.
func dropBlankParameters(c *fiber.Ctx) {
	uri := c.Request().URI()
	query := uri.QueryString()
	if !c.Request().Header.IsGet() || !bytes.HasSuffix(query, []byte("=")) && !bytes.Contains(query, []byte("=&")) {
		return
	}
	filled := slices.DeleteFunc(bytes.Split(query, []byte("&")), func(pair []byte) bool { return bytes.IndexByte(pair, '=') == len(pair)-1 })
	uri.SetQueryStringBytes(bytes.Join(filled, []byte("&")))
}

// checkQuery refuses a write with a parameter that it does not take. Ignoring it would make
// "?dry_run=true" import for real, and "cancel?onlyIfHeld=true" refund a paid order.
func (op operation) checkQuery(c *fiber.Ctx) error {
	request := c.Request()
	if request.Header.IsGet() || request.Header.IsHead() || len(request.URI().QueryString()) == 0 || inEventAPI(c) {
		return nil
	}
	for name := range c.Queries() {
		if !slices.Contains(op.Parameters, parameter{Name: name, In: "query"}) {
			return coupon.Invalid(name, "is not a query parameter of this request")
		}
	}
	return nil
}
