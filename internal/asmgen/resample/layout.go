package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	"github.com/mmcloughlin/avo/reg"
)

// turnPixels transposes blocks of 4 by 8 pixels.
func turnPixels() {
	TEXT("turnPixelsAVX2", NOSPLIT, "func(dst []byte, dstStride int, src []byte, srcStride, width, height int)")
	left, top, dstStride, srcStride := baseOf("dst"), baseOf("src"), argument("dstStride"), argument("srcStride")
	spread := constant("addFourthBytes", 0, 1, 2, zero, 3, 4, 5, zero, 6, 7, 8, zero, 9, 10, 11, zero)
	pack := dropFourthBytes()
	countDown("rows", argument("height"), 8, func() {
		dst, src := newRows(address(at(left, 0)), dstStride, 4), newRows(address(at(top, 0)), srcStride, 8)
		countDown("block", argument("width"), 4, func() {
			square := make([]vector, 4)
			for y := range square {
				square[y] = apply(VPSHUFB, spread, loadLanes(src.at(y), src.at(y+4)))
			}
			for x, column := range transpose(square, 4) {
				storeLanes(apply(VPSHUFB, pack, column), dst.at(x), dst.at(x).Offset(12))
			}
			src.advance(U8(12))
			LEAQ(at(dst.fourths[0], 0).Idx(dstStride, 4), dst.fourths[0])
		})
		ADDQ(U8(24), left)
		LEAQ(at(top, 0).Idx(srcStride, 8), top)
	})
	finish()
}

// eachBlock runs body on each block of src, with the places of its three results: these lie step apart, and move on by advance.
func eachBlock(blockBytes int, body func(src reg.Register, results [3]Mem)) {
	dst, step, advance, src := argument("dst"), argument("step"), argument("advance"), baseOf("src")
	countDown("block", lengthOf("src"), blockBytes, func() {
		body(src, [3]Mem{at(dst, 0), indexed(dst, step), at(dst, 0).Idx(step, 2)})
		ADDQ(U8(blockBytes), src)
		ADDQ(advance, dst)
	})
}

// permute reorders the bytes of each 16 pixels.
func permute() {
	TEXT("permuteAVX2", NOSPLIT, "func(dst *byte, step, advance int, src []byte, shuffles *byte)")
	table := argument("shuffles")
	var shuffles [3][3]vector
	for i := range 9 {
		shuffles[i/3][i%3] = XMM()
		VMOVDQU(at(table, 16*i), shuffles[i/3][i%3])
	}
	eachBlock(48, func(src reg.Register, results [3]Mem) {
		thirds := [3]vector{XMM(), XMM(), XMM()}
		for i, third := range thirds {
			VMOVDQU(at(src, 16*i), third)
		}
		for r, result := range results {
			all, part := XMM(), XMM()
			VPSHUFB(shuffles[r][0], thirds[0], all)
			for i := 1; i < 3; i++ {
				VPSHUFB(shuffles[r][i], thirds[i], part)
				VPOR(part, all, all)
			}
			VMOVDQU(all, result)
		}
	})
	finish()
}

// normalise makes three vectors of values from each 8 pixels, as a normProgram directs.
func normalise(name string, store func(values vector, to Mem)) {
	TEXT(name, NOSPLIT, "func(dst *byte, step, advance int, src []byte, program *byte)")
	const shuffle, mean, inverseHigh, inverseLow, fields = 0, 1, 2, 3, 4
	const boost, laneOffsets = 3 * fields * 32, 3*fields*32 + 4
	program := argument("program")
	var vectors [3][fields]vector
	var offsets [3][2]reg.Register
	for i := range vectors {
		for field := range fields {
			vectors[i][field] = load(at(program, (i*fields+field)*32))
		}
		for lane := range offsets[i] {
			offsets[i][lane] = GP64()
			MOVBQZX(at(program, laneOffsets+2*i+lane), offsets[i][lane])
		}
	}
	boosts := apply(VBROADCASTSS, at(program, boost))

	eachBlock(24, func(src reg.Register, results [3]Mem) {
		for i, v := range vectors {
			levels := apply(VCVTDQ2PS, apply(VPSHUFB, v[shuffle], loadLanes(indexed(src, offsets[i][0]), indexed(src, offsets[i][1]))))
			VFMADD231PS(boosts, levels, levels)
			centred := apply(VSUBPS, v[mean], levels)
			values := apply(VMULPS, v[inverseLow], centred)
			VFMADD231PS(v[inverseHigh], centred, values)
			store(values, results[i])
		}
	})
	finish()
}
