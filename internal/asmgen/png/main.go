// Command png generates the kernels that undo PNG's row filters.
//
// Sub, Average and Paeth need the pixel to the left, so they do one pixel a step. They always
// load and store eight bytes, the largest pixel, and the next step overwrites the excess.
// One kernel thus serves every pixel size.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	largestPixel = 8
	vectorBytes  = 32
)

func main() {
	build.ConstraintExpr("!purego")
	sub()
	up()
	average()
	paeth()
	build.Generate()
}

// rows is the place that a kernel has reached in each row.
type rows struct{ dst, src, above operand.Mem }

func declare(name, filter string) {
	build.TEXT(name, build.NOSPLIT, "func(dst, src, above []byte, step int) int")
	build.Doc(name + " undoes the " + filter + " filter for the start of dst, and returns how many bytes are final.")
	build.Pragma("noescape")
}

// loop runs body, which touches reach bytes of each row, at every stride for as long as those fit.
func loop(reach int, stride operand.Op, body func(rows)) {
	i, last := build.GP64(), build.Load(build.Param("dst").Len(), build.GP64())
	at := func(row string) operand.Mem {
		return operand.Mem{Base: build.Load(build.Param(row).Base(), build.GP64()), Index: i, Scale: 1}
	}
	r := rows{at("dst"), at("src"), at("above")}
	build.XORQ(i, i)
	build.SUBQ(operand.U8(reach), last)
	build.JL(operand.LabelRef("done"))

	build.Label("loop")
	body(r)
	build.ADDQ(stride, i)
	build.CMPQ(i, last)
	build.JLE(operand.LabelRef("loop"))

	build.Label("done")
	build.Store(i, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}

func eachPixel(body func(rows)) {
	loop(largestPixel, build.Load(build.Param("step"), build.GP64()), body)
}

func zero() reg.VecVirtual {
	x := build.XMM()
	build.VPXOR(x, x, x)
	return x
}

// widen loads a pixel with 16 bits for each byte.
func widen(pixel operand.Mem) reg.VecVirtual {
	x := build.XMM()
	build.VPMOVZXBW(pixel, x)
	return x
}

// restore adds a widened prediction to the filtered pixel, and leaves the sum in dst and in left.
func restore(r rows, prediction, left reg.VecVirtual) {
	build.VPADDB(widen(r.src), prediction, left) // Adding bytes keeps the upper halves zero.
	packed := build.XMM()
	build.VPACKUSWB(left, left, packed)
	build.VMOVQ(packed, r.dst)
}

func sub() {
	declare("subAVX2", "Sub")
	left := zero()
	eachPixel(func(r rows) {
		filtered := build.XMM()
		build.VMOVQ(r.src, filtered)
		build.VPADDB(filtered, left, left)
		build.VMOVQ(left, r.dst)
	})
}

func up() {
	declare("upAVX2", "Up")
	loop(vectorBytes, operand.U8(vectorBytes), func(r rows) {
		sum := build.YMM()
		build.VMOVDQU(r.src, sum)
		build.VPADDB(r.above, sum, sum)
		build.VMOVDQU(sum, r.dst)
	})
}

func average() {
	declare("averageAVX2", "Average")
	left := zero()
	eachPixel(func(r rows) {
		mean := widen(r.above)
		build.VPADDW(left, mean, mean)
		build.VPSRLW(operand.U8(1), mean, mean)
		restore(r, mean, left)
	})
}

// paeth follows the function of that name in the png package.
func paeth() {
	declare("paethAVX2", "Paeth")
	left, corner := zero(), zero()
	eachPixel(func(r rows) {
		above := widen(r.above)
		low, high, pivot := build.XMM(), build.XMM(), build.XMM()
		build.VPADDW(corner, corner, pivot)
		build.VPADDW(corner, pivot, pivot)
		build.VPSUBW(above, pivot, pivot)
		build.VPSUBW(left, pivot, pivot)
		build.VPMINSW(left, above, low)
		build.VPMAXSW(left, above, high)

		notLow, notHigh, nearest := build.XMM(), build.XMM(), build.XMM()
		build.VPCMPGTW(pivot, high, notLow)
		build.VPCMPGTW(low, pivot, notHigh)
		build.VPBLENDVB(notLow, corner, low, nearest)
		build.VPBLENDVB(notHigh, nearest, high, nearest)
		restore(r, nearest, left)
		build.VMOVDQA(above, corner)
	})
}
