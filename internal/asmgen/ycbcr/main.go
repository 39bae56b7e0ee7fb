// Command ycbcr generates the kernels that multiply three planes by a colour matrix, and pack the result as RGB.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	fractionBits = 13
	step         = 16 // Pixels: eight in each half of a register.
	vectorBytes  = 32
)

func main() {
	build.ConstraintExpr("!purego")
	shuffles := interleavingShuffles()
	kernel("convertAVX2", 1, shuffles)
	kernel("convertHalvedAVX2", 2, shuffles)
	build.Generate()
}

// interleavingShuffles returns four masks. Of a half's 24 bytes of RGB, they pick the first 16 and then the
// last 8, each from a register of eight reds and eight greens and then from one of eight blues.
func interleavingShuffles() operand.Mem {
	const nothing = 0x80
	masks := build.GLOBL("interleave", build.RODATA|build.NOPTR)
	for i := range 4 * vectorBytes {
		mask := i / vectorBytes
		at := mask/2*16 + i%16
		pixel, colour := at/3, at%3
		source := pixel + colour%2*8
		if pixel >= 8 || (colour == 2) != (mask%2 == 1) {
			source = nothing
		}
		build.DATA(i, operand.U8(source))
	}
	return masks
}

func kernel(name string, columnsPerChroma int, shuffles operand.Mem) {
	build.TEXT(name, build.NOSPLIT, "func(dst, y, cb, cr []byte, rows *[3][3]int32)")
	build.Doc(name + " converts len(y) pixels, a positive multiple of 16. Each row is a colour's packed weights and offset.")
	build.Pragma("noescape")
	base := func(slice string) operand.Mem {
		return operand.Mem{Base: build.Load(build.Param(slice).Base(), build.GP64())}
	}
	dst, y, cb, cr := base("dst"), base("y"), base("cb"), base("cr")
	left, rows := build.Load(build.Param("y").Len(), build.GP64()), operand.Mem{Base: build.Load(build.Param("rows"), build.GP64())}
	matrix := build.AllocLocal(9 * vectorBytes)
	entry := func(row, column int) operand.Mem { return matrix.Offset((3*row + column) * vectorBytes) }
	for i := range 9 {
		repeated := build.YMM()
		build.VPBROADCASTD(rows.Offset(4*i), repeated)
		build.VMOVDQU(repeated, entry(i/3, i%3))
	}

	build.Label("loop")
	lumaAndBlue, reds := pairs(widen(y, 1), widen(cb, columnsPerChroma)), widen(cr, columnsPerChroma)
	redTwice := pairs(reds, reds)
	colour := func(c int) reg.VecVirtual {
		var halves [2]reg.VecVirtual
		for i := range halves {
			sum, part := build.YMM(), build.YMM()
			build.VPMADDWD(entry(c, 0), lumaAndBlue[i], sum)
			build.VPMADDWD(entry(c, 1), redTwice[i], part)
			build.VPADDD(part, sum, sum)
			build.VPADDD(entry(c, 2), sum, sum)
			build.VPSRAD(operand.U8(fractionBits), sum, sum)
			halves[i] = sum
		}
		build.VPACKSSDW(halves[1], halves[0], halves[0])
		return halves[0]
	}
	redAndGreen := colour(0)
	build.VPACKUSWB(colour(1), redAndGreen, redAndGreen)
	blue := colour(2)
	build.VPACKUSWB(blue, blue, blue)

	for part, store := range []func(from, to operand.Op){func(from, to operand.Op) { build.VMOVDQU(from, to) }, build.VMOVQ} {
		rgb, rest := build.YMM(), build.YMM()
		build.VPSHUFB(shuffles.Offset(2*part*vectorBytes), redAndGreen, rgb)
		build.VPSHUFB(shuffles.Offset((2*part+1)*vectorBytes), blue, rest)
		build.VPOR(rest, rgb, rgb)
		store(rgb.AsX(), dst.Offset(16*part))
		build.VEXTRACTI128(operand.U8(1), rgb, rgb.AsX())
		store(rgb.AsX(), dst.Offset(24+16*part))
	}
	build.ADDQ(operand.U8(3*step), dst.Base)
	build.ADDQ(operand.U8(step), y.Base)
	build.ADDQ(operand.U8(step/columnsPerChroma), cb.Base)
	build.ADDQ(operand.U8(step/columnsPerChroma), cr.Base)
	build.SUBQ(operand.U8(step), left)
	build.JG(operand.LabelRef("loop"))
	build.VZEROUPPER()
	build.RET()
}

// widen loads a sample for each of 16 pixels, in 16 bits.
func widen(from operand.Mem, columnsPerSample int) reg.VecVirtual {
	wide := build.YMM()
	if columnsPerSample == 1 {
		build.VPMOVZXBW(from, wide)
		return wide
	}
	build.VMOVQ(from, wide.AsX())
	build.VPUNPCKLBW(wide.AsX(), wide.AsX(), wide.AsX())
	build.VPMOVZXBW(wide.AsX(), wide)
	return wide
}

// pairs puts each sample of a beside that of b.
func pairs(a, b reg.VecVirtual) [2]reg.VecVirtual {
	low, high := build.YMM(), build.YMM()
	build.VPUNPCKLWD(b, a, low)
	build.VPUNPCKHWD(b, a, high)
	return [2]reg.VecVirtual{low, high}
}
