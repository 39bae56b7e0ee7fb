package browser

import (
	"fmt"
	"math"
	"testing"
)

const fixtures = "../../internal/decode/"

func TestTransparencyIsExplainedAndOneClickMendsIt(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.upload("image", logo(t))
	p.expect("#warnings code", "transparency_dropped")
	p.expect("#original-facts", "90 × 90 · PNG · transparent where grey")
	if corner, shown := p.pixel("#view", 5, 5), p.pixel("#original", 5, 5); corner != [3]int{} || shown == corner {
		t.Errorf("the model sees %v in the corner, and the original has %v", corner, shown)
	}

	p.click("#warnings button")
	p.settle()
	p.expect("#warnings li")
	p.expectValues("option-background", "ffffff")
	if corner, middle := p.pixel("#view", 5, 5), p.pixel("#view", 240, 240); corner != [3]int{255, 255, 255} || middle != [3]int{} {
		t.Errorf("over white, the corner is %v and the middle %v", corner, middle)
	}
}

func TestWarningsOfTheImageAndOfTheTextAppearTogether(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.upload("image", fixtures+"tiff/testdata/files/rgba8.tif")
	p.enter("#expression", "a 🐕")
	p.settle()
	p.expect("#warnings code", "transparency_dropped", "unknown_words")
	p.expect("#status-text", "The result is ready, with 2 warnings.")
}

func TestNoWarningIsAboutTextThatWasNeverTyped(t *testing.T) {
	folder := t.TempDir()
	write(t, folder, "vocab.txt", []byte("[PAD]\n[UNK]\n[CLS]\n[SEP]\n狗\n"))
	p := open(t, startServer(t, "--profiles", write(t, folder, "profiles.yaml", []byte("tiny: {vocab: vocab.txt}")))+"/?profile=tiny&sample=image&expression=狗")
	p.settle()
	p.expect(words, "狗")
	p.expect("#warnings li")
}

func TestOriginalIsAsTheServerReadsIt(t *testing.T) {
	server := startServer(t)
	p := openPlayground(t, server)
	for _, file := range []string{fixtures + "webp/testdata/files/orientation-5.webp", fixtures + "tiff/testdata/files/cmyk.tif", portrait(t)} {
		p.upload("image", file)
		for _, options := range []string{"auto_orient=true", "auto_orient=false"} {
			p.setOptions("flip=true channels=bgr " + options)
			original := decode[answer](t, callAPI(t, server+"/v1/preprocess?outputs=original&"+options, fields{"image": read(t, file)})).Tensors["original"]
			height, width := original.Shape[1], original.Shape[2]
			p.check(`document.querySelector("#original-facts").textContent.startsWith(%s)`, fmt.Sprintf("%d × %d", width, height))
			shown := evaluate[[2]float64](p, `(c => [c.width, c.height])(document.querySelector("#original"))`)
			if math.Abs(shown[0]/shown[1]-float64(width)/float64(height)) > 0.01 {
				t.Errorf("%s, %s: a picture of %v for an image of %d × %d", file, options, shown, width, height)
			}
			const x, y = 5, 2
			got := p.pixel("#original", int((x+0.5)*shown[0]/float64(width)), int((y+0.5)*shown[1]/float64(height)))
			for c, want := range original.Data[(y*width+x)*3:][:3] {
				if math.Abs(float64(got[c])-float64(want)) > 12 { // The picture is a resized copy.
					t.Errorf("%s, %s: channel %d is %d, want %v", file, options, c, got[c], want)
				}
			}
		}
	}
}

func TestPicturesAreShownUnderASmallOutputLimit(t *testing.T) {
	p := openPlayground(t, startServer(t, "REFPREP_MAX_OUTPUT_SIDE=500"))
	p.expected = refusals
	p.upload("image", sampleImage)
	p.check(`document.querySelector("#original").width === 480`)
	p.setOptions("size=501")
	p.waitForText("#problem", "501x501")
}

func TestCaptionAndHintFollowTheOrientation(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.upload("image", portrait(t))
	p.click("#annotations summary")
	p.expect("#original-facts, #boxes-hint", "xyxy, in pixels of the upright image", "427 × 640 · JPEG · turned upright (EXIF 6)")
	p.setOptions("auto_orient=false box_format=xywh")
	p.expect("#original-facts, #boxes-hint", "xywh, in pixels of the image as stored", "640 × 427 · JPEG · as stored, never turned")
}

func TestCropAndLetterboxAreDrawnOnTheOriginal(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.useSample("#sample")
	p.expect("#window, #window-facts")
	for profile, want := range map[string]struct {
		facts  string
		window box // As shares of the photo, which is 640 × 427.
	}{
		"clip": {"224 × 224 · cropped", box{55.0 / 335, 0, 224.0 / 335, 1}},
		"cris": {"416 × 416 · with a border", box{0, -(640.0 - 427) / 2 / 427, 1, 640.0 / 427}},
	} {
		p.setOptions("profile=" + profile)
		p.expect("#view-facts", want.facts)
		photo, window := p.boxOf("#original"), p.boxOf("#window")
		got := box{(window.X - photo.X) / photo.Width, (window.Y - photo.Y) / photo.Height, window.Width / photo.Width, window.Height / photo.Height}
		if math.Abs(got.X-want.window.X)+math.Abs(got.Y-want.window.Y)+math.Abs(got.Width-want.window.Width)+math.Abs(got.Height-want.window.Height) > 0.02 ||
			math.Abs(photo.Width/photo.Height-640.0/427) > 0.01 {
			t.Errorf("%s: the window is at %+v of a photo of %+v, want %+v", profile, got, photo, want.window)
		}
	}
}

func TestCOCOSegmentationsAndBoxes(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.useSample("#sample")
	p.setOptions("size=none box_format=xywh")
	bare := p.pixel("#view", 50, 50)
	p.enter("#segmentation", "[[10, 10, 100, 10,\n100, 100, 10, 100]]")
	p.enter("#boxes", "[[200, 100, 30, 40]]")
	p.upload("mask", write(t, t.TempDir(), "mask.json", []byte(`{"size": [427, 640], "counts": [427, 427, 272426]}`)))
	p.expect(shapes, "[1, 3, 427, 640]", "[1, 20]", "[1, 20]", "[1, 2, 427, 640]", "[1, 1, 4]")
	p.expect("#tensors tr:last-child td:nth-child(4)", "[200, 100, 230, 140]")
	if p.pixel("#view", 50, 50) == bare {
		t.Error("the polygon is not drawn")
	}

	p.expected = refusals
	p.enter("#segmentation", "[[10, 10, 100]]")
	p.waitFor("[data-field=mask] .error")
}

func TestARefusedFileHidesTheOldResult(t *testing.T) {
	p := openPlayground(t, startServer(t, "--max-body=1MiB"))
	p.expected = refusals
	p.useSample("#sample")
	p.upload("image", pdf(t))
	p.waitForText("#problem", "PDF")
	p.expect("#output h2")
	p.upload("image", noise(t))
	p.waitForText("#problem", "--max-body")
}
