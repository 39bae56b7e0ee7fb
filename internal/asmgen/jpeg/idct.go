package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A block is stored as four vectors of 32 bytes. Each interleaves a pair of rows, ready for VPMADDWD.
var rowPairs = [4][2]int{{0, 4}, {2, 6}, {1, 3}, {5, 7}}

// accurateIDCT is one pass of libjpeg's integer transform before its rounding: a linear function, scaled by 2^13.
// It returns the even and odd parts. Output i is their sum, and output 7-i their difference.
func accurateIDCT(in [8]int) (even, odd [4]int) {
	rotated := (in[2] + in[6]) * 4433
	outer, inner := rotated+in[2]*6270, rotated-in[6]*15137
	sum, difference := (in[0]+in[4])<<13, (in[0]-in[4])<<13
	even = [4]int{sum + outer, difference + inner, difference - inner, sum - outer}

	all := (in[1] + in[3] + in[5] + in[7]) * 9633
	of17, of35 := (in[1]+in[7])*-7373, (in[3]+in[5])*-20995
	of37, of15 := all-(in[3]+in[7])*16069, all-(in[1]+in[5])*3196
	odd = [4]int{in[1]*12299 + of17 + of15, in[3]*25172 + of35 + of37, in[5]*16819 + of35 + of15, in[7]*2446 + of17 + of37}
	return even, odd
}

// idctKernel holds the constants of the transform.
type idctKernel struct {
	vectors
	// weights[p][i] multiplies pair p for output i. The even pairs need two, as their other outputs mirror those.
	weights                  [4][]operand.Op
	rounding, transposeBytes operand.Op
	quant                    [4]operand.Op
	allButDC                 operand.Op
	zeros, largest           reg.VecVirtual
}

// inverseDCT transforms pairs of blocks that lie side by side in the picture, and clears them.
// It returns the largest sum of magnitudes in a column of dequantised coefficients.
func (v vectors) inverseDCT() {
	v.function("inverseDCT", "func(dst *byte, stride int, src *byte, second, step, pairs int, quant *byte) (largest uint32)")
	top, stride, first, second, step, pairs := param("dst"), param("stride"), param("src"), param("second"), param("step"), param("pairs")
	quant := param("quant")
	k := v.newIDCT(quant)
	bottom, stride3 := asm.GP64(), asm.GP64()
	asm.LEAQ(indexed(top, stride, 4), bottom)
	asm.LEAQ(indexed(stride, stride, 2), stride3)
	asm.ADDQ(first, second)
	row := func(y int) operand.Mem {
		base := []reg.Register{top, bottom}[y/4]
		return []operand.Mem{at(base, 0), indexed(base, stride, 1), indexed(base, stride, 2), indexed(base, stride3, 1)}[y%4]
	}

	flat := k.flatPair(quant)

	asm.Label("pair")
	k.jumpUnlessFlat("detailed", first, second)
	samples := flat(first, second)
	for y := range 8 {
		v.move(samples.AsX(), row(y))
	}
	asm.JMP(label("next"))

	asm.Label("detailed")
	if v == avx512 {
		for i, rows := range k.transform(first, second) {
			rows = v.do(asm.VPERMQ, operand.U8(0xd8), rows)
			v.move(rows.AsX(), row(2*i))
			for part, y := range []int{1, 4, 5} {
				asm.VEXTRACTI32X4(operand.U8(part+1), rows, row(2*i+y))
			}
		}
	} else {
		for side, block := range []reg.Register{first, second} {
			for i, rows := range k.transform(block) {
				lower := asm.XMM()
				asm.VEXTRACTI128(operand.U8(1), rows, lower)
				for half, two := range []reg.Register{rows.AsX(), lower} {
					asm.VMOVQ(two, row(4*half+2*i).Offset(8*side))
					asm.VMOVHPS(two, row(4*half+2*i+1).Offset(8*side))
				}
			}
		}
	}
	asm.Label("next")
	asm.ADDQ(step, first)
	asm.ADDQ(step, second)
	asm.ADDQ(operand.U8(16), top)
	asm.ADDQ(operand.U8(16), bottom)
	asm.DECQ(pairs)
	asm.JNZ(label("pair"))

	asm.Store(k.reduceLargest(), asm.Return("largest"))
	asm.VZEROUPPER()
	asm.RET()
}

