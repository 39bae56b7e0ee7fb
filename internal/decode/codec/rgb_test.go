package codec

import (
	"bytes"
	"testing"
)

func TestLayOverFollowsItsFormula(t *testing.T) {
	background := [3]uint8{255, 0, 131}
	for i := range 1 << 16 {
		pixel, got := []byte{byte(i), byte(i), ^byte(i), byte(i >> 8)}, make([]byte, 3)
		layOver(got, pixel, 4, background)
		for c, a := 0, int(pixel[3]); c < 3; c++ {
			if want := (int(pixel[c])*a + int(background[c])*(255-a) + 127) / 255; int(got[c]) != want {
				t.Fatalf("%v gave %v, want %d in channel %d", pixel, got, want, c)
			}
		}
	}
}

func TestPickAtEveryWidth(t *testing.T) {
	src := make([]byte, 8*40)
	for i := range src {
		src[i] = byte(i)
	}
	for _, pixelBytes := range []int{1, 2, 3, 4, 6, 8} {
		red, green := pixelBytes-1, pixelBytes/2
		for width := range 40 {
			got, want := make([]byte, 3*width+16), make([]byte, 3*width+16)
			for x := range width {
				copy(want[3*x:], []byte{src[x*pixelBytes+red], src[x*pixelBytes+green], src[x*pixelBytes]})
			}
			if Pick(pixelBytes, red, green, 0)(got[:3*width], src[:pixelBytes*width]); !bytes.Equal(got, want) {
				t.Fatalf("%d pixels of %d bytes gave %v", width, pixelBytes, got)
			}
		}
	}
}

func TestOneTranslucentPixelIsFoundAnywhere(t *testing.T) {
	const width = 75
	for _, layout := range []Raster{{Channels: 2, Depth: 8}, {Channels: 2, Depth: 16}, {Channels: 4, Depth: 8}, {Channels: 4, Depth: 16}} {
		layout.Width = width
		transparent := TransparencyTest(layout)
		for at := range layout.RowBytes() + 8 {
			row := bytes.Repeat([]byte{255}, layout.RowBytes()+8)
			row[at] = 254
			want := at < layout.RowBytes() && at%layout.PixelBytes() == (layout.Channels-1)*layout.Depth/8
			if transparent(row) != want {
				t.Fatalf("%d channels of %d bits, byte %d: want %t", layout.Channels, layout.Depth, at, want)
			}
		}
	}
}
