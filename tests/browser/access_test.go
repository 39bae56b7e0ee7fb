package browser

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/refprep/refprep/tests/launch"
)

func TestKeyIsAskedForAndNeverCopied(t *testing.T) {
	const key = "open-sesame"
	t.Setenv("REFPREP_API_KEY", key)
	p := open(t, startServer(t, "REFPREP_API_KEY="+key)+"/")
	p.expected = refusals
	p.waitFor("#key")
	p.press("#key", "wrong"+kb.Enter)
	p.waitUntil(`document.querySelector("dialog[open] #key-error")?.textContent.includes("the key is wrong")`)
	p.enter("#key", key)
	p.press("#key", kb.Enter)
	p.settle()
	p.press("#expression", "dog")
	p.setOptions("pad_to=longest")
	p.expect(words, "dog")

	for _, language := range languages {
		t.Run(language, func(t *testing.T) {
			if ids := runSnippet(t, p, language, t.TempDir()).Tensors["input_ids"].Data; !slices.Equal(ids, []float32{101, 3899, 102}) {
				t.Errorf("the code got the ids %v", ids)
			}
			if code := p.texts("#snippet")[0]; strings.Contains(code, key) {
				t.Errorf("the code holds the key:\n%s", code)
			}
		})
	}
}

func TestKeyDialogCancelsAndAsksAgain(t *testing.T) {
	const key = "open-sesame"
	p := open(t, startServer(t, "REFPREP_API_KEY="+key)+"/?expression=dog")
	p.expected = refusals
	p.waitFor("#key")
	p.press("#key", key+kb.Escape)
	p.waitForText("#problem", "needs its key")
	p.expect("dialog[open], " + words)

	p.click("#problem button")
	p.waitFor("#key")
	p.enter("#key", "open\x00sesame")
	p.press("#key", kb.Enter)
	p.waitForText("dialog[open] #key-error", "control character")
	p.enter("#key", key)
	p.press("#key", kb.Enter)
	p.settle()
	p.expect(words, "dog")
	p.check(`!(location.href + JSON.stringify([sessionStorage, localStorage])).includes(%s)`, key)
}

func TestCodeGainsAKeyThatIsAskedForLater(t *testing.T) {
	first := launch.Serve(t)
	p := openPlayground(t, first.URL)
	p.expected = refusals
	p.enter("#expression", "dog")
	p.settle()
	first.Kill()
	startServer(t, "--listen", first.Address(), "REFPREP_API_KEY=late")
	p.enter("#expression", "cat")
	p.waitFor("#key")
	p.press("#key", "late"+kb.Enter)
	p.settle()
	p.check(`document.querySelector("#snippet").textContent.includes("$REFPREP_API_KEY")`)
}

func TestAnotherOriginNeedsTheFlag(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><title>Another site</title>")
	}))
	t.Cleanup(site.Close)
	p := open(t, site.URL)
	// JSON needs a preflight, and the header has to be exposed.
	const call = `fetch(%s + "/v1/tokenize", {method: "POST", headers: {"Content-Type": "application/json"}, body: '{"expression": "dog"}'})
		.then(async (reply) => (await reply.json()).tensors.input_ids.data[1] + " " + reply.headers.get("Refprep-Truncated"), () => "blocked")`
	p.expected = "blocked by CORS policy|net::ERR_FAILED"
	for _, tt := range []struct {
		flags []string
		want  string
	}{
		{[]string{"--cors-origin", site.URL}, "3899 0"},
		{[]string{"--cors-origin", "https://app.example.com"}, "blocked"},
		{nil, "blocked"},
	} {
		if got := evaluate[string](p, call, startServer(t, tt.flags...)); got != tt.want {
			t.Errorf("with %q: %s, want %s", tt.flags, got, tt.want)
		}
	}
}
