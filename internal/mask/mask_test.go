package mask

import (
	"image/color"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/fault"
)

func TestMaskRules(t *testing.T) {
	black, red, blue := color.NRGBA{A: 255}, color.NRGBA{R: 200, A: 255}, color.NRGBA{B: 9, A: 255}
	greys := func(values ...byte) codec.Raster { return codec.Raster{Channels: 1, Depth: 8, Pix: values} }
	indexed := func(palette ...color.NRGBA) codec.Raster {
		return codec.Raster{Channels: 1, Depth: 2, Palette: palette, Pix: []byte{0, 1, 1, 0}}
	}
	for name, tt := range map[string]struct {
		raster    codec.Raster
		threshold int
		want      string // Empty for bad_mask.
	}{
		"zero and one":            {greys(0, 1, 1, 0), 0, "0110"},
		"empty":                   {greys(0, 0), 0, "00"},
		"full":                    {greys(7, 7), 0, "11"},
		"classes":                 {greys(0, 1, 2), 0, ""},
		"classes and void":        {greys(0, 1, 255), 0, ""},
		"classes, with threshold": {greys(0, 1, 2, 255), 2, "0011"},
		"a tenth soft":            {greys(0, 0, 31, 0, 128, 224, 255, 255, 255, 255), 0, "0000111111"},
		"just under half":         {greys(0, 0, 0, 0, 127, 255, 255, 255, 255, 255), 0, "0000011111"},
		"over a tenth soft":       {greys(0, 0, 32, 0, 128, 255, 255, 255, 255, 255), 0, ""},
		"black second":            {indexed(red, black), 0, "1001"},
		"palette without black":   {indexed(red, blue, black), 0, "0110"},
		"palette of black":        {indexed(black, black), 0, "0110"},
		"clear palette entry":     {indexed(red, color.NRGBA{R: 255}), 0, "1001"},
		"black strokes":           {codec.Raster{Channels: 4, Depth: 8, Pix: []byte{9, 9, 9, 0, 0, 0, 0, 255}}, 0, "01"},
		"two colours":             {codec.Raster{Channels: 3, Depth: 8, Pix: []byte{255, 0, 0, 0, 255, 0}}, 0, ""},
		"white keyed out":         {codec.Raster{Channels: 1, Depth: 8, Key: []byte{255}, Pix: []byte{255, 0}}, 0, "01"},
		"16-bit zero and one":     {codec.Raster{Channels: 3, Depth: 16, Pix: []byte{0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 1}}, 0, "01"},
		"16-bit threshold":        {codec.Raster{Channels: 1, Depth: 16, Pix: []byte{0, 255, 1, 0}}, 256, "01"},
	} {
		raster := tt.raster
		raster.Width, raster.Height = len(raster.Pix)/raster.Channels/sampleBytes(&raster), 1
		got, err := Foreground(t.Context(), &raster, true, tt.threshold)
		if tt.want == "" {
			if fault.CodeOf(err) != fault.BadMask || !strings.Contains(err.Error(), "label") {
				t.Errorf("%s gave %v, %v", name, got, err)
			}
		} else if err != nil || !slices.EqualFunc(got, []byte(tt.want), func(value, digit byte) bool { return value == digit-'0' }) {
			t.Errorf("%s gave %v, %v, want %s", name, got, err, tt.want)
		}
	}
}

// scene returns 60 x 40 pixels. paint is given the number of the stripe, 0 to 5, that a pixel lies in.
func scene(channels int, paint func(stripe, x, y int) []byte) *codec.Raster {
	r := &codec.Raster{Width: 60, Height: 40, Channels: channels, Depth: 8}
	for i := range r.Width * r.Height {
		x, y := i%r.Width, i/r.Width
		r.Pix = append(r.Pix, paint(x/10, x, y)...)
	}
	return r
}

func stripes(pixels ...[]byte) *codec.Raster {
	return scene(len(pixels[0]), func(stripe, _, _ int) []byte { return pixels[min(stripe, len(pixels)-1)] })
}

// noisy moves each sample by up to 4, as lossy compression does.
func noisy(r *codec.Raster) *codec.Raster {
	random := rand.New(rand.NewPCG(1, 2))
	for i, v := range r.Pix {
		r.Pix[i] = byte(min(max(int(v)+random.IntN(9)-4, 0), 255))
	}
	return r
}

