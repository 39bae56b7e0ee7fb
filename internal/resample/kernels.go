package resample

import (
	"encoding/binary"
	"iter"

	"github.com/refprep/refprep/tensor"
)

//go:generate go run -C ../asmgen ./resample -out ../resample/kernels_amd64.s -pkg resample

// The portable kernels, which define the results of the vector ones.
// Both kinds work in whole blocks, so they may read and write a row's slack, and the rest of a strip that ends early.

const (
	vectorBytes = 64 // The widest vector. The kernels that work along a row take a multiple of this many values.
	cubicBlock  = 8  // But interpolateCubic takes a multiple of this.

	// transpose may round its source's sides up to multiples of these.
	transposeColumns = 8
	transposeRows    = 32
)

func clip(level int32) byte { return byte(min(max(level, 0), 255)) }

// roundSum turns a sum of a convolution's weights times levels into a level.
func roundSum(sum int32) byte { return clip((sum + 1<<(fractionBits-1)) >> fractionBits) }

func roundSums(dst []byte, sums []int32) {
	dst = dst[:len(sums)]
	for x, sum := range sums {
		dst[x] = roundSum(sum)
	}
}

// twoSums holds two 32-bit sums, so that one multiplication serves both.
type twoSums = int64

// twoLevels returns bytes i and i+4 of eight.
func twoLevels(eight uint64, i int) twoSums { return twoSums(eight >> (8 * i) & (0xff<<32 | 0xff)) }

// unpack returns the two sums. A negative first sum has borrowed from the second.
func unpack(s twoSums) (first, second int32) { return int32(s), int32((s + 1<<31) >> 32) }

func roundTwo(s twoSums) (first, second byte) {
	a, b := unpack(s)
	return roundSum(a), roundSum(b)
}

func (p *pair) weights() (a, b int64) {
	return int64(p.high[0])<<16 + int64(p.low[0]), int64(p.high[1])<<16 + int64(p.low[1])
}

// convolveHorizontalGo makes an output for each span in the first n rows of a strip, eight rows at a time.
func convolveHorizontalGo(dst, src block, n int, spans []span, pairs []pair, scratch []byte) {
	first, end := inputsOf(spans)
	width := roundUp(end-first, 4)
	columns := tensor.View[twoSums](scratch)[:4*width]
	for c := range src.planes {
		for top := 0; top < n; top += 8 {
			for k := range 4 {
				pairRows(columns, k, src.from(top + 2*k).plane(c)[first:][:width], src.from(top + 2*k + 1).plane(c)[first:])
			}
			out, stride := dst.from(top).plane(c), dst.stride
			for x, s := range spans {
				s0, s1, s2, s3 := sumHorizontal(columns[4*(int(s.first)-first):], pairs[s.offset:][:s.pairs])
				out[x], out[x+stride] = roundTwo(s0)
				out[x+2*stride], out[x+3*stride] = roundTwo(s1)
				out[x+4*stride], out[x+5*stride] = roundTwo(s2)
				out[x+6*stride], out[x+7*stride] = roundTwo(s3)
			}
		}
	}
}

// pairRows sets element k of each column's four to its levels in two rows.
func pairRows(columns []twoSums, k int, upper, lower []byte) {
	for x := 0; x < len(upper); x += 4 {
		both := uint64(binary.LittleEndian.Uint32(upper[x:x+4])) | uint64(binary.LittleEndian.Uint32(lower[x:x+4]))<<32
		out := columns[4*x+k : 4*x+k+13]
		out[0], out[4], out[8], out[12] = twoLevels(both, 0), twoLevels(both, 1), twoLevels(both, 2), twoLevels(both, 3)
	}
}

func sumHorizontal(columns []twoSums, pairs []pair) (s0, s1, s2, s3 twoSums) {
	for i := range pairs {
		a, b := pairs[i].weights()
		in := (*[8]twoSums)(columns[8*i : 8*i+8])
		s0, s1, s2, s3 = s0+a*in[0]+b*in[4], s1+a*in[1]+b*in[5], s2+a*in[2]+b*in[6], s3+a*in[3]+b*in[7]
	}
	return s0, s1, s2, s3
}

// convolveVerticalGo sets some columns of a row to the weighted sum of rows of the same shape, two for each pair.
func convolveVerticalGo(dst block, rows [][]byte, from, to int, pairs []pair) {
	for x := range dst.vectors(from, to) {
		out := (*[vectorBytes]byte)(dst.pix[x:])
		sums := sumVertical(rows, pairs, x)
		for i := range sums {
			for k := range sums[i] {
				out[8*i+k], out[8*i+k+4] = roundTwo(sums[i][k])
			}
		}
	}
}

