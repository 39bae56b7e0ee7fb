package browser

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const (
	tensorNames = "#tensors td:nth-child(1)"
	shapes      = "#tensors td:nth-child(3)"
	words       = ".chip.word span"
)

func TestUploadTypeAndChangeTheProfile(t *testing.T) {
	p := openPlayground(t, behindProxy(t, startServer(t), nil))
	p.upload("image", sampleImage)
	p.expect("#original-facts", "640 × 427 · JPEG")
	p.press("#expression", "red ball")
	p.settle()
	p.expect(tensorNames, "pixel_values", "input_ids", "attention_mask")
	p.expect(shapes, "[1, 3, 480, 480]", "[1, 20]", "[1, 20]")
	p.expect(".chip small", "101", "2417", "3608", "102", "0")
	if stages := p.texts("#timing span:first-child"); !slices.Contains(stages, "decode") {
		t.Errorf("the stages are %q", stages)
	}

	p.setOptions("profile=mmdet")
	p.expect("#view-facts", "1199 × 800 · padded to 1216 × 800")
	p.expectValues("option-size", "1333x800")
}

func TestProbeAndHistogramsEqualTheAPI(t *testing.T) {
	server := startServer(t)
	p := openPlayground(t, server)
	p.upload("image", sampleImage)
	p.enter("#expression", "dog")
	const width, height, x, y = 40, 30, 21, 25 // On the red ball.
	for _, options := range []string{
		"layout=chw", "layout=hwc channels=bgr", "dtype=float16 channels=bgr", "dtype=uint8 layout=hwc", "dtype=float16 layout=hwc",
		"outputs=input_ids:pixel_values,pixel_values:x", "outputs=attention_mask", "repeat_images=true flip=true",
	} {
		options = fmt.Sprintf("size=%dx%d %s", width, height, options)
		p.run(`document.querySelector("#reset").click()`)
		p.setOptions(options)
		point := evaluate[[2]float64](p, `{
			const box = document.querySelector("#view").getBoundingClientRect();
			[box.left + box.width * %s, box.top + box.height * %s];
		}`, (x-0.5)/width, (y+0.5)/height)
		p.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, point[0], point[1]))
		p.waitUntil(`document.querySelector("#pixel dd").textContent === %s`, strconv.Itoa(x-1))
		p.press("#view", kb.ArrowRight)

		order := []string{"R", "G", "B"}
		if strings.Contains(options, "bgr") {
			slices.Reverse(order)
		}
		p.expect("#pixel dt", append([]string{"x", "y"}, order...)...)
		p.expect("#histograms h3", order...)
		p.expect(".chip small", "101", "3899", "102", "0")

		request := fields{"image": read(t, sampleImage), "layout": "chw", "outputs": "pixel_values"}
		values := decode[answer](t, callAPI(t, server+"/v1/preprocess?"+strings.ReplaceAll(options, " ", "&"), request)).Tensors["pixel_values"].Data
		shown, ranges := p.texts("#pixel [data-channel] dd"), p.texts("#histograms .facts")
		for c, channel := range slices.Collect(slices.Chunk(values, width*height)) {
			if got, want := decode[float32](t, []byte(shown[c])), channel[y*width+x]; got != want {
				t.Errorf("%s: channel %d shows %v, want %v", options, c, got, want)
			}
			if low, high := fmt.Sprintf("min %.4g ", slices.Min(channel)), fmt.Sprintf("max %.4g", slices.Max(channel)); !strings.HasPrefix(ranges[c], low) || !strings.HasSuffix(ranges[c], high) {
				t.Errorf("%s: histogram %d says %q, want %s and %s", options, c, ranges[c], low, high)
			}
		}
		if len(values) != 3*width*height {
			t.Errorf("%s: the API gave %d values", options, len(values))
		}
	}
}

