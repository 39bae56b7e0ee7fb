package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func (p *page) visit(step chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	p.do(step)
	p.settle()
}

// follow runs a script that leaves the page, and waits for an element of the next one.
// It asks again when a question is lost with the page, since one that returns from the cache has no load event.
func (p *page) follow(script, selector string) {
	p.t.Helper()
	p.run(`void setTimeout(() => ` + script + `)`)
	for arrived := false; !arrived; {
		arrived, _ = chromedp.Run(p.ctx, chromedp.Evaluate[bool](`document.querySelector("`+selector+`") !== null`))
		must(p.t, p.ctx.Err())
	}
}

func TestOptionsAndTextAreKeptInTheAddress(t *testing.T) {
	server := behindProxy(t, startServer(t), nil)
	p := openPlayground(t, server)
	const text = "a & b #1?\n100% 狗"
	p.upload("image", write(t, t.TempDir(), "private.jpg", read(t, sampleImage)))
	p.enter("#expression", text)
	p.enter("#boxes", "[[1, 2, 3, 4]]")
	p.enter("#format", "npz")
	p.setOptions("profile=lavt size=200 flip=true max_tokens=9")
	link := evaluate[string](p, `location.href`)
	if strings.Contains(link, "private") {
		t.Errorf("the address names the file: %s", link)
	}
	expectAll := func(p *page) {
		t.Helper()
		p.settle()
		p.expectValues("expression", text, "boxes", "[[1, 2, 3, 4]]", "format", "npz", "option-profile", "lavt", "option-size", "200", "option-flip", "true")
		p.expect("#token-facts", "2 expressions of 9 ids")
	}
	p.do(chromedp.Reload())
	expectAll(p)
	p.follow(`document.querySelector("nav a[href=docs]").click()`, "#schema-Options")
	p.follow(`document.querySelector("#playground").click()`, "#request")
	expectAll(p)
	expectAll(open(t, link))
}

func TestLinksAsPeopleTypeThem(t *testing.T) {
	server := startServer(t, "--dataset", "voc=voc:"+stores+"voc.tar")
	p := open(t, server+"/?profile=LAVT&size=200&flip=on&utm_source=mail&sample=image,expression")
	p.settle()
	p.expectValues("option-profile", "lavt", "option-flip", "true", "expression", "the dog on the left")
	p.expect("#view-facts", "200 × 200 · flipped")

	p.visit(chromedp.Navigate(server + "/?source=voc&split=val&index=0&size=10"))
	p.expectValues("source", "voc", "split", "val", "option-profile", "voc")
	p.expect("#view-facts", "10 × 10")

	p.expected = refusals
	p.visit(chromedp.Navigate(server + "/?profile=gone&expression=dog"))
	p.expectValues("option-profile", "gone")
	p.waitFor("[data-field=profile] .error")
}

func TestLongTextSurvivesAReload(t *testing.T) {
	p := openPlayground(t, startServer(t))
	polygon := "[[" + strings.Repeat("100.25, ", 50_000) + "1, 1]]"
	p.enter("#segmentation", polygon)
	p.settle()
	p.visit(chromedp.Reload())
	p.check(`document.querySelector("#segmentation").value === %s`, polygon)
}

func TestBackFromThePageCacheKeepsTheFileAndWorks(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.upload("image", logo(t))
	p.setOptions("size=20")
	p.run(`addEventListener("pageshow", (event) => (window.cached = event.persisted))`)
	p.follow(`document.querySelector("nav a[href=docs]").click()`, "#schema-Options")
	p.follow(`history.back()`, "#request")
	p.waitUntil(`window.cached`)
	p.expect("#image-list .name, #view-facts", "logo.png", "20 × 20")
	p.setOptions("size=30")
	p.expect("#view-facts", "30 × 30")
}

func TestTheSampleKeepsWhatIsYoursAndLeavesNothing(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.upload("mask", write(t, t.TempDir(), "mine.png", read(t, sampleMask)))
	p.enter("#expression", "the dog on the left") // The user's own, although the sample says the same.
	p.useSample("#sample")
	p.expect("#mask-list .name", "mine.png")
	p.useSample("#annotated-sample")
	p.useSample("#annotated-sample")
	p.expect("#mask-list .name", "mine.png", "sample-mask.png")
	p.upload("image", write(t, t.TempDir(), "own.jpg", read(t, sampleImage)))
	p.expect("#mask-list .name", "mine.png")
	p.expectValues("expression", "the dog on the left", "boxes", "")

	p.enter("#expression", "")
	p.enter("#boxes", "[[1, 2, 3, 4]]")
	p.useSample("#annotated-sample")
	p.expectValues("expression", "the dog on the left", "boxes", "[[1, 2, 3, 4]]")
	p.upload("image", sampleImage)
	p.expectValues("expression", "", "boxes", "[[1, 2, 3, 4]]")
}

func TestChangesOutliveAChangeOfProfile(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.useSample("#sample")
	p.setOptions("size=448 flip=true profile=caris") // Its own size is 448.
	p.setOptions("profile=lavt")
	p.expect("#view-facts, #reset", "Undo 2 changes to the profile", "448 × 448 · flipped")
	p.click("#reset")
	p.settle()
	p.expect("#view-facts, #reset", "480 × 480")
	p.expectValues("option-profile", "lavt")
}

func TestADatasetsOptionsLeaveWithIt(t *testing.T) {
	p := openPlayground(t, startServer(t, "--dataset", "voc=voc:"+stores+"voc.tar", "--dataset", "refer=refer-lmdb:"+stores+"refer-pyarrow.lmdb"))
	p.enter("#source", "voc")
	p.settle()
	p.expectValues("option-profile", "voc")
	p.enter("#source", "refer")
	p.enter("#mode", "val")
	p.settle()
	p.expectValues("option-profile", "cgformer", "option-resize_mask", "true")
	p.enter("#source", "voc")
	p.settle()
	p.enter("#source", "")
	p.expectValues("option-profile", "cgformer", "option-size", "480", "option-resize_mask", "false")
	p.upload("image", sampleImage)
	p.expect("#view-facts", "480 × 480")
}