func TestMasksAsPeopleSaveThem(t *testing.T) {
	black, red, green, none := []byte{0, 0, 0}, []byte{128, 0, 0}, []byte{0, 128, 0}, []byte{0, 0, 0, 0}
	cutOut := func() *codec.Raster {
		return scene(4, func(stripe, x, y int) []byte { return []byte{byte(4 * x), byte(x * y), 20, byte(stripe % 2 * 255)} })
	}
	smallSecondClass := scene(3, func(stripe, x, y int) []byte {
		if x < 7 && y < 7 {
			return green
		}
		return [][]byte{black, red}[stripe/3]
	})
	thinSecondClass := scene(3, func(stripe, x, _ int) []byte {
		if x == 1 {
			return green
		}
		return [][]byte{black, red}[stripe/5]
	})
	smallGreyClass := func() *codec.Raster {
		return scene(1, func(stripe, x, y int) []byte {
			if x < 7 && y < 7 {
				return []byte{100}
			}
			return []byte{byte(stripe / 3 * 255)}
		})
	}
	softEdge := func(channels int) *codec.Raster {
		return scene(channels, func(_, x, _ int) []byte { return slices.Repeat([]byte{byte(min(max(42*x-1112, 0), 255))}, channels) })
	}
	for name, tt := range map[string]struct {
		raster    *codec.Raster
		lossy     bool
		threshold int
		want      string // The value of each stripe, or a word of the refusal.
	}{
		"lossy white":              {noisy(stripes(black, []byte{255, 255, 255}, black)), true, Auto, "010000"},
		"lossy dark red":           {noisy(stripes(black, red, red, black)), true, Auto, "011000"},
		"lossy and empty":          {stripes(black), true, Auto, "000000"},
		"lossy zero and one":       {stripes([]byte{0}, []byte{1}), true, Auto, "PNG"},
		"lossy zero and one, at 1": {noisy(stripes([]byte{0}, []byte{1})), true, 1, "PNG"},
		"lossy classes":            {noisy(stripes(black, red, green)), true, Auto, "label"},
		"lossy similar classes":    {noisy(stripes([]byte{0}, []byte{0}, []byte{160}, []byte{160}, []byte{200})), true, Auto, "label"},
		"lossy small second class": {noisy(smallSecondClass), true, Auto, "label"},
		"lossy thin second class":  {noisy(thinSecondClass), true, Auto, "label"},
		"small grey class":         {smallGreyClass(), false, Auto, "label"},
		"lossy small grey class":   {noisy(smallGreyClass()), true, Auto, "label"},
		"soft edge":                {softEdge(1), false, Auto, "000111"},
		"lossy soft edge, tinted":  {noisy(softEdge(3)), true, Auto, "000111"},
		"neighbouring classes":     {stripes([]byte{0}, []byte{200}, []byte{201}), false, Auto, "label"},
		"cut-out":                  {cutOut(), false, Auto, "010101"},
		"cut-out, at 128":          {cutOut(), false, 128, "010101"},
		"classes on a clear layer": {stripes(none, []byte{128, 0, 0, 255}, []byte{0, 128, 0, 255}), false, Auto, "alpha channel"},
		"overlapping strokes":      {stripes(none, []byte{30, 145, 255, 127}, []byte{29, 144, 255, 191}, []byte{30, 144, 255, 239}, []byte{0, 170, 255, 3}), false, Auto, "011100"},
		"nothing clear":            {stripes([]byte{9, 64}, []byte{9, 255}), false, Auto, "label"},
	} {
		values, err := Foreground(t.Context(), tt.raster, !tt.lossy, tt.threshold)
		if err != nil {
			if fault.CodeOf(err) != fault.BadMask || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("%s gave %v, want %s", name, err, tt.want)
			}
		} else if want := scene(1, func(stripe, _, _ int) []byte { return []byte{tt.want[stripe%len(tt.want)] - '0'} }); !slices.Equal(values, want.Pix) {
			t.Errorf("%s starts with %v, want %s", name, values[:60], tt.want)
		}
	}
}

func TestLabels(t *testing.T) {
	for name, tt := range map[string]struct {
		channels, depth int
		pix             []byte
		refusal         string // Empty if the classes are 2 and 255.
	}{
		"grey":                {1, 8, []byte{2, 255}, ""},
		"16 bits":             {1, 16, []byte{0, 2, 0, 255}, ""},
		"grey as RGB":         {3, 8, []byte{2, 2, 2, 255, 255, 255}, ""},
		"grey as opaque RGBA": {4, 8, []byte{2, 2, 2, 255, 255, 255, 255, 255}, ""},
		"too large":           {1, 16, []byte{0, 2, 1, 0}, "256"},
		"colours":             {3, 8, []byte{2, 2, 2, 128, 0, 0}, "rgb(128,0,0)"},
		"clear":               {2, 8, []byte{2, 255, 0, 0}, "opaque"},
		"one bit":             {1, 1, []byte{0, 255}, "black and white"},
	} {
		got, err := Classes(t.Context(), &codec.Raster{Width: 2, Height: 1, Channels: tt.channels, Depth: tt.depth, Pix: tt.pix})
		if tt.refusal == "" && (err != nil || !slices.Equal(got, []byte{2, 255})) ||
			tt.refusal != "" && (fault.CodeOf(err) != fault.BadLabel || !strings.Contains(err.Error(), tt.refusal)) {
			t.Errorf("%s gave %v, %v", name, got, err)
		}
	}
}
