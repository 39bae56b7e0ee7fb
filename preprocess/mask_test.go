package preprocess

import (
	"image/color"
	"slices"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/decode"
	"github.com/refprep/refprep/internal/fault"
)

func TestMaskRules(t *testing.T) {
	black, red, blue := color.NRGBA{A: 255}, color.NRGBA{R: 200, A: 255}, color.NRGBA{B: 9, A: 255}
	greys := func(values ...byte) decode.Raster { return decode.Raster{Channels: 1, Depth: 8, Pix: values} }
	indexed := func(palette ...color.NRGBA) decode.Raster {
		return decode.Raster{Channels: 1, Depth: 2, Palette: palette, Pix: []byte{0, 1, 1, 0}}
	}
	for name, tt := range map[string]struct {
		raster    decode.Raster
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
		"black strokes":           {decode.Raster{Channels: 4, Depth: 8, Pix: []byte{9, 9, 9, 0, 0, 0, 0, 255}}, 0, "01"},
		"two colours":             {decode.Raster{Channels: 3, Depth: 8, Pix: []byte{255, 0, 0, 0, 255, 0}}, 0, ""},
		"white keyed out":         {decode.Raster{Channels: 1, Depth: 8, Key: []byte{255}, Pix: []byte{255, 0}}, 0, "01"},
		"16-bit zero and one":     {decode.Raster{Channels: 3, Depth: 16, Pix: []byte{0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 1}}, 0, "01"},
		"16-bit threshold":        {decode.Raster{Channels: 1, Depth: 16, Pix: []byte{0, 255, 1, 0}}, 256, "01"},
	} {
		raster := tt.raster
		raster.Width, raster.Height = len(raster.Pix)/raster.Channels/sampleBytes(&raster), 1
		got, err := readMask(t.Context(), &raster, tt.threshold)
		if tt.want == "" {
			if fault.CodeOf(err) != fault.BadMask || !strings.Contains(err.Error(), "label") {
				t.Errorf("%s gave %v, %v", name, got, err)
			}
		} else if err != nil || !slices.EqualFunc(got, []byte(tt.want), func(value, digit byte) bool { return value == digit-'0' }) {
			t.Errorf("%s gave %v, %v, want %s", name, got, err, tt.want)
		}
	}
}
