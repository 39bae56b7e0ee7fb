package ycbcr

//go:generate go run -C ../../../asmgen ./ycbcr -out ../decode/heif/ycbcr/kernels_amd64.s -stubs ../decode/heif/ycbcr/kernels_amd64.go -pkg ycbcr

const fractionBits = 13

// colourMatrix makes red, green and blue from three planes, in fixed point. Weights fit in 16 bits.
type colourMatrix [3]struct {
	weights [3]int32
	offset  int32
}

// convert writes a pixel of RGB for each sample of y. If halved, cb and cr have one sample for two pixels.
func (m *colourMatrix) convert(dst, y, cb, cr []byte, halved bool) {
	var shift uint
	if halved {
		shift = 1
	}
	done := m.convertVector(dst, y, cb, cr, shift)
	m.convertGo(dst[3*done:], y[done:], cb[done>>shift:], cr[done>>shift:], shift)
}

func (m *colourMatrix) convertGo(dst, y, cb, cr []byte, shift uint) {
	for colour, row := range m {
		for x, sample := range y {
			sum := row.offset + row.weights[0]*int32(sample) + row.weights[1]*int32(cb[x>>shift]) + row.weights[2]*int32(cr[x>>shift])
			dst[3*x+colour] = byte(min(max(sum>>fractionBits, 0), 255))
		}
	}
}
