package browser

import (
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/refprep/refprep/tests/launch"
)

func TestAnImageIsUploadedOnceAndTypingUploadsNothing(t *testing.T) {
	var uploads atomic.Int32
	held := make(chan struct{})
	release := sync.OnceFunc(func() { close(held) })
	defer release()
	p := openPlayground(t, behindProxy(t, startServer(t), func(_ http.ResponseWriter, r *http.Request) bool {
		if r.ContentLength > 100_000 {
			uploads.Add(1)
			<-held
		}
		return false
	}))
	path, err := filepath.Abs(noise(t))
	must(t, err)
	p.do(chromedp.SetUploadFiles(chromedp.CSS("#image"), []string{path}))
	p.waitFor("#status:not(.unseen)")
	p.waitForText("#progress", "sent 1.50 MB of 1.50 MB")
	p.press("#expression", "do") // While the upload is under way.
	release()
	p.settle()
	p.press("#expression", "g")
	p.settle()
	p.enter("#expression", "dog\none two three")
	p.enter("#format", "oip")
	p.setOptions("max_tokens=4")
	p.expect(shapes, "[2, 3, 480, 480]", "[2, 4]", "[2, 4]")
	p.expect(".chip.cut span", "[SEP]")
	p.expect("#status:not(.unseen)")
	if uploads.Load() != 1 {
		t.Errorf("%d uploads for an image and its text", uploads.Load())
	}
	p.setOptions("size=100")
	if uploads.Load() != 2 {
		t.Errorf("%d more uploads for a new size", uploads.Load()-1)
	}
}

func TestAStoppedServerGivesAMessageAndRetry(t *testing.T) {
	server := launch.Serve(t)
	p := openPlayground(t, server.URL)
	p.expected = "net::ERR_"
	p.useSample("#sample")
	server.Kill()
	p.setOptions("size=100")
	p.waitForText("#problem", "No answer came")
	p.expect("#results")

	startServer(t, "--listen", server.Address())
	p.click("#problem button")
	p.settle()
	p.expect("#view-facts, #problem", "100 × 100")
}

func TestAPausedServerGivesAMessageAndRetry(t *testing.T) {
	server := launch.Serve(t)
	p := openPlayground(t, server.URL)
	p.useSample("#sample")
	must(t, server.Process.Signal(syscall.SIGSTOP))
	p.enter("#option-size", "100")
	p.waitForText("#status:not(.unseen)", "has not answered")
	p.click("#stalled")
	p.waitForText("#status:not(.unseen)", "Working")
	must(t, server.Process.Signal(syscall.SIGCONT))
	p.settle()
	p.expect("#view-facts, #problem, #status:not(.unseen)", "100 × 100")
}