func TestTokensMarkPaddingUnknownAndCutWords(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.enter("#expression", "a 🐕\n\none two three four five six")
	p.setOptions("max_tokens=6")
	p.expect(".chip.unknown span", "[UNK]")
	p.expect(".chip.padding span", "padding × 2")
	p.expect(".chip.cut span", "six", "[SEP]")
	p.setOptions("keep_sep=true")
	p.expect(".chip.cut span", "five", "six")
}

func TestAnnotationsFollowTheResizeAndTheFlip(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.upload("image", sampleImage)
	p.setOptions("size=320x213")
	const x, y = 80, 160 // On the left dog.
	bare := p.pixel("#view", x, y)
	p.upload("mask", sampleMask)
	p.upload("label", sampleMask)
	p.enter("#boxes", "[[100, 0, 200, 427]]")
	p.settle()
	p.expect(shapes, "[1, 3, 213, 320]", "[1, 1, 427, 640]", "[1, 427, 640]", "[1, 1, 4]")
	tinted := p.pixel("#view", x, y)

	p.click("#resize-masks")
	p.setOptions("flip=true")
	p.expect("#unresized")
	p.expect(shapes, "[1, 3, 213, 320]", "[1, 1, 213, 320]", "[1, 213, 320]", "[1, 1, 4]")
	p.expect("#tensors tr:last-child td:nth-child(4)", "[219, 0, 269, 213]")
	if flipped := p.pixel("#view", 319-x, y); tinted == bare || flipped != tinted {
		t.Errorf("the dog is %v, with its mask %v, and flipped %v", bare, tinted, flipped)
	}
}

func TestErrorsAppearBesideTheirField(t *testing.T) {
	server := startServer(t)
	p := openPlayground(t, server)
	p.expected = refusals
	p.upload("image", write(t, t.TempDir(), "page.jpg", []byte("<html>Not found</html>")))
	p.expect("[data-field=image] .error", decode[answer](t, callAPI(t, server+"/v1/preprocess", fields{"image": []byte("<html>Not found</html>")})).Detail)

	p.upload("image", sampleImage)
	p.setOptions("std=<b>0</b>") // In a closed group.
	p.expect("[data-field=std] .error", decode[answer](t, callAPI(t, server+"/v1/preprocess", fields{"std": "<b>0</b>"})).Detail)
	p.expect("[data-field=image] .error")
	p.expect("#results")

	p.click("#reset")
	p.settle()
	p.expect(".error, #problem")
	p.waitFor("#results")
}

func TestANewOptionGetsAControl(t *testing.T) {
	server := startServer(t)
	spec := bytes.Replace(callAPI(t, server+"/openapi.json", nil), []byte(`"auto_orient":{`),
		[]byte(`"gamma":{"type":"string","enum":["off","srgb"],"x-group":"Colour","x-order":99},"auto_orient":{`), 1)
	p := openPlayground(t, behindProxy(t, server, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/openapi.json" {
			_, _ = w.Write(spec)
		}
		return r.URL.Path == "/openapi.json"
	}))
	p.expected = refusals
	p.enter("#expression", "dog")
	p.setOptions("gamma=srgb")
	p.expect("details:has([data-field=gamma] select[aria-invalid]) summary", "Colour")
}

func TestFindingAnOption(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.click("[data-group=Text] summary")
	p.press("#option-search", "COCO corner")
	p.expect("#option-groups label", "box_format")
	p.press("#option-search", " zebra")
	p.waitFor("#no-option")
	p.enter("#option-search", "")
	p.expect("#option-groups details[open] summary", "Text")
}

func TestProfileWithoutTextKeepsTheExpressionUnsent(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.useSample("#sample")
	p.setOptions("tokenizer=none")
	p.expect(tensorNames, "pixel_values")
	p.expect("#expression-hint", "not sent: this profile takes no text")
	p.setOptions("tokenizer=clip")
	p.expect(".chip.special span", "<|startoftext|>", "<|endoftext|>")
}

