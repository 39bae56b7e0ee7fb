package resample

import (
	"encoding/binary"
	"hash/crc32"
	"testing"
)

func TestNearestMatchesLibraries(t *testing.T) {
	for _, c := range loadCases(t).Nearest {
		in, out := c.Sizes.points()
		columns, rows := Nearest(in, out, c.Filter)
		var picked []byte
		for _, y := range rows {
			for _, x := range columns {
				index := y*int32(in.X) + x
				if x == Outside || y == Outside {
					index = -1
				}
				picked = binary.LittleEndian.AppendUint32(picked, uint32(index))
			}
		}
		if crc32.ChecksumIEEE(picked) != c.CRC {
			t.Errorf("Nearest(%v, %v, %d) picks other pixels", in, out, c.Filter)
		}
	}
}

func TestLetterboxMatchesOpenCV(t *testing.T) {
	for _, c := range loadCases(t).Letterbox {
		if toBox, toPhoto := Letterbox(c.Sizes.points()); [2]Affine{toBox, toPhoto} != c.Matrices {
			t.Errorf("%v: got %v and %v, want %v", c.Sizes, toBox, toPhoto, c.Matrices)
		}
	}
}
