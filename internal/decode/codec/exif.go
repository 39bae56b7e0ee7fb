package codec

import (
	"encoding/binary"
	"iter"
	"slices"
)

const (
	// TagOrientation is the number of the orientation field, in EXIF and TIFF alike.
	TagOrientation = 0x112
	// EXIFPrefix comes before the TIFF header of a JPEG's EXIF, and by mistake in some other files.
	EXIFPrefix = "Exif\x00\x00"
)

// fields yields each entry of the first directory. The last may be cut short.
func fields(exif []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		const entryBytes = 12
		order := TIFFByteOrder(exif)
		if len(exif) < 8 || order.Uint16(exif[2:]) != 42 {
			return
		}
		if directory := Tail(exif, uint64(order.Uint32(exif[4:]))); len(directory) >= 2 {
			entries := directory[2:min(len(directory), 2+entryBytes*int(order.Uint16(directory)))]
			slices.Chunk(entries, entryBytes)(yield)
		}
	}
}

// valueOf returns the size bytes of a whole entry's value, or nil if they lie past the end.
func valueOf(exif, entry []byte, size uint64) []byte {
	value := entry[8:]
	if size > 4 {
		value = Tail(exif, uint64(TIFFByteOrder(exif).Uint32(value)))
	}
	if size > uint64(len(value)) {
		return nil
	}
	return value[:size]
}

// openCVOrientation ignores the declared types, and gives up at a broken field that OpenCV knows.
func openCVOrientation(exif []byte) (value int, ok bool) {
	order := TIFFByteOrder(exif)
	for entry := range fields(exif) {
		if len(entry) >= 10 && order.Uint16(entry) == TagOrientation {
			return int(order.Uint16(entry[8:])), true
		}
		if len(entry) < 12 || valueOf(exif, entry, checkedBytes(order.Uint16(entry), uint64(order.Uint32(entry[4:])))) == nil {
			break
		}
	}
	return 0, false
}

// typeSizes has the bytes of one value of each type that Pillow knows.
var typeSizes = map[uint16]uint64{1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8}

// typedOrientation reads as Pillow does: by the declared types, up to any broken field, keeping the last of two.
func typedOrientation(exif []byte) (value int, ok bool) {
	const short, long, signedShort, signedLong = 3, 4, 8, 9
	order := TIFFByteOrder(exif)
	for entry := range fields(exif) {
		if len(entry) < 12 {
			break
		}
		kind := order.Uint16(entry[2:])
		data := valueOf(exif, entry, typeSizes[kind]*uint64(order.Uint32(entry[4:])))
		switch {
		case data == nil:
			return value, ok
		case len(data) == 0 || order.Uint16(entry) != TagOrientation:
		case kind == short || kind == signedShort:
			value, ok = int(order.Uint16(data)), true
		case kind == long || kind == signedLong:
			value, ok = int(order.Uint32(data)), true
		default:
			value, ok = Upright, true
		}
	}
	return value, ok
}

// checkedBytes returns how much OpenCV reads of a field with count values.
func checkedBytes(tag uint16, count uint64) uint64 {
	const rational = 8
	switch tag {
	case 0x10e, 0x10f, 0x110, 0x131, 0x132, 0x8298: // Description, make, model, software, time, copyright.
		return count
	case 0x11a, 0x11b: // Resolutions.
		return rational
	case 0x13e: // White point.
		return 2 * rational
	case 0x211: // YCbCr coefficients.
		return 3 * rational
	case 0x13f, 0x214: // Primaries, reference black and white.
		return 6 * rational
	}
	return 0
}

// TIFFByteOrder returns the order that a TIFF or EXIF header declares.
func TIFFByteOrder(data []byte) binary.ByteOrder {
	if HasAt(data, 0, "II") {
		return binary.LittleEndian
	}
	return binary.BigEndian
}

// Tail returns data from offset on, which is nothing if offset lies past the end.
func Tail(data []byte, offset uint64) []byte { return data[min(offset, uint64(len(data))):] }

// HasAt reports whether text stands at offset in data.
func HasAt(data []byte, offset int, text string) bool {
	return len(data) >= offset+len(text) && string(data[offset:offset+len(text)]) == text
}
