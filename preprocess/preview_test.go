package preprocess

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"slices"
	"testing"
)

func pngFile(t testing.TB, m image.Image) *File {
	var file bytes.Buffer
	if err := png.Encode(&file, m); err != nil {
		t.Fatal(err)
	}
	return &File{Data: file.Bytes()}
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

func previewOf(t *testing.T, sample Sample, query string) func(x, y int) color.NRGBA {
	t.Helper()
	result, err := Process(t.Context(), sample, settings("format=png&size=none&"+query)...)
	if err != nil {
		t.Fatal(err)
	}
	file, err := result.Preview()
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
	for _, profile := range []string{"cgformer", "voc"} {
		for _, layout := range []string{"chw", "hwc"} {
			for _, dtype := range []string{"float32", "float16", "uint8"} {
				for _, channels := range []string{"rgb", "bgr"} {
					query := "outputs=original_size&pad_multiple=16&profile=" + profile + "&layout=" + layout + "&dtype=" + dtype + "&channels=" + channels
					at := previewOf(t, Sample{Image: pngFile(t, source)}, query)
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
		sample Sample
		want   color.NRGBA // At the middle of the mirrored corner.
	}{
		"mask":  {Sample{Masks: []File{*pngFile(t, corner)}}, color.NRGBA{127, 22, 42, 255}},
		"label": {Sample{Label: pngFile(t, corner)}, color.NRGBA{96, 64, 64, 255}}, // VOC's class 15 is 192,128,128.
		"box":   {Sample{Boxes: []Box{{2, 2, 9, 9}}}, overlayColours[0]},
	} {
		tt.sample.Image = pngFile(t, black)
		at := previewOf(t, tt.sample, "flip=true")
		if at(27, 2) != tt.want || at(2, 2) != (color.NRGBA{A: 255}) {
			t.Errorf("%s: the right corner is %v and the left %v", name, at(27, 2), at(2, 2))
		}
	}
}
