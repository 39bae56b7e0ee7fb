package interpolate

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

//go:generate go run -C ../asmgen ./interpolate -out ../interpolate/kernels_amd64.s -stubs ../interpolate/kernels_amd64.go -pkg interpolate

// These twins define the kernels' results. Their conversions to float32 keep a multiply from fusing with an add.

const lanes = 16

// NewRow returns a row for that many values. The functions of this package take rows whole, with the spare values at their end.
func NewRow(width int) []float32 {
	padded := (width + lanes - 1) / lanes * lanes
	return make([]float32, padded, padded+lanes) // A vector may be read from any place in it.
}

func widenGo(dst []float32, src []byte) {
	for i := range dst {
		dst[i] = float16.Frombits(binary.LittleEndian.Uint16(src[2*i:])).Float32()
	}
}

// largestLogit stands for infinity, which a weight of 0 would turn into NaN.
const largestLogit = 1e18

func clamp(value, limit float32) float32 { return max(min(value, limit), -limit) }

func subtractGo(dst, src []float32) {
	for i := range dst {
		dst[i] = clamp(dst[i], largestLogit) - clamp(src[i], largestLogit)
	}
}

// Past sigmoidLimit a probability is within 1e-17 of 0 or 1. Stopping there avoids subnormal numbers, which are slow.
const sigmoidLimit = 40

// powerSeries is Taylor's series of 2^x. From -1/2 to 1/2 it is as precise as a float32.
var powerSeries = func() (series [7]float32) {
	term := 1.0
	for i := range series {
		series[i] = float32(term)
		term *= math.Ln2 / float64(i+1)
	}
	return series
}()

func sigmoidGo(dst, src []float32) {
	for i, value := range src {
		power := float32(clamp(value, sigmoidLimit) * -math.Log2E)
		whole := int32(math.RoundToEven(float64(power)))
		fraction, sum := power-float32(whole), powerSeries[len(powerSeries)-1]
		for k := len(powerSeries) - 3; k >= 0; k -= 2 { // Two terms at a time halve the steps that wait for each other.
			sum = float32(sum*float32(fraction*fraction)) + (float32(powerSeries[k+1]*fraction) + powerSeries[k])
		}
		dst[i] = 1 / (1 + math.Float32frombits(math.Float32bits(sum)+uint32(whole)<<23))
	}
}

func weigh(a, b, c, d float32, w *[4]float32) float32 {
	return (float32(a*w[0]) + float32(b*w[1])) + (float32(c*w[2]) + float32(d*w[3]))
}

func horizontalGo(dst, src []float32, starts []int32, weights [][4]float32) {
	for x := range dst {
		taps := src[starts[x]:][:4]
		dst[x] = weigh(taps[0], taps[1], taps[2], taps[3], &weights[x])
	}
}

func verticalGo(dst []float32, rows [4][]float32, weights [4]float32) {
	for x := range dst {
		dst[x] = weigh(rows[0][x], rows[1][x], rows[2][x], rows[3][x], &weights)
	}
}

func aboveGo(bits []uint64, values []float32, threshold float32) {
	clear(bits)
	for x, value := range values {
		if value > threshold {
			bits[x/64] |= 1 << (x % 64)
		}
	}
}

func carriesGo(data []byte, signs, mantissas uint64) (sums uint64) {
	for ; len(data) >= 8; data = data[8:] {
		sums |= binary.LittleEndian.Uint64(data)&^signs + mantissas
	}
	var last [8]byte
	copy(last[:], data)
	return sums | (binary.LittleEndian.Uint64(last[:])&^signs + mantissas)
}
