package api

import (
	"bytes"
	"slices"

	"github.com/gofiber/fiber/v2"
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
