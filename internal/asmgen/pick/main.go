// Command pick generates the kernels that pick red, green and blue out of a decoder's pixels, and that look at their alpha.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	shuffle()
	commonBits()
	build.Generate()
}

func shuffle() {
	build.TEXT("shuffleAVX", build.NOSPLIT, "func(dst, src *byte, shuffle *[16]byte, dstStep, srcStep, steps int)")
	build.Doc("shuffleAVX reads and writes 16 bytes in each of one or more steps. The next step overwrites the excess.")
	build.Pragma("noescape")
	load := func(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }
	dst, src, dstStep, srcStep, steps := load("dst"), load("src"), load("dstStep"), load("srcStep"), load("steps")
	shuffle, pixels := build.XMM(), build.XMM()
	build.VMOVDQU(operand.Mem{Base: load("shuffle")}, shuffle)

	build.Label("loop")
	build.VMOVDQU(operand.Mem{Base: src}, pixels)
	build.VPSHUFB(shuffle, pixels, pixels)
	build.VMOVDQU(pixels, operand.Mem{Base: dst})
	build.ADDQ(srcStep, src)
	build.ADDQ(dstStep, dst)
	build.DECQ(steps)
	build.JNZ(operand.LabelRef("loop"))
	build.RET()
}

func commonBits() {
	build.TEXT("commonBitsAVX2", build.NOSPLIT, "func(row []byte) uint64")
	build.Doc("commonBitsAVX2 is commonBitsGo for one or more whole blocks of 64 bytes.")
	build.Pragma("noescape")
	row, left := build.Load(build.Param("row").Base(), build.GP64()), build.Load(build.Param("row").Len(), build.GP64())
	common, block := build.YMM(), build.YMM()
	build.VMOVDQU(operand.Mem{Base: row}, common)

	build.Label("loop")
	build.VMOVDQU(operand.Mem{Base: row}, block)
	build.VPAND(operand.Mem{Base: row, Disp: 32}, block, block)
	build.VPAND(block, common, common)
	build.ADDQ(operand.U8(64), row)
	build.SUBQ(operand.U8(64), left)
	build.JG(operand.LabelRef("loop"))

	half, result := build.XMM(), build.GP64()
	build.VEXTRACTI128(operand.U8(1), common, half)
	build.VPAND(common.AsX(), half, half)
	build.VPUNPCKHQDQ(half, half, block.AsX())
	build.VPAND(block.AsX(), half, half)
	build.VMOVQ(half, result)
	build.Store(result, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}