func (v vectors) newIDCT(quant reg.Register) idctKernel {
	k := idctKernel{vectors: v, zeros: v.zero(), largest: v.zero()}
	for p, pair := range rowPairs {
		for i := range []int{2, 2, 4, 4}[p] {
			var weights []int16
			for _, input := range pair {
				var unit [8]int
				unit[input] = 1
				even, odd := accurateIDCT(unit)
				weights = append(weights, int16(even[i]+odd[i]))
			}
			k.weights[p] = append(k.weights[p], v.constant(fmt.Sprintf("idctPair%dOutput%d", p, i), weights))
		}
		k.quant[p] = at(quant, 32*p)
		if v == avx512 {
			k.quant[p] = v.do(asm.VBROADCASTI64X4, k.quant[p])
		}
	}
	// Column 0 goes into every sample of its row, so it also carries the second pass's rounding and the level shift.
	const half, carried = 1 << 10, (1<<17 + 128<<18) >> 13 << 11
	k.rounding = v.constant("idctRounding", []int32{half + carried, half, half, half, half, half, half, half})
	k.allButDC = v.constant("allButDC", append([]int16{0}, slices.Repeat([]int16{-1}, 31)...))
	k.transposeBytes = v.constant("transposeBytes", []byte{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15})
	return k
}

// jumpUnlessFlat jumps if any of the blocks has more than a DC value.
func (k idctKernel) jumpUnlessFlat(to string, first, second reg.Register) {
	or, and := func(ops ...operand.Op) { asm.VPOR(ops[0], ops[1], ops[2]) }, func(ops ...operand.Op) { asm.VPAND(ops[0], ops[1], ops[2]) }
	if k.vectors == avx512 {
		or, and = asm.VPORD, asm.VPANDD
	}
	found := k.do(and, k.allButDC, k.do(or, at(second, 0), k.load(at(first, 0))))
	for offset := k.bytes; offset < 128; offset += k.bytes {
		or(k.do(or, at(second, offset), k.load(at(first, offset))), found, found)
	}
	if k.vectors == avx512 {
		mask := asm.K()
		asm.VPTESTMD(found, found, mask)
		asm.KORTESTW(mask, mask)
	} else {
		asm.VPTEST(found, found)
	}
	asm.JNZ(label(to))
}

// flatPair returns the transform of two blocks that have only a DC value. Its result is a row of both.
func (k idctKernel) flatPair(quant reg.Register) func(first, second reg.Register) reg.VecVirtual {
	rounding := k.constant("flatRounding", []int16{4 + 128*8})
	return func(first, second reg.Register) reg.VecVirtual {
		step := k.do(asm.VPBROADCASTW, at(quant, 0))
		level := func(block reg.Register) reg.VecVirtual {
			dc := k.do(asm.VPBROADCASTW, at(block, 0))
			magnitude := k.do(asm.VPSRLD, operand.U8(16), k.do(asm.VPABSW, dc))
			asm.VPMAXUD(k.do(asm.VPMADDWD, step, magnitude), k.largest, k.largest)
			asm.MOVW(operand.U16(0), at(block, 0))
			return k.do(asm.VPSRAW, operand.U8(3), k.do(asm.VPADDW, rounding, k.do(asm.VPMULLW, step, dc)))
		}
		return k.do(asm.VPACKUSWB, level(second), level(first))
	}
}

// transform does as many blocks as a vector holds. Its results have rows 0, 1, 4 and 5, and rows 2, 3, 6 and 7.
func (k idctKernel) transform(blocks ...reg.Register) [2]reg.VecVirtual {
	rows := k.pass(k.dequantise(blocks), k.rounding, 11)
	columns := k.pass(k.transpose(rows), nil, 18)
	left := k.do(asm.VPSHUFB, k.transposeBytes, k.do(asm.VPACKUSWB, columns[1], columns[0]))
	right := k.do(asm.VPSHUFB, k.transposeBytes, k.do(asm.VPACKUSWB, columns[3], columns[2]))
	return [2]reg.VecVirtual{k.do(asm.VPUNPCKLDQ, right, left), k.do(asm.VPUNPCKHDQ, right, left)}
}

