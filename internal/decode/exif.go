package decode

import (
	"bytes"
	"encoding/binary"
)

const (
	upright        = 1
	tagOrientation = 0x112
	exifPrefix     = "Exif\x00\x00"
)

// exifOrientation returns the orientation in the first EXIF block that has one. Whatever is unreadable means upright.
func exifOrientation(blocks ...[]byte) int {
	for _, exif := range blocks {
		if value, ok := findOrientation(bytes.TrimPrefix(exif, []byte(exifPrefix))); ok {
			return validOrientation(value)
		}
	}
	return upright
}

// findOrientation reads as OpenCV does: it ignores the declared types, and gives up at a broken field.
func findOrientation(exif []byte) (value int, ok bool) {
	order := tiffByteOrder(exif)
	if len(exif) < 8 || order.Uint16(exif[2:]) != 42 {
		return 0, false
	}
	directory := tail(exif, uint64(order.Uint32(exif[4:])))
	if len(directory) < 2 {
		return 0, false
	}
	for i := range uint64(order.Uint16(directory)) {
		entry := tail(directory, 2+12*i)
		if len(entry) >= 10 && order.Uint16(entry) == tagOrientation {
			return int(order.Uint16(entry[8:])), true
		}
		if len(entry) < 12 {
			break
		}
		size := checkedBytes(order.Uint16(entry), uint64(order.Uint32(entry[4:])))
		if size > 4 && size > uint64(len(tail(exif, uint64(order.Uint32(entry[8:]))))) {
			break
		}
	}
	return 0, false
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

func validOrientation(value int) int {
	if value < 1 || value > 8 {
		return upright
	}
	return value
}

// tiffByteOrder returns the order that a TIFF or EXIF header declares.
func tiffByteOrder(data []byte) binary.ByteOrder {
	if hasAt(data, 0, "II") {
		return binary.LittleEndian
	}
	return binary.BigEndian
}

// tail returns data from offset on, which is nothing if offset lies past the end.
func tail(data []byte, offset uint64) []byte { return data[min(offset, uint64(len(data))):] }

func hasAt(data []byte, offset int, text string) bool {
	return len(data) >= offset+len(text) && string(data[offset:offset+len(text)]) == text
}
