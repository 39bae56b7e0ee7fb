package resample

import "encoding/binary"

//go:generate go run -C ../asmgen ./resample -out ../resample/kernels_amd64.s -pkg resample

// The kernels. The portable functions here define their results; a processor's own file may swap in faster ones.
// Both kinds work in whole blocks, so they may read and write a row's slack, and the rest of a strip that ends early.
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

// twoSums holds two 32-bit sums, so that one multiplication serves both.
type twoSums int64

// twoLevels returns bytes i and i+4 of eight.
func twoLevels(eight uint64, i int) twoSums { return twoSums(eight >> (8 * i) & (0xff<<32 | 0xff)) }

func (s twoSums) first() int32  { return int32(s) }
func (s twoSums) second() int32 { return int32((s + 1<<31) >> 32) } // A negative first sum has borrowed from it.

// blendAcrossGo resizes the first n rows of a strip. Spans start on even inputs.
func blendAcrossGo(dst []byte, dstStride int, src []byte, srcStride, n int, w *weights, _ []byte) {
	for y := 0; y < n; y += 2 {
		for x, s := range w.spans {
			in := src[y*srcStride+int(s.first)*channels:]
			r, g, b := sumAcross(in, in[srcStride:], w.of(s))
			upper, lower := dst[y*dstStride+x*channels:][:channels], dst[(y+1)*dstStride+x*channels:][:channels]
			upper[0], upper[1], upper[2] = roundSum(r.first()), roundSum(g.first()), roundSum(b.first())
			lower[0], lower[1], lower[2] = roundSum(r.second()), roundSum(g.second()), roundSum(b.second())
		}
	}
}

// sumAcross returns the weighted sums of the first pixels of two rows.
func sumAcross(upper, lower []byte, pairs []pair) (r, g, b twoSums) {
	upper, lower = upper[:len(lower):len(lower)], lower[:len(lower):len(lower)] // One bounds check then serves both.
	for i := range pairs {
		left, right := pairs[i].weights()
		u, l := (*[7]byte)(upper[6*i:6*i+7]), (*[7]byte)(lower[6*i:6*i+7])
		both := uint64(binary.LittleEndian.Uint32(u[:])) | uint64(binary.LittleEndian.Uint32(l[:]))<<32
		r, g, b = r+left*twoLevels(both, 0), g+left*twoLevels(both, 1), b+left*twoLevels(both, 2)
		both = uint64(binary.LittleEndian.Uint32(u[3:])) | uint64(binary.LittleEndian.Uint32(l[3:]))<<32
		r, g, b = r+right*twoLevels(both, 0), g+right*twoLevels(both, 1), b+right*twoLevels(both, 2)
	}
	return r, g, b
}

// blendDownGo sets dst to the weighted sum of rows, two for each pair.
func blendDownGo(dst []byte, rows [][]byte, pairs []pair) {
	for x := 0; x < len(dst); x += vectorBytes {
		out := (*[vectorBytes]byte)(dst[x:])
		sums := sumDown(rows, pairs, x)
		for i := range sums {
			for k := range sums[i] {
				out[8*i+k], out[8*i+k+4] = roundSum(sums[i][k].first()), roundSum(sums[i][k].second())
			}
		}
	}
}

// addDownGo adds the weighted rows, two for each pair, to dst.
func addDownGo(dst []int32, rows [][]byte, pairs []pair) {
	for x := 0; x < len(dst); x += vectorBytes {
		out := (*[vectorBytes]int32)(dst[x:])
		sums := sumDown(rows, pairs, x)
		for i := range sums {
			for k := range sums[i] {
				out[8*i+k] += sums[i][k].first()
				out[8*i+k+4] += sums[i][k].second()
			}
		}
	}
}

// sumDown returns the weighted sums of the vectorBytes values at x. sums[i][k] has values 8i+k and 8i+k+4.
func sumDown(rows [][]byte, pairs []pair, x int) (sums [vectorBytes / 8][4]twoSums) {
	for j := range pairs {
		a, b := pairs[j].weights()
		upper, lower := (*[vectorBytes]byte)(rows[2*j][x:]), (*[vectorBytes]byte)(rows[2*j+1][x:])
		for i := range sums {
			u, l, s := binary.LittleEndian.Uint64(upper[8*i:]), binary.LittleEndian.Uint64(lower[8*i:]), &sums[i]
			s[0] += a*twoLevels(u, 0) + b*twoLevels(l, 0)
			s[1] += a*twoLevels(u, 1) + b*twoLevels(l, 1)
			s[2] += a*twoLevels(u, 2) + b*twoLevels(l, 2)
			s[3] += a*twoLevels(u, 3) + b*twoLevels(l, 3)
		}
	}
	return sums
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
	for top := 0; top < height; top += turnBlock {
		for x := range width {
			out := (*[turnBlock*channels + 1]byte)(dst[x*dstStride+top*channels:])
			for y := range turnBlock {
				from := (top+y)*srcStride + x*channels
				*(*[4]byte)(out[y*channels:]) = [4]byte(src[from : from+4])
			}
		}
	}
}

// mirrorRowGo sets dst to the pixels of src, which is as long, in reverse.
func mirrorRowGo(dst, src []byte) {
	for x := 0; x < len(src); x += channels {
		in, out := src[x:x+channels], dst[len(src)-channels-x:len(src)-x]
		out[0], out[1], out[2] = in[0], in[1], in[2]
	}
}
