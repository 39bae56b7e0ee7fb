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

// exifOrientation returns the orientation in an EXIF block. Whatever is unreadable means upright.
func exifOrientation(exif []byte) int {
	exif = bytes.TrimPrefix(exif, []byte(exifPrefix))
	order := tiffByteOrder(exif)
	if order == nil || len(exif) < 8 || order.Uint16(exif[2:]) != 42 {
		return upright
	}
	directory := tail(exif, uint64(order.Uint32(exif[4:])))
	if len(directory) < 2 {
		return upright
	}
	for i := range uint64(order.Uint16(directory)) {
		entry := tail(directory, 2+12*i)
		if len(entry) < 10 {
			break
		}
		// Like OpenCV, take 16 bits whatever type the entry declares.
		if order.Uint16(entry) == tagOrientation {
			return validOrientation(int(order.Uint16(entry[8:])))
		}
	}
	return upright
}

func validOrientation(value int) int {
	if value < 1 || value > 8 {
		return upright
	}
	return value
}

// tiffByteOrder returns the order that a TIFF or EXIF header declares, or nil.
func tiffByteOrder(data []byte) binary.ByteOrder {
	switch {
	case hasAt(data, 0, "II"):
		return binary.LittleEndian
	case hasAt(data, 0, "MM"):
		return binary.BigEndian
	}
	return nil
}

// tail returns data from offset on, which is nothing if offset lies past the end.
func tail(data []byte, offset uint64) []byte { return data[min(offset, uint64(len(data))):] }

func hasAt(data []byte, offset int, text string) bool {
	return len(data) >= offset+len(text) && string(data[offset:offset+len(text)]) == text
}