func TestStaleRepliesAreIgnored(t *testing.T) {
	arrived, abandoned := make(chan struct{}), make(chan struct{})
	p := openPlayground(t, behindProxy(t, startServer(t), func(_ http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Query().Get("variant"), "size=11") {
			return false
		}
		close(arrived)
		<-r.Context().Done()
		close(abandoned)
		return true
	}))
	await := func(event chan struct{}, failure string) {
		select {
		case <-event:
		case <-p.ctx.Done():
			t.Fatal(failure)
		}
	}
	p.upload("image", sampleImage)
	p.enter("#option-size", "11")
	await(arrived, "the slow request never came")
	p.setOptions("size=22")
	await(abandoned, "the slow request was not cancelled")
	p.expect("#view-facts, #problem", "22 × 22")

	// A reply that has fully arrived cannot be cancelled. Hold one back at its last step.
	p.run(`{
		const decode = createImageBitmap;
		window.createImageBitmap = async (file) => {
			window.createImageBitmap = decode;
			const picture = await decode(file);
			await new Promise((release) => (window.release = release));
			return picture;
		};
	}`)
	p.enter("#option-size", "33")
	p.waitUntil(`window.release`)
	p.setOptions("size=44")
	p.run(`release(), new Promise((done) => setTimeout(done))`)
	p.expect("#view-facts, #problem", "44 × 44")
}

func TestSteppingThroughDatasets(t *testing.T) {
	server := startServer(t, "--dataset", "refer=refer-lmdb:"+stores+"refer-pyarrow.lmdb",
		"--dataset", "voc=voc:"+stores+"voc.tar", "--dataset", "sound=clotho:"+stores+"clotho")
	p := openPlayground(t, server)
	expectRecord := func(dataset, query, key string) {
		t.Helper()
		p.settle()
		type reply struct{ Meta struct{ Records []fields } }
		records := decode[reply](t, callAPI(t, server+"/v1/datasets/"+dataset+"/samples?format=summary&"+query, nil)).Meta.Records
		if shown := p.texts("#record dd"); !slices.Contains(shown, fmt.Sprint(records[0][key])) {
			t.Errorf("%s %s: the page shows %q, want %v", dataset, query, shown, records[0])
		}
	}
	if sources := evaluate[[]string](p, `[...document.querySelector("#source").options].map(o => o.value)`); !slices.Equal(sources, []string{"", "refer", "voc", "sound"}) {
		t.Errorf("the sources are %q", sources)
	}

	p.enter("#source", "refer")
	expectRecord("refer", "index=0", "img_name")
	p.expect("#token-facts", "3 expressions of 20 ids")
	p.enter("#mode", "val")
	p.settle()
	p.expect(words, "round", "thing")
	p.waitUntil(`document.querySelector("#option-resize_mask").checked`)
	p.press("#next", kb.Enter+kb.Enter)
	expectRecord("refer", "index=2", "img_name")
	p.click("#previous")
	expectRecord("refer", "index=1", "img_name")

	p.enter("#source", "voc")
	p.press("#next", strings.Repeat(kb.Enter, 4))
	expectRecord("voc", "index=2", "name") // The last.
	p.expect(tensorNames, "pixel_values", "label")
	p.waitUntil(`document.querySelector("#option-profile").value === "voc"`)
	p.enter("#split", "val")
	expectRecord("voc", "index=0&split=val", "name")

	p.enter("#source", "sound")
	p.press("#next", kb.Enter)
	expectRecord("sound", "index=1", "caption")
	p.expect(tensorNames, "features", "tokens", "lengths", "order")
	p.expect("#pictures, #option-section")
	p.check(`document.querySelector("#features").height === 64`)

	p.enter("#source", "voc")
	p.enter("#split", "val")
	p.expected = refusals
	p.enter("#index", "9")
	p.settle()
	p.expect("[data-field=index] .error", decode[answer](t, callAPI(t, server+"/v1/datasets/voc/samples?index=9&split=val", nil)).Detail)
}
