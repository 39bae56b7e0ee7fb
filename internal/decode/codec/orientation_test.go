package codec

import "testing"

func FuzzEXIF(f *testing.F) {
	f.Add([]byte("Exif\x00\x00II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00\x06\x00\x00\x00"))
	f.Add([]byte("MM\x00*\x00\x00\x00\x08\x00\x02\x01\x0f\x00\x02\x00\x00\x00\x09\x00\x00\x00\x00\x01\x12\x00\x03\x00\x00\x00\x01\x00\x08"))
	f.Fuzz(func(t *testing.T, exif []byte) {
		for _, decoder := range []Decoder{OpenCV, Pillow} {
			if got := Orientation(decoder, exif, exif); got < 1 || got > 8 {
				t.Fatalf("orientation %d", got)
			}
		}
	})
}
