package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	"github.com/mmcloughlin/avo/reg"
)

const (
	pairBytes  = 8
	spanBytes  = 12
	sliceBytes = 24
)

// sums holds 16 weighted sums. A weight is high<<16 + low, and the two parts are summed apart.
// Either may wrap around: the whole sum fits 32 bits, so it still comes out right.
type sums struct {
	even, odd vector // The low parts, in doublewords.
	high      vector // In words.
}

// A blender sums vectors that each hold 16 pairs of levels.
type blender struct {
	evenPairs, oddPairs vector
	sums                []sums
}

func newBlender(vectors int) blender {
	b := blender{
		evenPairs: constant("evenPairs", 0, zero, 1, zero, 4, zero, 5, zero, 8, zero, 9, zero, 12, zero, 13, zero),
		oddPairs:  constant("oddPairs", 2, zero, 3, zero, 6, zero, 7, zero, 10, zero, 11, zero, 14, zero, 15, zero),
	}
	for range vectors {
		b.sums = append(b.sums, sums{YMM(), YMM(), YMM()})
	}
	return b
}

// blend sets the sums from count pairs of weights. For each, next loads the levels and hands them to add.
func (b blender) blend(pairs, count reg.Register, next func(add func(i int, levels vector))) {
	step := func(accumulate func(add func(...Op), product func(...Op), weights, levels, sum vector)) {
		low, high := apply(VPBROADCASTD, at(pairs, 0)), apply(VPBROADCASTD, at(pairs, 4))
		next(func(i int, levels vector) {
			accumulate(VPADDD, VPMADDWD, low, apply(VPSHUFB, b.evenPairs, levels), b.sums[i].even)
			accumulate(VPADDD, VPMADDWD, low, apply(VPSHUFB, b.oddPairs, levels), b.sums[i].odd)
			accumulate(VPADDW, VPMADDUBSW, high, levels, b.sums[i].high)
		})
		ADDQ(U8(pairBytes), pairs)
	}
	step(func(_, product func(...Op), weights, levels, sum vector) { product(weights, levels, sum) })
	DECQ(count)
	JZ(LabelRef("summed"))
	countDown("pair", count, 1, func() {
		step(func(add, product func(...Op), weights, levels, sum vector) {
			add(apply(product, weights, levels), sum, sum)
		})
	})
	Label("summed")
}

// levels returns the sums, rounded, as words that have yet to be clipped.
func (s sums) levels() vector {
	top := apply(VPSRLD, U8(16), s.even)
	VPBLENDW(U8(0b10101010), s.odd, top, top)
	VPADDW(s.high, top, top)
	return apply(VPMULHRSW, roundingShift("shiftBy6", 22-16), top)
}

// sumDown sums the 32 values at x in every row. The first sums has values 0-7 and 16-23, the second the rest.
func sumDown(b blender, x reg.Register) {
	list := baseOf("rows")
	b.blend(baseOf("pairs"), lengthOf("pairs"), func(add func(int, vector)) {
		var two [2]vector
		for i := range two {
			row := GP64()
			MOVQ(at(list, i*sliceBytes), row)
			two[i] = load(indexed(row, x))
		}
		add(0, apply(VPUNPCKLBW, two[1], two[0]))
		add(1, apply(VPUNPCKHBW, two[1], two[0]))
		ADDQ(U8(2*sliceBytes), list)
	})
}

func blendDown() {
	TEXT("blendDownAVX2", NOSPLIT, "func(dst []byte, rows [][]byte, pairs []uint64)")
	b := newBlender(2)
	eachVector(func(dst, x reg.Register) {
		sumDown(b, x)
		VMOVDQU(apply(VPACKUSWB, b.sums[1].levels(), b.sums[0].levels()), indexed(dst, x))
	})
	finish()
}