// addVerticalGo is like convolveVerticalGo, but adds the sums to dst.
func addVerticalGo(dst []int32, s *shape, rows [][]byte, from, to int, pairs []pair) {
	for x := range s.vectors(from, to) {
		out := (*[vectorBytes]int32)(dst[x:])
		sums := sumVertical(rows, pairs, x)
		for i := range sums {
			for k := range sums[i] {
				first, second := unpack(sums[i][k])
				out[8*i+k] += first
				out[8*i+k+4] += second
			}
		}
	}
}

// vectors yields the offset of each vector in some columns of a row's planes.
func (s *shape) vectors(from, to int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for plane := 0; plane < s.stride; plane += s.planeStride {
			for x := from; x < to; x += vectorBytes {
				if !yield(plane + x) {
					return
				}
			}
		}
	}
}

// sumVertical returns the weighted sums of the vectorBytes values at x. sums[i][k] has values 8i+k and 8i+k+4.
func sumVertical(rows [][]byte, pairs []pair, x int) (sums [vectorBytes / 8][4]twoSums) {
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

// widen is OpenCV's step along the upright rows, for two pairs of levels at once. It gives 15 bits for each.
func widen(a, b twoSums, high, low uint16) (first, second uint32) {
	sums := a*twoSums(high&0xff<<4+low&0xff) + b*twoSums(high>>8<<4+low>>8)
	return uint32(sums) >> 4, uint32(sums >> 36)
}

// narrow is OpenCV's step along the upright columns, back to 8 bits.
func narrow(a, b uint32, weightA, weightB uint16) byte {
	return byte((a*uint32(weightA)>>16 + b*uint32(weightB)>>16 + 2) >> 2)
}

// interpolateLinearGo makes each output from two gathered bytes of each row, with the words of taps.linear for its column and its row.
func interpolateLinearGo(dst, upper, lower []byte, first, second []uint16, row [2]uint16, transposed bool) {
	first, second = first[:len(dst)], second[:len(dst)]
	rowFirst, rowSecond := row[0], row[1]
	uppers, lowers := tensor.View[uint16](upper)[:len(dst)], tensor.View[uint16](lower)[:len(dst)]
	if transposed {
		for x := range dst {
			u, l := twoSums(uppers[x]), twoSums(lowers[x])
			left, right := widen(u&0xff|u>>8<<32, l&0xff|l>>8<<32, rowFirst, rowSecond)
			dst[x] = narrow(left, right, first[x], second[x])
		}
		return
	}
	for x := range dst {
		both := uint64(uppers[x]) | uint64(lowers[x])<<32
		above, below := widen(twoLevels(both, 0), twoLevels(both, 1), first[x], second[x])
		dst[x] = narrow(above, below, rowFirst, rowSecond)
	}
}

// interpolateCubicGo makes an output in three planes for each phase, from four gathered bytes of each row.
func interpolateCubicGo(dst []byte, dstPlane int, rows *[4][]byte, srcPlane int, phases []uint8, weights *cubicWeights) {
	for c := range channels {
		for x, phase := range phases {
			sum, at := int32(1<<(cubicBits-1)), c*srcPlane+4*x
			for y := range rows {
				in, w := (*[4]byte)(rows[y][at:at+4]), &weights[phase][y]
				sum += int32(in[0])*int32(w[0]) + int32(in[1])*int32(w[1]) + int32(in[2])*int32(w[2]) + int32(in[3])*int32(w[3])
			}
			dst[c*dstPlane+x] = clip(sum >> cubicBits)
		}
	}
}

func gatherGo(dst, src []byte, indexes []int32) {
	dst = dst[:len(indexes)]
	for i, index := range indexes {
		dst[i] = src[index]
	}
}

// transposeGo makes the columns of src, which is width by height, the rows of dst.
func transposeGo(dst []byte, dstStride int, src []byte, srcStride, width, height int) {
	for top := 0; top < height; top += transposeRows {
		for x := range width {
			out := (*[transposeRows]byte)(dst[x*dstStride+top:])
			for y := range out {
				out[y] = src[(top+y)*srcStride+x]
			}
		}
	}
}

// interleaveGo packs a row's pixels. Like deinterleaveGo, it touches no slack.
func interleaveGo(packed, red, green, blue []byte) {
	green, blue = green[:len(red)], blue[:len(red)]
	for x := range red {
		pixel := packed[channels*x : channels*x+channels]
		pixel[0], pixel[1], pixel[2] = red[x], green[x], blue[x]
	}
}

func deinterleaveGo(packed, red, green, blue []byte) {
	green, blue = green[:len(red)], blue[:len(red)]
	for x := range red {
		pixel := packed[channels*x : channels*x+channels]
		red[x], green[x], blue[x] = pixel[0], pixel[1], pixel[2]
	}
}

func widen64Go(dst []int64, levels []byte) {
	for i, level := range levels[:len(dst)] {
		dst[i] = int64(level)
	}
}
