package resample

//go:generate go run -C ../asmgen ./resample -out ../resample/kernels_amd64.s -pkg resample

// The kernels. The portable functions here define their results; a processor's own file may swap in faster ones.
// Those work in whole blocks, so they may read and write a row's slack, and the rest of a strip that ends early.
var (
	blendAcross  = blendAcrossGo
	blendDown    = blendDownGo
	addDown      = addDownGo
	widenAcross  = widenAcrossGo
	narrowDown   = narrowDownGo
	widenDown    = widenDownGo
	narrowAcross = narrowAcrossGo
	turnPixels   = turnPixelsGo
	mirrorRow    = mirrorRowGo

	newVectorWriter = func(*Writer) vectorWriter { return nil }
)

const (
	vectorBytes = 32 // The kernels that work down take a multiple of this many values.
	tapBlock    = 4  // Taps come in multiples of this.
	turnBlock   = 8  // turnPixels may round both sides up to a multiple of this.

	// blendAcross may transpose a strip piece by piece, so that its scratch stays in the first-level cache.
	pieceInputs  = 256
	pieceOutputs = 64
	columnBytes  = channels * stripRows           // A pixel from each row of a strip.
	blendedBytes = pieceOutputs * 2 * columnBytes // A piece's results, in words.
)

// acrossScratch returns the bytes that blendAcross needs for spans of up to maxPairs.
func acrossScratch(maxPairs int) int {
	return blendedBytes + (pieceInputs+2*maxPairs+8)*columnBytes // Rounding at a piece's ends adds fewer than 8.
}

// roundSum turns a sum of Pillow's weights times levels into a level.
func roundSum(sum int32) byte {
	return byte(min(max((sum+1<<(fractionBits-1))>>fractionBits, 0), 255))
}

func roundSums(dst []byte, sums []int32) {
	dst = dst[:len(sums)]
	for x, sum := range sums {
		dst[x] = roundSum(sum)
	}
}

// blendAcrossGo resizes the first n rows of a strip. Spans start on even inputs.
func blendAcrossGo(dst []byte, dstStride int, src []byte, srcStride, n int, w *weights, _ []byte) {
	for y := range n {
		out, in := dst[y*dstStride:], src[y*srcStride:]
		for x, s := range w.spans {
			var r, g, b int32
			at := int(s.first) * channels
			for _, p := range w.of(s) {
				left, right := p.weights()
				two := in[at : at+6 : at+6]
				r += left*int32(two[0]) + right*int32(two[3])
				g += left*int32(two[1]) + right*int32(two[4])
				b += left*int32(two[2]) + right*int32(two[5])
				at += 6
			}
			*(*[channels]byte)(out[x*channels:]) = [channels]byte{roundSum(r), roundSum(g), roundSum(b)}
		}
	}
}

// blendDownGo sets dst to the weighted sum of rows, two for each pair.
func blendDownGo(dst []byte, rows [][]byte, pairs []pair) {
	var sums [512]int32
	for x := 0; x < len(dst); x += len(sums) {
		part := sums[:min(len(sums), len(dst)-x)]
		addFrom(x, part, rows, pairs)
		roundSums(dst[x:], part)
		clear(part)
	}
}

// addDownGo adds the weighted rows, two for each pair, to sums.
func addDownGo(sums []int32, rows [][]byte, pairs []pair) { addFrom(0, sums, rows, pairs) }

func addFrom(start int, sums []int32, rows [][]byte, pairs []pair) {
	for i, p := range pairs {
		a, b := p.weights()
		upper, lower := rows[2*i][start:][:len(sums)], rows[2*i+1][start:][:len(sums)]
		for x := range sums {
			sums[x] += a*int32(upper[x]) + b*int32(lower[x])
		}
	}
}

// widen is OpenCV's horizontal step.
func widen(a, b byte, weights [2]int16) uint16 {
	return uint16((int32(a)*int32(weights[0]) + int32(b)*int32(weights[1])) >> 4)
}

// narrow is OpenCV's vertical step.
func narrow(a, b uint16, weights [2]int16) byte {
	return byte((int32(a)*int32(weights[0])>>16 + int32(b)*int32(weights[1])>>16 + 2) >> 2)
}

func widenAcrossGo(dst []uint16, src []byte, across []tap) {
	for x, t := range across {
		in, out := src[t.first*channels:][:6], dst[x*channels:][:channels]
		out[0], out[1], out[2] = widen(in[0], in[3], t.weights), widen(in[1], in[4], t.weights), widen(in[2], in[5], t.weights)
	}
}

func narrowDownGo(dst []byte, upper, lower []uint16, weights [2]int16) {
	upper, lower = upper[:len(dst)], lower[:len(dst)]
	for x := range dst {
		dst[x] = narrow(upper[x], lower[x], weights)
	}
}

func widenDownGo(dst []uint16, upper, lower []byte, weights [2]int16) {
	upper, lower = upper[:len(dst)], lower[:len(dst)]
	for x := range dst {
		dst[x] = widen(upper[x], lower[x], weights)
	}
}

// narrowAcrossGo takes a src that starts at pixel -1.
func narrowAcrossGo(dst []byte, src []uint16, across []tap) {
	for x, t := range across {
		in, out := src[(t.first+1)*channels:][:6], dst[x*channels:][:channels]
		out[0], out[1], out[2] = narrow(in[0], in[3], t.weights), narrow(in[1], in[4], t.weights), narrow(in[2], in[5], t.weights)
	}
}

// turnPixelsGo makes the columns of src, which is width by height pixels, the rows of dst.
func turnPixelsGo(dst []byte, dstStride int, src []byte, srcStride, width, height int) {
	for y := range height {
		in, out := src[y*srcStride:], dst[y*channels:]
		for x := range width {
			*(*[channels]byte)(out[x*dstStride:]) = [channels]byte(in[x*channels:])
		}
	}
}

// mirrorRowGo sets dst to the pixels of src, which is as long, in reverse.
func mirrorRowGo(dst, src []byte) {
	for x := 0; x < len(src); x += channels {
		*(*[channels]byte)(dst[len(src)-channels-x:]) = [channels]byte(src[x:])
	}
}
