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

// store narrows a pixel into dst.
func store(r rows, pixel reg.VecVirtual) {
	packed := build.XMM()
	build.VPACKUSWB(pixel, pixel, packed)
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
		build.VPADDB(widen(r.src), mean, left) // Adding bytes keeps the upper halves zero.
		store(r, left)
	})
}

// paeth is arranged so that little waits for the pixel to the left. The prediction is that pixel unless it lies strictly
// between above and 3*corner - 2*above. There it is the higher of above and corner if the pixel is past a middle value,
// and else the lower. All three bounds come from the row above alone.
func paeth() {
	declare("paethAVX2", "Paeth")
	left, corner := zero(), zero()
	of := func(instruction func(...operand.Op), a, b operand.Op) reg.VecVirtual {
		x := build.XMM()
		instruction(b, a, x)
		return x
	}
	eachPixel(func(r rows) {
		above, filtered := widen(r.above), widen(r.src)
		twiceMiddle := of(build.VPSUBW, of(build.VPADDW, of(build.VPADDW, corner, corner), corner), above)
		bound := of(build.VPSUBW, twiceMiddle, above)
		from, to := of(build.VPMINSW, above, bound), of(build.VPMAXSW, above, bound)
		tie := of(build.VPCMPGTW, above, corner) // A tie goes to above.
		middle := of(build.VPSRAW, of(build.VPADDW, twiceMiddle, tie), operand.U8(1))
		// Adding bytes keeps the upper halves zero.
		withLower := of(build.VPADDB, of(build.VPMINSW, above, corner), filtered)
		withHigher := of(build.VPADDB, of(build.VPMAXSW, above, corner), filtered)

		between := of(build.VPCMPGTW, left, from)
		build.VPAND(of(build.VPCMPGTW, to, left), between, between)
		withEither := build.XMM()
		build.VPBLENDVB(of(build.VPCMPGTW, left, middle), withHigher, withLower, withEither)
		build.VPBLENDVB(between, withEither, of(build.VPADDB, left, filtered), left)
		store(r, left)
		build.VMOVDQA(above, corner)
	})
}
