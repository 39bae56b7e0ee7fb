package codec

import (
	"bytes"
	"regexp"
)

// Upright is the orientation of an image that needs no turning.
const Upright = 1

// Orientation returns the orientation that a decoder finds in a file's XMP packet and EXIF blocks.
// Whatever is missing or unreadable means upright.
func Orientation(decoder Decoder, xmp []byte, exif ...[]byte) int {
	if decoder == Pillow {
		return ValidOrientation(pillowOrientation(xmp, exif))
	}
	for _, block := range exif {
		if value, ok := openCVOrientation(bytes.TrimPrefix(block, []byte(EXIFPrefix))); ok {
			return ValidOrientation(value)
		}
	}
	return Upright
}

var xmpOrientation = regexp.MustCompile(`tiff:Orientation(?:="|>)([0-9])`)

// pillowOrientation takes further blocks to continue the first, and turns to XMP only if EXIF has no such field.
func pillowOrientation(xmp []byte, blocks [][]byte) int {
	var exif []byte
	for i, block := range blocks {
		if block = bytes.TrimPrefix(block, []byte(EXIFPrefix)); i == 0 {
			exif = block[:len(block):len(block)]
		} else {
			exif = append(exif, block...)
		}
	}
	if value, ok := typedOrientation(bytes.TrimPrefix(exif, []byte(EXIFPrefix))); ok {
		return value
	}
	if match := xmpOrientation.FindSubmatch(xmp); match != nil {
		return int(match[1][0] - '0')
	}
	return Upright
}

// ValidOrientation returns value if it is an orientation, or else Upright.
func ValidOrientation(value int) int {
	if value < 1 || value > 8 {
		return Upright
	}
	return value
}
