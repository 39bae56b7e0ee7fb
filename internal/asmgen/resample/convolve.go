package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	"github.com/mmcloughlin/avo/reg"
)

const (
	channels   = 3
	pairBytes  = 8
	spanBytes  = 12
	sliceBytes = 24
)

// sums holds a weighted sum for each word of a vector. A weight is high<<16 + low, and the two parts are summed apart.
// Either may wrap around: the whole sum fits 32 bits, so it still comes out right.
type sums struct {
	even, odd vector // The low parts, in doublewords.
	high      vector // In words.
}

// A convolver sums vectors that have a pair of levels in each word.
type convolver struct {
	evenPairs, oddPairs, shiftBy6 vector
	oddWords                      reg.Register // A mask, for AVX-512.
	sums                          []sums
}

func newConvolver(vectors int) convolver {
	c := convolver{shiftBy6: roundingShift(22 - 16)}
	c.evenPairs, c.oddPairs = pairShuffles()
	if vectorBytes == avx512 {
		bits := GP32()
		c.oddWords = K()
		MOVL(U32(0xaaaaaaaa), bits)
		KMOVD(bits, c.oddWords)
	}
	for range vectors {
		c.sums = append(c.sums, sums{newVector(), newVector(), newVector()})
	}
	return c
}

// convolve sets the sums from count pairs of weights. For each, next loads the levels and hands them to add.
func (c convolver) convolve(pairs, count reg.Register, next func(add func(i int, levels vector))) {
	step := func(first bool) {
		low, high := apply(VPBROADCASTD, at(pairs, 0)), apply(VPBROADCASTD, at(pairs, 4))
		next(func(i int, levels vector) {
			s := c.sums[i]
			if first {
				VPMADDWD(low, apply(VPSHUFB, c.evenPairs, levels), s.even)
				VPMADDWD(low, apply(VPSHUFB, c.oddPairs, levels), s.odd)
				VPMADDUBSW(high, levels, s.high)
				return
			}
			addProducts(low, apply(VPSHUFB, c.evenPairs, levels), s.even)
			addProducts(low, apply(VPSHUFB, c.oddPairs, levels), s.odd)
			VPADDW(apply(VPMADDUBSW, high, levels), s.high, s.high)
		})
		ADDQ(U8(pairBytes), pairs)
	}
	step(true)
	DECQ(count)
	JZ(LabelRef("summed"))
	countDown("pair", count, 1, func() { step(false) })
	Label("summed")
}

// levels returns sums i, rounded, as words that have yet to be clipped.
func (c convolver) levels(i int) vector {
	s := c.sums[i]
	top := apply(VPSRLD, U8(16), s.even)
	if vectorBytes == avx512 {
		VPBLENDMW(s.odd, top, c.oddWords, top)
	} else {
		VPBLENDW(U8(0b10101010), s.odd, top, top)
	}
	VPADDW(s.high, top, top)
	return apply(VPMULHRSW, c.shiftBy6, top)
}

// eachVerticalSum sums each vector of some columns of the rows, and calls store. The first sums has the first half of each lane, the second the rest.
func eachVerticalSum(store func(c convolver, dst, x reg.Register)) {
	const planes, planeStride = 0, 8 // In a shape.
	c, dst, shape, from, to, count := newConvolver(2), baseOf("dst"), argument("s"), argument("from"), argument("to"), GP64()
	firstRow, firstPair, pairs := baseOf("rows"), baseOf("pairs"), lengthOf("pairs")
	MOVQ(at(shape, planes), count)
	countDown("plane", count, 1, func() {
		x := clone(from)
		Label("vector")
		list := clone(firstRow)
		c.convolve(clone(firstPair), clone(pairs), func(add func(int, vector)) {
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
		store(c, dst, x)
		ADDQ(U8(vectorBytes), x)
		CMPQ(x, to)
		JL(LabelRef("vector"))
		ADDQ(at(shape, planeStride), from)
		ADDQ(at(shape, planeStride), to)
	})
	finish()
}

func convolveVertical() {
	begin("convolveVertical", "dst []byte, s *byte, rows [][]byte, from, to int, pairs []uint64")
	eachVerticalSum(func(c convolver, dst, x reg.Register) {
		move(apply(VPACKUSWB, c.levels(1), c.levels(0)), indexed(dst, x))
	})
}

func addVertical() {
	begin("addVertical", "dst []int32, s *byte, rows [][]byte, from, to int, pairs []uint64")
	eachVerticalSum(func(c convolver, dst, x reg.Register) {
		for i, s := range c.sums {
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
}

// pairColumns transposes n columns of a plane, 16 at a time. Two columns become a vector with a word for each row.
// It leaves room between its vectors for the other planes.
func pairColumns() {
	begin("pairColumns", "dst, src []byte, stride, n int")
	dst, src := baseOf("dst"), newRows(baseOf("src"), argument("stride"), vectorBytes/2)
	countDown("columns", argument("n"), 16, func() {
		square := make([]vector, 8)
		for y := range square {
			square[y] = loadLanes(src.lanes(y, 8))
		}
		for i, column := range transpose(square) {
			move(column, at(dst, i*channels*vectorBytes))
		}
		src.advance(16)
		ADDQ(U32(8*channels*vectorBytes), dst)
	})
	finish()
}

// convolveColumns makes three vectors of words for each span, from paired columns that start at the first span's first input.
func convolveColumns() {
	begin("convolveColumns", "dst, columns []byte, spans [][3]int32, pairs []uint64")
	dst, origin, spans, pairs := baseOf("dst"), baseOf("columns"), baseOf("spans"), baseOf("pairs")
	field := func(i int) reg.Register {
		r := GP64()
		MOVLQSX(at(spans, 4*i), r)
		return r
	}
	firstColumn := func() reg.Register {
		r := field(0)
		IMUL3Q(U8(channels*vectorBytes/2), r, r)
		return r
	}
	SUBQ(firstColumn(), origin)
	LEAQ(Mem{Base: pairs, Index: field(1), Scale: pairBytes}, pairs) // Each later span's pairs follow on.

	c := newConvolver(channels)
	countDown("span", lengthOf("spans"), 1, func() {
		columns := firstColumn()
		ADDQ(origin, columns)
		c.convolve(pairs, field(2), func(add func(int, vector)) {
			for i := range channels {
				add(i, load(at(columns, i*vectorBytes)))
			}
			ADDQ(U32(channels*vectorBytes), columns)
		})
		for i := range channels {
			move(c.levels(i), at(dst, i*vectorBytes))
		}
		ADDQ(U32(channels*vectorBytes), dst)
		ADDQ(U8(spanBytes), spans)
	})
	finish()
}

// restoreRows clips n columns of words and transposes them back into a plane, 16 at a time.
func restoreRows() {
	begin("restoreRows", "dst []byte, stride int, columns []byte, n int")
	dst, columns := newRows(baseOf("dst"), argument("stride"), vectorBytes/2), baseOf("columns")
	column := func(i int) Mem { return at(columns, i*channels*vectorBytes) }
	zip := constant("zipHalves", 0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15)
	countDown("columns", argument("n"), 16, func() {
		square := make([]vector, 8)
		for i := range square {
			square[i] = apply(VPSHUFB, zip, apply(VPACKUSWB, column(2*i+1), load(column(2*i))))
		}
		for y, row := range transpose(square) {
			storeLanes(row, dst.lanes(y, 8))
		}
		dst.advance(16)
		ADDQ(U32(16*channels*vectorBytes), columns)
	})
	finish()
}
