package codec

import "testing"

func TestLayOverFollowsItsFormula(t *testing.T) {
	background := [3]uint8{255, 0, 131}
	for i := range 1 << 16 {
		pixel, got := []byte{byte(i), byte(i), ^byte(i), byte(i >> 8)}, make([]byte, 3)
		layOver(got, pixel, 4, background)
		for c, a := 0, int(pixel[3]); c < 3; c++ {
			if want := (int(pixel[c])*a + int(background[c])*(255-a) + 127) / 255; int(got[c]) != want {
				t.Fatalf("%v gave %v, want %d in channel %d", pixel, got, want, c)
			}
		}
	}
}
