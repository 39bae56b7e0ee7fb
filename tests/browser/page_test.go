package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

// page is a tab. Its test fails if the console is not clean at the end.
type page struct {
	t   *testing.T
	ctx context.Context
	// expected matches the console messages that the test provokes, such as Chromium's own line for each refusal.
	expected string
	// firefox, if set, runs the scripts in place of Chromium.
	firefox *firefox
}

const refusals = "the server responded with a status of 4"

func open(t *testing.T, address string) *page {
	t.Helper()
	tab, closeTab := chromedp.NewContext(chromium)
	t.Cleanup(closeTab)
	must(t, chromedp.Do(tab))
	ctx, cancel := context.WithTimeout(tab, patience)
	t.Cleanup(cancel)

	p, console := &page{t: t, ctx: ctx}, chromedp.Console(ctx)
	t.Cleanup(func() {
		if t.Failed() {
			return
		}
		const last = "end of test"
		p.run(`console.log(%s)`, last)
		for message, err := range console {
			must(t, err)
			if message.Text == last {
				break
			}
			if p.expected == "" || !regexp.MustCompile(p.expected).MatchString(message.Text) {
				t.Errorf("console: %s", message)
			}
		}
	})
	p.do(chromedp.Navigate(address))
	return p
}

func openPlayground(t *testing.T, server string) *page {
	t.Helper()
	p := open(t, server+"/")
	p.settle()
	return p
}

func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	must(p.t, chromedp.Do(p.ctx, steps...))
}

// evaluate runs a script in which each %s stands for an argument, as a literal.
func evaluate[T any](p *page, script string, arguments ...any) T {
	p.t.Helper()
	literals := make([]any, len(arguments))
	for i, argument := range arguments {
		literal, err := json.Marshal(argument)
		must(p.t, err)
		literals[i] = literal
	}
	script = fmt.Sprintf(script, literals...)
	if p.firefox != nil {
		return command[T](p.firefox, "ExecuteScript", fields{"script": "return (" + script + ")"})
	}
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("%v, in: %s", err, script)
	}
	return value
}

func (p *page) run(script string, arguments ...any) {
	p.t.Helper()
	evaluate[chromedp.Void](p, script, arguments...)
}

func (p *page) waitUntil(condition string, arguments ...any) {
	p.t.Helper()
	p.run(`new Promise(function check(done) { (`+condition+`) ? done() : setTimeout(check, 20, done) })`, arguments...)
}

func (p *page) waitFor(selector string) {
	p.t.Helper()
	p.waitUntil(`document.querySelector(%s)?.checkVisibility()`, selector)
}

func (p *page) waitForText(selector, part string) {
	p.t.Helper()
	p.waitUntil(`[...document.querySelectorAll(%s)].some(e => e.checkVisibility() && e.textContent.includes(%s))`, selector, part)
}

// settle waits until the page shows the answer to the last change.
func (p *page) settle() {
	p.t.Helper()
	p.waitFor(`#request:not([inert]) + #output[aria-busy=false]`)
}

func (p *page) click(selector string) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p *page) press(selector, keys string) {
	p.t.Helper()
	p.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

// enter gives a control a value at once, and does not wait for the answer.
func (p *page) enter(selector, value string) {
	p.t.Helper()
	p.run(`((control, value) => {
		Object.assign(control, control.type === "checkbox" ? {checked: value === "true"} : {value});
		control.dispatchEvent(new Event("input", {bubbles: true}));
	})(document.querySelector(%s), %s)`, selector, value)
}

// setOptions takes name=value pairs with spaces between them.
func (p *page) setOptions(options string) {
	p.t.Helper()
	for option := range strings.FieldsSeq(options) {
		name, value, _ := strings.Cut(option, "=")
		p.enter("#option-"+name, value)
	}
	p.settle()
}

func (p *page) upload(field, path string) {
	p.t.Helper()
	path, err := filepath.Abs(path)
	must(p.t, err)
	p.do(chromedp.SetUploadFiles(chromedp.CSS("#"+field), []string{path}))
	p.waitForFile(field, filepath.Base(path))
}

func (p *page) waitForFile(field, name string) {
	p.t.Helper()
	p.waitUntil(`document.querySelector(%s)?.textContent === %s`, "#"+field+"-list li:last-child .name", name)
	p.settle()
}

// texts returns the text of each visible match.
func (p *page) texts(selector string) []string {
	p.t.Helper()
	return evaluate[[]string](p, `[...document.querySelectorAll(%s)].filter(e => e.checkVisibility()).map(e => e.textContent)`, selector)
}

func (p *page) expect(selector string, want ...string) {
	p.t.Helper()
	if got := p.texts(selector); !slices.Equal(got, want) {
		p.t.Errorf("%s shows %q, want %q", selector, got, want)
	}
}

// expectValues takes the ids of controls, each followed by the value that it should have.
func (p *page) expectValues(pairs ...string) {
	p.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		got := evaluate[string](p, `(c => String(c.type === "checkbox" ? c.checked : c.value))(document.getElementById(%s))`, pair[0])
		if got != pair[1] {
			p.t.Errorf("#%s has %q, want %q", pair[0], got, pair[1])
		}
	}
}

// check fails the test unless a condition holds now.
func (p *page) check(condition string, arguments ...any) {
	p.t.Helper()
	if !evaluate[bool](p, "Boolean("+condition+")", arguments...) {
		p.t.Errorf("untrue: %s, with %v", condition, arguments)
	}
}

// box is where an element lies in the window.
type box struct{ X, Y, Width, Height float64 }

func (p *page) boxOf(selector string) box {
	p.t.Helper()
	return evaluate[box](p, `document.querySelector(%s).getBoundingClientRect().toJSON()`, selector)
}

func (p *page) useSample(button string) {
	p.t.Helper()
	p.run(`document.querySelector("#annotations").open = true, document.querySelector("#image-list li")?.classList.add("old")`)
	p.click(button)
	p.waitFor("#image-list li:not(.old)")
	p.settle()
}

// pixel returns the red, green and blue at a point of a canvas.
func (p *page) pixel(canvas string, x, y int) [3]int {
	p.t.Helper()
	return evaluate[[3]int](p, `((copy) => {
		copy.drawImage(document.querySelector(%s), -%s, -%s);
		return [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)];
	})(new OffscreenCanvas(1, 1).getContext("2d"))`, canvas, x, y)
}

func (p *page) download(format string) []byte {
	p.t.Helper()
	folder := p.t.TempDir()
	_, err := chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllowAndName, DownloadPath: folder, EventsEnabled: new(true),
	})
	must(p.t, err)
	progress := chromedp.BrowserEvents(p.ctx, browser.DownloadProgress)
	p.enter("#format", format)
	p.settle()
	p.click("#download")
	for event, err := range progress {
		must(p.t, err)
		if event.State != browser.DownloadProgressStateInProgress {
			return read(p.t, filepath.Join(folder, event.GUID))
		}
	}
	return nil
}
