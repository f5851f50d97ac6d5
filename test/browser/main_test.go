//go:build browser

// Package browser_test uses the console and the participants' page in a real Chromium. It finds
// controls by their labels and texts, as people do.
package browser_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// startChromium starts a browser with a profile of its own, which lasts as long as the test.
func startChromium(t *testing.T) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("accept-lang", "en"))
	if path := os.Getenv("DIBS_TEST_BROWSER"); path != "" {
		options = append(options, chromedp.ExecPath(path))
	}
	allocator, end := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(end)
	browser, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	require.NoError(t, chromedp.Do(browser), "install Chromium, or name a browser in DIBS_TEST_BROWSER")
	return browser
}
