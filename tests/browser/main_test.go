// Package browser drives the playground in headless Chromium, and its main path in Firefox.
// It is a module of its own, which keeps the browser driver out of the server's dependencies.
package browser

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// patience bounds one test. Only a failure waits this long.
const patience = 3 * time.Minute

var chromium context.Context

func TestMain(m *testing.M) {
	stop, err := startChromium()
	if err != nil {
		fmt.Fprintln(os.Stderr, "These tests need Chromium. Install it (on Debian, apt-get install chromium), or name it in REFPREP_CHROMIUM:", err)
		os.Exit(1)
	}
	defer stop()
	m.Run()
}

func startChromium() (stop func(), _ error) {
	path, err := exec.LookPath(cmp.Or(os.Getenv("REFPREP_CHROMIUM"), "chromium"))
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1440, 1000), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium does not start as root with its sandbox.
	)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	chromium, _ = chromedp.NewContext(allocator)
	if err := chromedp.Do(chromium); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