func (k idctKernel) dequantise(blocks []reg.Register) (pairs [4]reg.VecVirtual) {
	var sums reg.VecVirtual
	for p := range pairs {
		var coefficients reg.VecVirtual
		if k.vectors == avx512 {
			coefficients = k.do(asm.VINSERTI64X4, operand.U8(1), at(blocks[1], 32*p), k.do(asm.VBROADCASTI64X4, at(blocks[0], 32*p)))
		} else {
			coefficients = k.load(at(blocks[0], 32*p))
		}
		pairs[p] = k.do(asm.VPMULLW, k.quant[p], coefficients)
		magnitudes := k.do(asm.VPMADDWD, k.quant[p], k.do(asm.VPABSW, coefficients))
		if p == 0 {
			sums = magnitudes
		} else {
			asm.VPADDD(magnitudes, sums, sums)
		}
	}
	asm.VPMAXUD(sums, k.largest, k.largest)
	for _, block := range blocks {
		for offset := 0; offset < 128; offset += k.bytes {
			k.move(k.zeros, at(block, offset))
		}
	}
	return pairs
}

// pass returns its outputs as 16-bit values: four of output 2i, then four of output 2i+1, in each 16 bytes of result i.
func (k idctKernel) pass(pairs [4]reg.VecVirtual, rounding operand.Op, shift int) (packed [4]reg.VecVirtual) {
	product := func(p, i int) reg.VecVirtual { return k.do(asm.VPMADDWD, k.weights[p][i], pairs[p]) }
	var even [4]reg.VecVirtual
	for i := range 2 {
		low, high := product(0, i), product(1, i)
		if rounding != nil {
			asm.VPADDD(rounding, low, low)
		}
		even[i], even[3-i] = k.do(asm.VPADDD, high, low), k.do(asm.VPSUBD, high, low)
	}
	var out [8]reg.VecVirtual
	for i := range 4 {
		odd := k.do(asm.VPADDD, product(2, i), product(3, i))
		out[i] = k.do(asm.VPSRAD, operand.U8(shift), k.do(asm.VPADDD, odd, even[i]))
		out[7-i] = k.do(asm.VPSRAD, operand.U8(shift), k.do(asm.VPSUBD, odd, even[i]))
		if i%2 == 1 {
			packed[i/2] = k.do(asm.VPACKSSDW, out[i], out[i-1])
			packed[3-i/2] = k.do(asm.VPACKSSDW, out[8-i], out[7-i])
		}
	}
	return packed
}

// transpose turns rows into pairs of columns. A row's columns are stored in the order of rowPairs, so they are paired already.
func (k idctKernel) transpose(rows [4]reg.VecVirtual) (pairs [4]reg.VecVirtual) {
	for p, choice := range []operand.U8{0x88, 0xdd} {
		upper, lower := k.do(asm.VSHUFPS, choice, rows[1], rows[0]), k.do(asm.VSHUFPS, choice, rows[3], rows[2])
		if k.vectors == avx512 {
			pairs[p] = k.do(asm.VSHUFI64X2, operand.U8(0x88), lower, upper)
			pairs[p+2] = k.do(asm.VSHUFI64X2, operand.U8(0xdd), lower, upper)
		} else {
			pairs[p], pairs[p+2] = k.register(), k.register()
			asm.VPERM2I128(operand.U8(0x20), lower, upper, pairs[p])
			asm.VPERM2I128(operand.U8(0x31), lower, upper, pairs[p+2])
		}
	}
	return pairs
}

func (k idctKernel) reduceLargest() reg.Register {
	largest, other := asm.YMM(), asm.YMM()
	if k.vectors == avx512 {
		asm.VEXTRACTI64X4(operand.U8(1), k.largest, other)
		asm.VPMAXUD(other, k.largest.AsY(), largest)
	} else {
		largest = k.largest
	}
	asm.VPERMQ(operand.U8(0x4e), largest, other)
	asm.VPMAXUD(other, largest, largest)
	for _, swap := range []operand.U8{0x4e, 0xb1} {
		asm.VPSHUFD(swap, largest, other)
		asm.VPMAXUD(other, largest, largest)
	}
	result := asm.GP32()
	asm.VMOVD(largest.AsX(), result)
	return result
}
