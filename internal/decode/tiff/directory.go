package tiff

import (
	"encoding/binary"

	"github.com/refprep/refprep/internal/decode/codec"
)

// TIFF tags.
const (
	tagWidth           = 256
	tagHeight          = 257
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagPhotometric     = 262
	tagFillOrder       = 266
	tagStripOffsets    = 273
	tagSamplesPerPixel = 277
	tagRowsPerStrip    = 278
	tagStripSizes      = 279
	tagPlanar          = 284
	tagT4Options       = 292
	tagPredictor       = 317
	tagColourMap       = 320
	tagTileWidth       = 322
	tagTileHeight      = 323
	tagTileOffsets     = 324
	tagTileSizes       = 325
	tagInkSet          = 332
	tagExtraSamples    = 338
	tagSampleFormat    = 339
	tagDNGVersion      = 50706
)

// integerSizes has the size of each of TIFF's integer types.
var integerSizes = [...]uint64{1: 1, 3: 2, 4: 4, 6: 1, 8: 2, 9: 4, 16: 8, 17: 8}

// tiffDirectory is the first directory of a TIFF or BigTIFF, read in place.
type tiffDirectory struct {
	data    []byte
	order   binary.ByteOrder
	word    int // The size of an offset.
	entries []byte
	// cut is set once a field has been asked for whose values lie past the end of the file.
	cut bool
}

// tiffValues is a field's list of integers.
type tiffValues struct {
	data  []byte
	size  int
	order binary.ByteOrder
}

func (v tiffValues) len() int { return len(v.data) / max(v.size, 1) }

// at returns value i. Values that no real file holds are capped, so that sums of them cannot overflow.
func (v tiffValues) at(i int) int {
	switch b := v.data[i*v.size:]; v.size {
	case 1:
		return int(b[0])
	case 2:
		return int(v.order.Uint16(b))
	case 4:
		return int(v.order.Uint32(b))
	default:
		return int(min(v.order.Uint64(b), 1<<40))
	}
}

func readTIFFDirectory(data []byte) (*tiffDirectory, error) {
	d := &tiffDirectory{data: data, order: codec.TIFFByteOrder(data), word: 4}
	countSize := 2
	if d.order.Uint16(data[2:]) == 43 {
		d.word, countSize = 8, 8
	}
	if len(data) < 2*d.word {
		return nil, codec.CutShort(codec.TIFF)
	}
	directory := codec.Tail(data, uint64(d.number(data[d.word:], d.word)))
	if len(directory) < countSize {
		return nil, codec.CutShort(codec.TIFF)
	}
	size := d.number(directory, countSize) * d.entrySize()
	if len(directory)-countSize < size {
		return nil, codec.CutShort(codec.TIFF)
	}
	d.entries = directory[countSize:][:size]
	return d, nil
}

func (d *tiffDirectory) entrySize() int { return 4 + 2*d.word }

func (d *tiffDirectory) number(data []byte, size int) int {
	return tiffValues{data, size, d.order}.at(0)
}

// values returns the integers of a field, or none.
func (d *tiffDirectory) values(tag uint16) tiffValues {
	for entry := d.entries; len(entry) > 0; entry = entry[d.entrySize():] {
		if d.order.Uint16(entry) != tag {
			continue
		}
		kind := int(d.order.Uint16(entry[2:]))
		if kind >= len(integerSizes) {
			break
		}
		size := integerSizes[kind] * uint64(d.number(entry[4:], d.word))
		data := entry[4+d.word:]
		if size > uint64(d.word) {
			data = codec.Tail(d.data, uint64(d.number(data, d.word)))
		}
		if size > uint64(len(data)) {
			d.cut = true
			break
		}
		return tiffValues{data[:size], int(integerSizes[kind]), d.order}
	}
	return tiffValues{}
}

// value returns the first integer of a field.
func (d *tiffDirectory) value(tag uint16, absent int) int {
	if v := d.values(tag); v.len() > 0 {
		return v.at(0)
	}
	return absent
}
