package browser

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestSampleByKeyboard(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.do(chromedp.KeyEvent(kb.Tab + kb.Enter + kb.Tab + kb.Enter)) // The skip link, and then the first button past the form.
	p.waitForFile("image", "sample.jpg")
	p.expect(words, "the", "dog", "on", "the", "left")
	p.check(`document.activeElement.id === "output"`)

	p.press("#image-list button", kb.Enter)
	p.settle()
	p.waitFor("#welcome")
	p.check(`document.activeElement.id === "image"`)
}

func TestEveryControlHasANameForAScreenReader(t *testing.T) {
	server := startServer(t)
	p := openPlayground(t, server)
	p.useSample("#annotated-sample")
	p.run(`document.querySelectorAll("details").forEach(d => d.open = true)`)
	tree, err := chromedp.Call(p.ctx, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	must(t, err)
	roles, controls := strings.Fields("button textbox searchbox combobox checkbox link image application"), 0
	for _, node := range tree.Nodes {
		if node.Ignored || node.Role == nil || !slices.Contains(roles, decode[string](t, node.Role.Value)) {
			continue
		}
		controls++
		if node.Name == nil || string(node.Name.Value) == `""` {
			t.Errorf("a %s has no name", node.Role.Value)
		}
	}
	if controls < 40 {
		t.Errorf("only %d controls were found", controls)
	}
}

// The browser makes these events itself, as it does for a file from the desktop.
func TestDropAndPaste(t *testing.T) {
	p := openPlayground(t, startServer(t))
	drop := func(selector, path string) {
		t.Helper()
		target := p.boxOf(selector)
		for _, step := range []input.DispatchDragEventType{input.DispatchDragEventTypeDragEnter, input.DispatchDragEventTypeDragOver, input.DispatchDragEventTypeDrop} {
			_, err := chromedp.Call(p.ctx, input.DispatchDragEvent, input.DispatchDragEventParams{
				Type: step, X: target.X + 10, Y: target.Y + 10, Data: &input.DragData{Items: []*input.DragDataItem{}, Files: []string{path}, DragOperationsMask: 1},
			})
			must(t, err)
		}
	}
	drop("#welcome", write(t, t.TempDir(), "dropped.jpg", read(t, sampleImage)))
	p.waitForFile("image", "dropped.jpg")
	p.click("#annotations summary")
	drop("[data-field=mask]", write(t, t.TempDir(), "mask.png", read(t, sampleMask)))
	p.waitForFile("mask", "mask.png")
	p.expect(".dragging")

	p.click("#expression") // A click lets the page write to the clipboard.
	p.run(`fetch("static/sample-mask.png").then(reply => reply.blob()).then(file => navigator.clipboard.write([new ClipboardItem({"image/png": file})]))`)
	_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Commands: []string{"paste"}})
	must(t, err)
	p.waitForFile("image", "image.png")
	p.expect("#original-facts", "640 × 427 · PNG")
}

func TestOnAPhoneTheResultOrTheErrorComesIntoView(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.expected = refusals
	p.do(chromedp.EmulateViewport(390, 740))
	expectInView := func(selector string) {
		t.Helper()
		if where := p.boxOf(selector); where.Height == 0 || where.Y < 0 || where.Y+where.Height > 740 {
			t.Errorf("%s is at %+v", selector, where)
		}
	}
	p.useSample("#sample")
	expectInView("#original")
	p.run(`scrollTo(0, 0)`)
	p.press("#expression", " now")
	p.settle()
	expectInView("#expression") // Typing must not move the page.
	p.upload("image", pdf(t))
	expectInView("#problem")
}

func TestNothingIsCutOffAtAnyWidth(t *testing.T) {
	server := startServer(t)
	p := openPlayground(t, server)
	p.useSample("#annotated-sample")
	p.enter("#expression", strings.Repeat("x", 99))
	p.upload("mask", write(t, t.TempDir(), strings.Repeat("long", 40)+".png", read(t, sampleMask)))
	expectToFit := func(selector string) {
		t.Helper()
		for _, width := range []int64{360, 600, 830, 1024, 1280, 1440} {
			p.do(chromedp.EmulateViewport(width, 740))
			if cut := evaluate[int](p, `Math.max(...[...document.querySelectorAll(%s)].map(e => e.scrollWidth - e.clientWidth))`, selector); cut > 0 {
				t.Errorf("at %d, %s is %d pixels too wide", width, selector, cut)
			}
		}
	}
	expectToFit("html, .scroll")
	p.do(chromedp.Navigate(server + "/docs"))
	p.waitFor("#schema-Options")
	expectToFit("html, main")
}
