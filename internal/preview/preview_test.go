package preview

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/preprocess"
)

func pngFile(t testing.TB, m image.Image) *preprocess.File {
	var file bytes.Buffer
	if err := png.Encode(&file, m); err != nil {
		t.Fatal(err)
	}
	return &preprocess.File{Data: file.Bytes()}
}

func gradient() *image.NRGBA {
	m := image.NewNRGBA(image.Rect(0, 0, 30, 20))
	for i := range m.Pix {
		m.Pix[i] = uint8(i * 7)
		if i%4 == 3 {
			m.Pix[i] = 255
		}
	}
	return m
}

// drawInput runs a request to its end, and only draws under ctx.
func drawInput(ctx context.Context, t *testing.T, sample preprocess.Sample, query string) ([]byte, error) {
	t.Helper()
	var settings []preprocess.Setting
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		settings = append(settings, preprocess.Setting{Name: name, Value: value})
	}
	options, err := preprocess.BuiltInProfiles().Resolve(settings...)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := preprocess.PlanImages(t.Context(), preprocess.Request{Samples: []preprocess.Sample{sample}, Options: Options(options)}, preprocess.DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	result, err := plan.Run(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	shape := result.Meta.Images[0].ResizedShape
	return Input(ctx, result.Tensors, options, geometry.Size{Width: shape[1], Height: shape[0]})
}

// endsAfter is a context that is done from its n-th use on, and counts the uses after that.
type endsAfter struct {
	context.Context
	left int
}

func (c *endsAfter) Err() error {
	if c.left--; c.left < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestDrawingStopsAtOnceWhereverTheDeadlineFalls(t *testing.T) {
	white := image.NewGray(image.Rect(0, 0, 30, 20))
	for i := range white.Pix {
		white.Pix[i] = 255
	}
	plain := preprocess.Sample{Image: pngFile(t, gradient())}
	annotated := plain
	annotated.Masks, annotated.Boxes = slices.Repeat([]preprocess.File{*pngFile(t, white)}, 20), slices.Repeat([]preprocess.Box{{1, 1, 9, 9}}, 200)
	looks := func(sample preprocess.Sample) int {
		ctx := &endsAfter{t.Context(), 1 << 30}
		if _, err := drawInput(ctx, t, sample, "size=none"); err != nil {
			t.Fatal(err)
		}
		return 1<<30 - ctx.left
	}
	total := looks(annotated)
	if total < looks(plain)+20+200 {
		t.Fatalf("%d looks at the context are not one for each mask and box", total)
	}
	for n := 0; n < total; n += 17 {
		ctx := &endsAfter{t.Context(), n}
		if _, err := drawInput(ctx, t, annotated, "size=none"); !errors.Is(err, context.DeadlineExceeded) || ctx.left < -5 {
			t.Errorf("ending at look %d gave %v, %d looks later", n, err, -ctx.left)
		}
	}
}

func previewOf(t *testing.T, sample preprocess.Sample, query string) func(x, y int) color.NRGBA {
	t.Helper()
	file, err := drawInput(t.Context(), t, sample, "size=none&"+query)
	if err != nil {
		t.Fatal(err)
	}
	m, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return func(x, y int) color.NRGBA { return color.NRGBAModel.Convert(m.At(x, y)).(color.NRGBA) }
}

func TestPreviewUndoesEveryNormalisation(t *testing.T) {
	source := gradient()
	for _, profile := range []string{"cgformer", "voc", "cgformer&rescale_factor=0.01"} {
		for _, layout := range []string{"chw", "hwc"} {
			for _, dtype := range []string{"float32", "float16", "uint8"} {
				for _, channels := range []string{"rgb", "bgr"} {
					query := "outputs=original_size&pad_multiple=16&profile=" + profile + "&layout=" + layout + "&dtype=" + dtype + "&channels=" + channels
					at := previewOf(t, preprocess.Sample{Image: pngFile(t, source)}, query)
					for i := range 32 * 32 {
						x, y := i%32, i/32
						if inside := x < 30 && y < 20; inside && at(x, y) != source.NRGBAAt(x, y) || !inside && !slices.Contains(paddingStripes[:], at(x, y)) {
							t.Fatalf("%s: pixel %d,%d is %v", query, x, y, at(x, y))
						}
					}
				}
			}
		}
	}
}

func TestOverlaysFollowTheFlip(t *testing.T) {
	black, corner := image.NewGray(image.Rect(0, 0, 30, 20)), image.NewGray(image.Rect(0, 0, 30, 20))
	for i := range 25 {
		corner.SetGray(i%5, i/5, color.Gray{15})
	}
	for name, tt := range map[string]struct {
		sample preprocess.Sample
		want   color.NRGBA // At the middle of the mirrored corner.
	}{
		"mask":  {preprocess.Sample{Masks: []preprocess.File{*pngFile(t, corner)}}, color.NRGBA{127, 22, 42, 255}},
		"label": {preprocess.Sample{Label: pngFile(t, corner)}, color.NRGBA{96, 64, 64, 255}}, // VOC's class 15 is 192,128,128.
		"box":   {preprocess.Sample{Boxes: []preprocess.Box{{2, 2, 9, 9}}}, overlayColours[0]},
	} {
		tt.sample.Image = pngFile(t, black)
		at := previewOf(t, tt.sample, "flip=true")
		if at(27, 2) != tt.want || at(2, 2) != (color.NRGBA{A: 255}) {
			t.Errorf("%s: the right corner is %v and the left %v", name, at(27, 2), at(2, 2))
		}
	}
}
