package codec

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// RowTest reports something about a row of samples, which may be followed by other bytes.
type RowTest func(row []byte) bool

// TransparencyTest returns what finds a pixel that is not opaque in a row of layout, or nil if there can be none.
func TransparencyTest(layout Raster) RowTest {
	size, pixelBytes := layout.RowBytes(), layout.PixelBytes()
	switch {
	case layout.Palette != nil:
		var indexes []byte
		for i, c := range layout.Palette {
			if c.A < 255 {
				indexes = append(indexes, byte(i))
			}
		}
		if indexes == nil {
			return nil
		}
		return func(row []byte) bool {
			return slices.ContainsFunc(indexes, func(i byte) bool { return bytes.IndexByte(row[:size], i) >= 0 })
		}
	case layout.Key != nil:
		return func(row []byte) bool { return hasPixel(row[:size], layout.Key) }
	case layout.Channels%2 == 0:
		var pattern [8]byte // The top byte of each alpha.
		for at := pixelBytes - pixelBytes/layout.Channels; at < len(pattern); at += pixelBytes {
			pattern[at] = 0xff
		}
		lacksAlpha := LacksBits(binary.LittleEndian.Uint64(pattern[:]))
		return func(row []byte) bool { return lacksAlpha(row[:size]) }
	}
	return nil
}

func hasPixel(row, pixel []byte) bool {
	for {
		at := bytes.Index(row, pixel)
		if at < 0 || at%len(pixel) == 0 {
			return at >= 0
		}
		row = row[CeilDiv(at, len(pixel))*len(pixel):]
	}
}

// LacksBits returns what reports whether any eight bytes of a row, read as little-endian, lack one of these bits.
func LacksBits(wanted uint64) RowTest {
	return func(row []byte) bool { return commonBits(row)&wanted != wanted }
}

// commonBitsGo returns the bits that are set in every eight bytes of row. It defines what the kernel must give.
func commonBitsGo(row []byte) uint64 {
	common := ^uint64(0)
	for ; len(row) >= 8; row = row[8:] {
		common &= binary.LittleEndian.Uint64(row)
	}
	for i, b := range row {
		common &^= uint64(^b) << (8 * i)
	}
	return common
}
