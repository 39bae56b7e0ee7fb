package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const vectorBytes = 32

func adlerSums() {
	places := build.GLOBL("places", build.RODATA|build.NOPTR)
	for i := range vectorBytes {
		build.DATA(i, operand.U8(vectorBytes-i))
	}

	build.TEXT("sumsAVX2", build.NOSPLIT, "func(data []byte) (sum, weighted uint32)")
	build.Doc("sumsAVX2 is sumsGo for one or more whole vectors.")
	build.Pragma("noescape")
	data, left := build.Load(build.Param("data").Base(), build.GP64()), build.Load(build.Param("data").Len(), build.GP64())
	nothing, sum, earlier, weighted := zero(), zero(), zero(), zero()
	ones := build.YMM()
	build.VPCMPEQW(nothing, nothing, ones)
	build.VPSRLW(operand.U8(15), ones, ones)

	build.Label("loop")
	bytes, part := build.YMM(), build.YMM()
	build.VMOVDQU(operand.Mem{Base: data}, bytes)
	build.VPADDD(sum, earlier, earlier) // Each earlier byte is now a vector further from the end.
	build.VPSADBW(nothing, bytes, part)
	build.VPADDD(part, sum, sum)
	build.VPMADDUBSW(places, bytes, part)
	build.VPMADDWD(ones, part, part)
	build.VPADDD(part, weighted, weighted)
	build.ADDQ(operand.U8(vectorBytes), data)
	build.SUBQ(operand.U8(vectorBytes), left)
	build.JG(operand.LabelRef("loop"))

	build.VPSLLD(operand.U8(5), earlier, earlier)
	build.VPADDD(earlier, weighted, weighted)
	build.Store(total(sum), build.Return("sum"))
	build.Store(total(weighted), build.Return("weighted"))
	build.VZEROUPPER()
	build.RET()
}

func zero() reg.VecVirtual {
	y := build.YMM()
	build.VPXOR(y, y, y)
	return y
}

// total adds up the eight lanes of y.
func total(y reg.VecVirtual) reg.Register {
	x, result := build.XMM(), build.GP32()
	build.VEXTRACTI128(operand.U8(1), y, x)
	build.VPADDD(y.AsX(), x, x)
	build.VPHADDD(x, x, x)
	build.VPHADDD(x, x, x)
	build.VMOVD(x, result)
	return result
}
