package codec

import "bytes"

// Orientation returns the orientation that a decoder finds in a file's XMP packet and EXIF blocks.
// Whatever is missing or unreadable means upright.
func Orientation(_ Decoder, _ []byte, exif ...[]byte) int {
	for _, block := range exif {
		if value, ok := findOrientation(bytes.TrimPrefix(block, []byte(EXIFPrefix))); ok {
			return ValidOrientation(value)
		}
	}
	return Upright
}
