// Package web is what the API, the console and the participants' page share: the use cases, reading a
// request, explaining an error, headers and assets, and the way pages write money, numbers and codes.
package web

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"path"
	"strings"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"
)

// contentSecurityPolicy lets a page load only its own files. It forbids inline scripts and styles, so
// injected HTML could not run.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors "

// SetPageHeaders sets the security and caching headers of a page or a fragment of one. Only the origins
// given may show it in a frame.
func SetPageHeaders(c *fiber.Ctx, frameAncestors ...string) {
	c.Set(fiber.HeaderContentSecurityPolicy, contentSecurityPolicy+cmp.Or(strings.Join(frameAncestors, " "), "'none'"))
	c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
	c.Set(fiber.HeaderReferrerPolicy, "same-origin")
	c.Set(fiber.HeaderCacheControl, "no-store")
}

// Render answers with HTML.
func Render(c *fiber.Ctx, page templ.Component) error {
	c.Response().ResetBody()
	return page.Render(c.UserContext(), c.Type("html", "utf-8"))
}

// Assets maps a file's name to its URL. The URLs change with the content, so browsers may cache them forever.
type Assets map[string]string

// ServeAssets serves the folder "assets" of files from memory, under a URL prefix. One version names them all, so that
// a script can import another by its name alone.
func ServeAssets(router fiber.Router, prefix string, files fs.FS) (Assets, error) {
	entries, err := fs.ReadDir(files, "assets")
	if err != nil {
		return nil, err
	}
	contents, sum := map[string][]byte{}, sha256.New()
	for _, entry := range entries {
		if contents[entry.Name()], err = fs.ReadFile(files, "assets/"+entry.Name()); err != nil {
			return nil, err
		}
		sum.Write(contents[entry.Name()])
	}
	assets, version := Assets{}, hex.EncodeToString(sum.Sum(nil)[:6])
	for name, content := range contents {
		assets[name] = prefix + version + "/" + name
		router.Get(prefix+":version/"+name, func(c *fiber.Ctx) error {
			SetPageHeaders(c)
			// During an upgrade, a request for another node's version may arrive here. That response must not be cached.
			if c.Params("version") == version {
				c.Set(fiber.HeaderCacheControl, "public, max-age=31536000, immutable")
			}
			return c.Type(path.Ext(name), "utf-8").Send(content)
		})
	}
	return assets, nil
}
