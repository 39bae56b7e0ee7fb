package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	"github.com/mmcloughlin/avo/reg"
)

func gather() {
	begin("gather", "dst, src []byte, steps [][2]int32, shuffle []byte")
	dst, src, steps, shuffle := baseOf("dst"), baseOf("src"), baseOf("steps"), baseOf("shuffle")
	countDown("step", lengthOf("steps"), 1, func() {
		source, target := GP64(), GP64()
		MOVLQSX(at(steps, 0), source)
		MOVLQSX(at(steps, 4), target)
		if vectorBytes == avx512 {
			move(apply(VPERMB, indexed(src, source), load(indexed(shuffle, target))), indexed(dst, target))
		} else {
			bytes := XMM()
			VMOVDQU(indexed(src, source), bytes)
			VPSHUFB(indexed(shuffle, target), bytes, bytes)
			VMOVDQU(bytes, indexed(dst, target))
		}
		ADDQ(U8(8), steps)
	})
	finish()
}

// interpolateLinear widens two pairs of levels to 15 bits, and narrows those to one level.
// The pairs lie along the upright rows, so in a transposed image they have a byte of each stored row.
func interpolateLinear(name string, transposed bool) {
	begin(name, "dst, upper, lower []byte, first, second []uint16, row [2]uint16")
	upper, lower, first, second := baseOf("upper"), baseOf("lower"), baseOf("first"), baseOf("second")
	var row [2]vector
	for i := range row {
		word := XMM()
		VMOVD(Load(Param("row").Index(i), GP32()), word)
		row[i] = apply(VPBROADCASTW, word)
	}
	shiftBy2 := roundingShift(2)
	var unzip vector
	if transposed {
		unzip = constant("unzipBytes", 0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15)
	}
	// Packing takes its two vectors' lanes in turn. This puts the quadwords back in order.
	order := constant("unzipQuadwords", pattern(vectorBytes, func(i int) int {
		quadwords := vectorBytes / 8
		return 2*(i/8*2%quadwords+i/8*2/quadwords) + i/4%2
	})...)

	eachVector(func(dst, x reg.Register) {
		half := func(offset int) vector {
			words := func(base reg.Register) vector { return load(at(base, offset).Idx(x, 2)) }
			pairs, widening, narrowing := [2]vector{words(upper), words(lower)}, [2]vector{words(first), words(second)}, row
			if transposed {
				u, l := apply(VPSHUFB, unzip, pairs[0]), apply(VPSHUFB, unzip, pairs[1])
				pairs, widening, narrowing = [2]vector{apply(VPUNPCKLBW, l, u), apply(VPUNPCKHBW, l, u)}, narrowing, widening
			}
			for i, levels := range pairs {
				wide := apply(VPADDW, apply(VPMADDUBSW, widening[0], levels), apply(VPSRLW, U8(4), apply(VPMADDUBSW, widening[1], levels)))
				pairs[i] = apply(VPMULHW, narrowing[i], wide)
			}
			return apply(VPMULHRSW, shiftBy2, apply(VPADDW, pairs[0], pairs[1]))
		}
		move(apply(VPERMD, apply(VPACKUSWB, half(vectorBytes), half(0)), order), indexed(dst, x))
	})
	finish()
}

// interpolateCubic makes eight pixels at a time. It transposes their weights, so that each pixel has a doubleword of every vector.
func interpolateCubic() {
	begin("interpolateCubic", "dst []byte, dstPlane int, rows *[4][]byte, srcPlane int, phases []uint8, weights *byte")
	dst, dstPlane, srcPlane, phases, table := baseOf("dst"), argument("dstPlane"), argument("srcPlane"), baseOf("phases"), argument("weights")
	var rows [4]reg.Register
	list := argument("rows")
	for y := range rows {
		rows[y] = GP64()
		MOVQ(at(list, y*sliceBytes), rows[y])
	}
	plane := func(base, stride reg.Register, c int) Mem {
		return []Mem{at(base, 0), indexed(base, stride), at(base, 0).Idx(stride, 2)}[c]
	}
	evenPairs, oddPairs := pairShuffles()

	countDown("pixels", lengthOf("phases"), 8, func() {
		var sums [channels]vector
		for c := range sums {
			sums[c] = constant("halfLevel", 0, 1<<6, 0, 0)
		}
		for half := range 2 {
			square := make([]vector, 4)
			for x := range square {
				square[x] = loadLanes(func(lane int) Mem {
					phase := GP64()
					MOVBQZX(at(phases, x+4*lane), phase)
					SHLQ(U8(5), phase)
					return indexed(table, phase).Offset(16 * half)
				})
			}
			weights := transpose(square)
			for c, sum := range sums {
				for y := range 2 {
					levels := load(plane(rows[2*half+y], srcPlane, c))
					addProducts(weights[2*y], apply(VPSHUFB, evenPairs, levels), sum)
					addProducts(weights[2*y+1], apply(VPSHUFB, oddPairs, levels), sum)
				}
			}
		}
		for c, sum := range sums {
			VPSRAD(U8(15), sum, sum)
			levels := XMM()
			VEXTRACTI128(U8(1), sum, levels)
			VPACKSSDW(levels, sum.AsX(), levels)
			VPACKUSWB(levels, levels, levels)
			VMOVQ(levels, plane(dst, dstPlane, c))
		}
		for _, row := range rows {
			ADDQ(U8(32), row)
		}
		ADDQ(U8(8), dst)
		ADDQ(U8(8), phases)
	})
	finish()
}
