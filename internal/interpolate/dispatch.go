package interpolate

import "math"

// Assembly checks no bounds, so each function here first slices its arguments to the lengths that a kernel will read.

// Widen converts little-endian float16 values, and takes a dst of any length.
func Widen(dst []float32, src []byte) {
	n := 0
	if src = src[: 2*len(dst) : len(src)]; hasAVX2 && len(dst) >= lanes {
		n = len(dst) / lanes * lanes
		widenAVX2(dst[:n], src)
	}
	widenGo(dst[n:], src[2*n:])
}

// Subtract takes one row of logits from another. Infinities count as very large numbers, so the results are finite.
func Subtract(dst, src []float32) {
	if src = src[:len(dst):len(src)]; vectors(dst) {
		subtractAVX2(dst, src, largestLogit)
	} else {
		subtractGo(dst, src)
	}
}

// Sigmoid turns a row of logits into probabilities.
func Sigmoid(dst, src []float32) {
	switch src = src[:len(dst):len(src)]; {
	case !vectors(dst):
		sigmoidGo(dst, src)
	case hasAVX512:
		sigmoidAVX512(dst, src, sigmoidLimit, -math.Log2E, powerSeries)
	default:
		sigmoidAVX2(dst, src, sigmoidLimit, -math.Log2E, powerSeries)
	}
}

// tapWeights returns an axis's weights as enlargeAVX512 takes them, or nil if that kernel cannot be used.
func tapWeights(axis *Axis) [][4][lanes]float32 {
	if !hasAVX512 {
		return nil
	}
	byTap := make([][4][lanes]float32, len(axis.starts)/lanes)
	for i, start := range axis.starts[:axis.outputs] {
		if offset := start - axis.starts[i-i%lanes]; offset < 0 || offset >= lanes {
			return nil
		}
		for k, weight := range axis.weights[i] {
			byTap[i/lanes][k][i%lanes] = weight
		}
	}
	return byTap
}

func horizontal(dst, src []float32, axis *Axis) {
	switch inputs := max(axis.inputs, 4); {
	case !vectors(dst):
		horizontalGo(dst, src, axis.starts, axis.weights)
	case axis.tapWeights != nil:
		enlargeAVX512(dst, src[:inputs+lanes], axis.starts[:len(dst)], axis.tapWeights[:len(dst)/lanes])
	default:
		horizontalAVX2(dst, src[:inputs:len(src)], axis.starts[:len(dst)], axis.weights[:len(dst)])
	}
}

func vertical(dst []float32, rows [4][]float32, weights [4]float32) {
	for k := range rows {
		rows[k] = rows[k][:len(dst)]
	}
	if vectors(dst) {
		verticalAVX2(dst, rows, weights)
	} else {
		verticalGo(dst, rows, weights)
	}
}

// Above sets a bit for each value of a row that is over the threshold, from the lowest bit up, and clears the others.
func Above(bits []uint64, values []float32, threshold float32) {
	if bits = bits[: (len(values)+63)/64 : len(bits)]; vectors(values) {
		bits[len(bits)-1] = 0
		aboveAVX2(bits, values, threshold)
	} else {
		aboveGo(bits, values, threshold)
	}
}

// HasNaN reports whether any of these little-endian floats, of 2 or 4 bytes each, is NaN.
// It adds to each magnitude what carries it into the sign bit only if it is above infinity.
func HasNaN(data []byte, valueBytes int) bool {
	signs, mantissas := uint64(0x8000_0000_8000_0000), uint64(0x007f_ffff_007f_ffff)
	if valueBytes == 2 {
		signs, mantissas = 0x8000_8000_8000_8000, 0x03ff_03ff_03ff_03ff
	}
	var sums [4]uint64
	if n := len(data) &^ 31; hasAVX2 && n > 0 {
		carriesAVX2(&sums, data[:n], signs, mantissas)
		data = data[n:]
	}
	return (sums[0]|sums[1]|sums[2]|sums[3]|carriesGo(data, signs, mantissas))&signs != 0
}

func vectors(row []float32) bool { return hasAVX2 && len(row) > 0 && len(row)%lanes == 0 }
