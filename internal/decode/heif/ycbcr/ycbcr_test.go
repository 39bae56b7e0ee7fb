package ycbcr

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/fault"
)

func TestColoursFollowTheStandards(t *testing.T) {
	// The limited-range values are the colour bars of ITU-R BT.601, BT.709 and BT.2020.
	tests := []struct {
		name          string
		matrix, depth int
		fullRange     bool
		samples       []uint16
		want          []byte
	}{
		{"601 red", 6, 8, false, []uint16{81, 90, 240}, []byte{255, 0, 0}},
		{"601 green", 5, 8, false, []uint16{145, 54, 34}, []byte{0, 255, 0}},
		{"709 red", 1, 8, false, []uint16{63, 102, 240}, []byte{255, 0, 0}},
		{"709 cyan in 10 bits", 1, 10, false, []uint16{754, 615, 64}, []byte{0, 255, 255}},
		{"2020 yellow in 10 bits", 9, 10, false, []uint16{888, 64, 548}, []byte{255, 255, 0}},
		{"JPEG's blue", 2, 8, true, []uint16{29, 255, 107}, []byte{0, 0, 255}},
		{"identity", 0, 8, true, []uint16{10, 20, 30}, []byte{30, 10, 20}},
		{"YCgCo", 8, 8, true, []uint16{100, 138, 148}, []byte{110, 110, 70}},
		{"limited grey", 2, 8, false, []uint16{235}, []byte{255, 255, 255}},
		{"12-bit grey with an identity matrix", 0, 12, true, []uint16{2048}, []byte{128, 128, 128}},
		{"alpha", 0, 10, true, []uint16{40, 80, 120, 1023}, []byte{30, 10, 20, 255}},
	}
	const width = 37
	for _, tt := range tests {
		for _, halved := range []bool{false, true} {
			planes := Planes{Width: width, Halved: halved, FullRange: tt.fullRange, Matrix: tt.matrix}
			var row []byte
			for plane, sample := range tt.samples {
				stored := []byte{byte(sample)}
				if planes.Depths[plane] = tt.depth; tt.depth > 8 {
					stored = binary.NativeEndian.AppendUint16(nil, sample)
				}
				row = append(row, bytes.Repeat(stored, planes.samples(plane))...)
			}
			if err := planes.Check(codec.AVIF); err != nil || len(row) != planes.RowBytes() {
				t.Fatalf("%s: a row of %d bytes, not %d, and %v", tt.name, planes.RowBytes(), len(row), err)
			}
			got := make([]byte, width*len(tt.want))
			planes.Converter(len(tt.want))(got, row)
			for i := range got {
				if d := int(got[i]) - int(tt.want[i%len(tt.want)]); d < -2 || d > 2 {
					t.Fatalf("%s: byte %d is %d, want %v", tt.name, i, got[i], tt.want)
				}
			}
		}
	}
}

func TestKernelEqualsItsTwin(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	noise := func(size int) []byte {
		samples := make([]byte, size)
		_, _ = random.Read(samples)
		return samples
	}
	for width := 1; width < 100; width++ {
		for shift := range uint(2) {
			planes := Planes{Depths: [4]int{8, 8, 8}, Matrix: []int{0, 1, 6, 8, 9}[width%5], FullRange: width%2 == 0}
			chroma := codec.CeilDiv(width, 1<<shift)
			y, cb, cr := noise(width), noise(chroma), noise(chroma)
			got := noise(3*width + 32)
			want := bytes.Clone(got)
			planes.colourMatrix().convert(got, y, cb, cr, shift == 1)
			planes.colourMatrix().convertGo(want, y, cb, cr, shift)
			if !bytes.Equal(got, want) {
				t.Fatalf("width %d, shift %d:\ngot  %v\nwant %v", width, shift, got, want)
			}
		}
	}
}

func TestPlanesThatCannotBeConvertedAreRefused(t *testing.T) {
	for _, planes := range []Planes{{}, {Depths: [4]int{8, 8}}, {Depths: [4]int{8, 0, 8}}, {Depths: [4]int{4}}, {Depths: [4]int{8, 8, 8}, Matrix: 14}} {
		if err := planes.Check(codec.AVIF); fault.CodeOf(err) != fault.UnsupportedFormat {
			t.Errorf("%+v gave %v", planes, err)
		}
	}
}