func addDown() {
	TEXT("addDownAVX2", NOSPLIT, "func(dst []int32, rows [][]byte, pairs []uint64)")
	b := newBlender(2)
	eachVector(func(dst, x reg.Register) {
		sumDown(b, x)
		for i, s := range b.sums {
			even := apply(VPADDD, s.even, apply(VPSLLD, U8(16), s.high))
			odd := apply(VPADDD, s.odd, apply(VPSLLD, U8(16), apply(VPSRLD, U8(16), s.high)))
			first, second := apply(VPUNPCKLDQ, odd, even), apply(VPUNPCKHDQ, odd, even)
			for lane, pick := range []U8{0x20, 0x31} {
				total := Mem{Base: dst, Index: x, Scale: 4, Disp: 32*i + 64*lane}
				eight := YMM()
				VPERM2I128(pick, second, first, eight)
				VMOVDQU(apply(VPADDD, total, eight), total)
			}
		}
	})
	finish()
}

// pairColumns transposes a strip, four pixels at a time. Each channel of two pixels becomes a vector with a pair for each row.
func pairColumns() {
	TEXT("pairColumnsAVX2", NOSPLIT, "func(dst, src []byte, stride int)")
	dst, src := baseOf("dst"), newRows(baseOf("src"), argument("stride"), 16)
	pairUp := constant("pairUp", 0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11, zero, zero, zero, zero)
	countDown("pixels", lengthOf("dst"), 6*32, func() {
		square := make([]vector, 8)
		for y := range square {
			square[y] = apply(VPSHUFB, pairUp, loadLanes(src.at(y), src.at(y+8)))
		}
		for i, column := range transpose(square, 6) {
			VMOVDQU(column, at(dst, 32*i))
		}
		src.advance(U8(12))
		ADDQ(U32(6*32), dst)
	})
	finish()
}

// blendColumns makes three vectors of words for each span, from paired columns that start at the first span's first input.
func blendColumns() {
	TEXT("blendColumnsAVX2", NOSPLIT, "func(dst, columns []byte, spans [][3]int32, pairs []uint64)")
	dst, origin, spans, pairs := baseOf("dst"), baseOf("columns"), baseOf("spans"), baseOf("pairs")
	field := func(i int) reg.Register {
		r := GP64()
		MOVLQSX(at(spans, 4*i), r)
		return r
	}
	firstColumn := func() reg.Register {
		r := field(0)
		IMUL3Q(U8(3*16), r, r)
		return r
	}
	SUBQ(firstColumn(), origin)
	LEAQ(Mem{Base: pairs, Index: field(1), Scale: pairBytes}, pairs) // Each later span's pairs follow on.

	b := newBlender(3)
	countDown("span", lengthOf("spans"), 1, func() {
		columns := firstColumn()
		ADDQ(origin, columns)
		b.blend(pairs, field(2), func(add func(int, vector)) {
			for c := range b.sums {
				add(c, load(at(columns, 32*c)))
			}
			ADDQ(U8(3*32), columns)
		})
		for c, s := range b.sums {
			VMOVDQU(s.levels(), at(dst, 32*c))
		}
		ADDQ(U8(3*32), dst)
		ADDQ(U8(spanBytes), spans)
	})
	finish()
}

// restoreRows clips columns of words and transposes them back into a strip, 16 at a time.
func restoreRows() {
	TEXT("restoreRowsAVX2", NOSPLIT, "func(dst []byte, stride int, columns []byte)")
	dst, columns := newRows(baseOf("dst"), argument("stride"), 16), baseOf("columns")
	zip := constant("zipHalves", 0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15)
	countDown("columns", lengthOf("columns"), 16*32, func() {
		square := make([]vector, 8)
		for i := range square {
			square[i] = apply(VPSHUFB, zip, apply(VPACKUSWB, at(columns, 64*i+32), load(at(columns, 64*i))))
		}
		for y, row := range transpose(square, 8) {
			storeLanes(row, dst.at(y), dst.at(y+8))
		}
		dst.advance(U8(16))
		ADDQ(U32(16*32), columns)
	})
	finish()
}
