package codec

import (
	"encoding/binary"
)

const (
	Upright        = 1
	TagOrientation = 0x112
	EXIFPrefix     = "Exif\x00\x00"
)

// findOrientation reads as OpenCV does: it ignores the declared types, and gives up at a broken field.
func findOrientation(exif []byte) (value int, ok bool) {
	order := TIFFByteOrder(exif)
	if len(exif) < 8 || order.Uint16(exif[2:]) != 42 {
		return 0, false
	}
	directory := Tail(exif, uint64(order.Uint32(exif[4:])))
	if len(directory) < 2 {
		return 0, false
	}
	for i := range uint64(order.Uint16(directory)) {
		entry := Tail(directory, 2+12*i)
		if len(entry) >= 10 && order.Uint16(entry) == TagOrientation {
			return int(order.Uint16(entry[8:])), true
		}
		if len(entry) < 12 {
			break
		}
		size := checkedBytes(order.Uint16(entry), uint64(order.Uint32(entry[4:])))
		if size > 4 && size > uint64(len(Tail(exif, uint64(order.Uint32(entry[8:]))))) {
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

func ValidOrientation(value int) int {
	if value < 1 || value > 8 {
		return Upright
	}
	return value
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

func HasAt(data []byte, offset int, text string) bool {
	return len(data) >= offset+len(text) && string(data[offset:offset+len(text)]) == text
}
