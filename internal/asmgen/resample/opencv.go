package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	"github.com/mmcloughlin/avo/reg"
)

const tapBytes = 8

// widen weights two vectors of word pairs, and packs the results into one vector of words.
func widen(pairs, weights [2]vector) vector {
	for i := range pairs {
		pairs[i] = apply(VPSRLD, U8(4), apply(VPMADDWD, weights[i], pairs[i]))
	}
	return apply(VPACKSSDW, pairs[1], pairs[0])
}

// narrow weights two vectors of widened levels, and returns levels in words.
func narrow(wide [2]Op, weights [2]vector, shiftBy2 vector) vector {
	sum := apply(VPADDW, apply(VPMULHW, wide[0], weights[0]), apply(VPMULHW, wide[1], weights[1]))
	return apply(VPMULHRSW, shiftBy2, sum)
}

// eachFourTaps runs body on four taps at a time, with the offset in values of each one's first input.
func eachFourTaps(body func(taps vector, offsets [4]reg.Register)) {
	taps := baseOf("across")
	countDown("taps", lengthOf("across"), 4, func() {
		var offsets [4]reg.Register
		for i := range offsets {
			first := GP64()
			MOVLQSX(at(taps, i*tapBytes), first)
			offsets[i] = address(Mem{Base: first, Index: first, Scale: 2})
		}
		body(load(at(taps, 0)), offsets)
		ADDQ(U8(4*tapBytes), taps)
	})
}

// gather loads the 8 bytes at each of four indexes of m.
func gather(m Mem, indexes [4]reg.Register) vector {
	all := YMM()
	for i, index := range indexes {
		m.Index = index
		if i == 0 {
			VPBROADCASTQ(m, all)
		} else {
			VPBLENDD(U8(3<<(2*i)), apply(VPBROADCASTQ, m), all, all)
		}
	}
	return all
}

func widenAcross() {
	TEXT("widenAcrossAVX2", NOSPLIT, "func(dst []uint16, src []byte, across []uint64)")
	dst, src := baseOf("dst"), baseOf("src")
	first := constant("pairFirstTap", 0, zero, 3, zero, 1, zero, 4, zero, 2, zero, 5, zero, zero, zero, zero, zero)
	second := constant("pairSecondTap", 8, zero, 11, zero, 9, zero, 12, zero, 10, zero, 13, zero, zero, zero, zero, zero)
	pack := constant("dropFourthWords", 0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, zero, zero, zero, zero)
	eachFourTaps(func(taps vector, offsets [4]reg.Register) {
		pixels := gather(Mem{Base: src, Scale: 1}, offsets)
		wide := widen(
			[2]vector{apply(VPSHUFB, first, pixels), apply(VPSHUFB, second, pixels)},
			[2]vector{apply(VPSHUFD, U8(0b01010101), taps), apply(VPSHUFD, U8(0b11111111), taps)},
		)
		storeLanes(apply(VPSHUFB, pack, wide), at(dst, 0), at(dst, 12))
		ADDQ(U8(24), dst)
	})
	finish()
}

func narrowAcross() {
	TEXT("narrowAcrossAVX2", NOSPLIT, "func(dst []byte, src []uint16, across []uint64)")
	dst, src := baseOf("dst"), baseOf("src")
	left := constant("leftWeights", 4, 5, 4, 5, 4, 5, zero, zero, 12, 13, 12, 13, 12, 13, zero, zero)
	right := constant("rightWeights", 6, 7, 6, 7, 6, 7, zero, zero, 14, 15, 14, 15, 14, 15, zero, zero)
	shiftBy2, pack := roundingShift("shiftBy2", 2), dropFourthBytes()
	eachFourTaps(func(taps vector, offsets [4]reg.Register) {
		words := narrow(
			[2]Op{gather(Mem{Base: src, Scale: 2, Disp: 6}, offsets), gather(Mem{Base: src, Scale: 2, Disp: 12}, offsets)},
			[2]vector{apply(VPSHUFB, left, taps), apply(VPSHUFB, right, taps)},
			shiftBy2,
		)
		pixels := XMM()
		VEXTRACTI128(U8(1), words, pixels)
		VPACKUSWB(pixels, words.AsX(), pixels)
		VPSHUFB(pack.AsX(), pixels, pixels)
		VMOVDQU(pixels, at(dst, 0))
		ADDQ(U8(12), dst)
	})
	finish()
}

// rowWeights returns the two weights of a kernel that works down, each in every word.
func rowWeights() (weights [2]vector) {
	for i := range weights {
		word := XMM()
		VMOVD(Load(Param("weights").Index(i), GP32()), word)
		weights[i] = apply(VPBROADCASTW, word)
	}
	return weights
}

func narrowDown() {
	TEXT("narrowDownAVX2", NOSPLIT, "func(dst []byte, upper, lower []uint16, weights [2]int16)")
	upper, lower, weights, shiftBy2 := baseOf("upper"), baseOf("lower"), rowWeights(), roundingShift("shiftBy2", 2)
	eachVector(func(dst, x reg.Register) {
		half := func(offset int) vector {
			return narrow([2]Op{at(upper, offset).Idx(x, 2), at(lower, offset).Idx(x, 2)}, weights, shiftBy2)
		}
		VMOVDQU(apply(VPERMQ, U8(0b11011000), apply(VPACKUSWB, half(32), half(0))), indexed(dst, x))
	})
	finish()
}

func widenDown() {
	TEXT("widenDownAVX2", NOSPLIT, "func(dst []uint16, upper, lower []byte, weights [2]int16)")
	upper, lower, weights := baseOf("upper"), baseOf("lower"), rowWeights()
	both := apply(VPUNPCKLWD, weights[1], weights[0])
	eachVector(func(dst, x reg.Register) {
		for _, offset := range []int{0, 16} {
			a, b := apply(VPMOVZXBW, at(upper, offset).Idx(x, 1)), apply(VPMOVZXBW, at(lower, offset).Idx(x, 1))
			wide := widen([2]vector{apply(VPUNPCKLWD, b, a), apply(VPUNPCKHWD, b, a)}, [2]vector{both, both})
			VMOVDQU(wide, at(dst, 2*offset).Idx(x, 2))
		}
	})
	finish()
}
