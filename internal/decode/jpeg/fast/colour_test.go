//go:build amd64 && !purego

package fast

import "testing"

// The expected values follow the tables of libjpeg's jdcolor.c.
func TestColourEqualsLibjpegForEveryChroma(t *testing.T) {
	const n = 256
	fixed := func(factor float64) int { return int(factor*65536 + 0.5) }
	var luma, cb, cr [n]byte
	var rgb [3 * n]byte
	for _, kernels := range Supported() {
		for i := range 3 * n {
			for x := range n {
				luma[x], cb[x], cr[x] = []byte{0, 128, 255}[i/n], byte(x), byte(i)
			}
			kernels.convert(1, 1, &rgb[0], n, &sampleRow{luma: &luma[0], cb: &cb[0], cr: &cr[0]}, n)
			for x := range n {
				y, b, r := int(luma[x]), int(cb[x])-128, int(cr[x])-128
				for c, offset := range []int{fixed(1.402) * r, -fixed(0.34414)*b - fixed(0.71414)*r, fixed(1.772) * b} {
					if want := min(max(y+(offset+1<<15)>>16, 0), 255); int(rgb[c*n+x]) != want {
						t.Fatalf("kernels %d: channel %d of (%d, %d, %d) is %d, want %d", kernels, c, y, cb[x], cr[x], rgb[c*n+x], want)
					}
				}
			}
		}
	}
}
