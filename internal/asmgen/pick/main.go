// Command pick generates the kernel that picks red, green and blue out of a decoder's pixels.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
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
	build.Generate()
}
