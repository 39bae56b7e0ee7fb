// Command interpolate generates the kernels of package interpolate.
// Each takes whole vectors, at least one, and gives the bits of its twin in kernels.go there: none uses a fused multiply.
package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // avo reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	widen()
	subtract()
	sigmoid("sigmoidAVX2")
	horizontal()
	vertical()
	above()
	carries()
	newVector = ZMM
	sigmoid("sigmoidAVX512")
	enlarge()
	Generate()
}

type vector = reg.VecVirtual

// newVector sets the width of the kernel that is being made.
var newVector = YMM

func kernel(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func base(name string) reg.Register { return Load(Param(name).Base(), GP64()) }

func result(instruction func(...Op), operands ...Op) vector {
	v := newVector()
	instruction(append(operands, v)...)
	return v
}

func broadcast(parameter string, index int) vector {
	component := Param(parameter)
	if index >= 0 {
		component = component.Index(index)
	}
	return result(VBROADCASTSS, Load(component, XMM()))
}

// eachVector runs body for each i at which a vector of a slice starts. element addresses the i-th of another.
func eachVector(slice string, body func(element func(base reg.Register, size uint8) Mem)) {
	length, i := Load(Param(slice).Len(), GP64()), GP64()
	XORQ(i, i)
	Label("vector")
	body(func(base reg.Register, size uint8) Mem { return Mem{Base: base, Index: i, Scale: size} })
	ADDQ(U8(newVector().Size()/4), i)
	CMPQ(i, length)
	JL(LabelRef("vector"))
	VZEROUPPER()
	RET()
}

type elements = func(reg.Register, uint8) Mem

// clamper returns a function that keeps values within the parameter limit and its negative.
func clamper() func(Op) vector {
	high, zero := broadcast("limit", -1), newVector()
	VXORPS(zero, zero, zero)
	low := result(VSUBPS, high, zero)
	return func(v Op) vector { return result(VMAXPS, low, result(VMINPS, v, high)) }
}

func widen() {
	kernel("widenAVX2", "func(dst []float32, src []byte)")
	dst, src := base("dst"), base("src")
	eachVector("dst", func(at elements) { VMOVUPS(result(VCVTPH2PS, at(src, 2)), at(dst, 4)) })
}

func subtract() {
	kernel("subtractAVX2", "func(dst, src []float32, limit float32)")
	dst, src, clamp := base("dst"), base("src"), clamper()
	eachVector("dst", func(at elements) { VMOVUPS(result(VSUBPS, clamp(at(src, 4)), clamp(at(dst, 4))), at(dst, 4)) })
}

func sigmoid(name string) {
	const degree = 6
	kernel(name, "func(dst, src []float32, limit, factor float32, series [7]float32)")
	dst, src, clamp, factor := base("dst"), base("src"), clamper(), broadcast("factor", -1)
	var series []vector
	for i := range degree + 1 {
		series = append(series, broadcast("series", i))
	}
	one := series[0]
	eachVector("dst", func(at elements) {
		power := result(VMULPS, factor, clamp(at(src, 4)))
		whole := result(VCVTPS2DQ, power)
		fraction := result(VSUBPS, result(VCVTDQ2PS, whole), power)
		square := result(VMULPS, fraction, fraction)
		sum := series[degree]
		for i := degree - 2; i >= 0; i -= 2 {
			pair := result(VADDPS, series[i], result(VMULPS, fraction, series[i+1]))
			sum = result(VADDPS, pair, result(VMULPS, square, sum))
		}
		exponential := result(VPADDD, result(VPSLLD, U8(23), whole), sum)
		VMOVUPS(result(VDIVPS, result(VADDPS, one, exponential), one), at(dst, 4))
	})
}

func horizontal() {
	order := GLOBL("interleaveLanes", RODATA|NOPTR)
	for i, from := range []U32{0, 4, 1, 5, 2, 6, 3, 7} {
		DATA(4*i, from)
	}
	kernel("horizontalAVX2", "func(dst, src []float32, starts []int32, weights [][4]float32)")
	dst, src, starts, weights, interleave := base("dst"), base("src"), base("starts"), base("weights"), YMM()
	VMOVUPS(order, interleave)
	eachVector("dst", func(at elements) {
		taps := func(output int) Mem {
			start := GP64()
			MOVL(at(starts, 4).Offset(4*output), start.As32())
			return Mem{Base: src, Index: start, Scale: 4}
		}
		// Each lane holds the four products of one output: even outputs in the low lanes, odd ones in the high.
		var products [4]vector
		for pair := range products {
			v := YMM()
			VBROADCASTF128(taps(2*pair), v)
			VINSERTF128(U8(1), taps(2*pair+1), v, v)
			products[pair] = result(VMULPS, Mem{Base: weights, Disp: 32 * pair}, v)
		}
		addNeighbours := func(a, b vector) vector {
			return result(VADDPS, result(VSHUFPS, U8(0xdd), b, a), result(VSHUFPS, U8(0x88), b, a))
		}
		sums := addNeighbours(addNeighbours(products[0], products[1]), addNeighbours(products[2], products[3]))
		VPERMPS(sums, interleave, sums)
		VMOVUPS(sums, at(dst, 4))
		ADDQ(U32(8*16), weights)
	})
}

// enlarge is horizontal for windows that start so close together that one vector holds the k-th input of sixteen.
func enlarge() {
	kernel("enlargeAVX512", "func(dst, src []float32, starts []int32, weights [][4][16]float32)")
	dst, src, starts, weights := base("dst"), base("src"), base("starts"), base("weights")
	eachVector("dst", func(at elements) {
		first := GP64()
		MOVL(at(starts, 4), first.As32())
		offsets := result(VPSUBD, result(VPBROADCASTD, at(starts, 4)), result(VMOVUPS, at(starts, 4)))
		product := func(k int) vector {
			return result(VMULPS, Mem{Base: weights, Disp: 64 * k}, result(VPERMPS, Mem{Base: src, Index: first, Scale: 4, Disp: 4 * k}, offsets))
		}
		VMOVUPS(result(VADDPS, result(VADDPS, product(0), product(1)), result(VADDPS, product(2), product(3))), at(dst, 4))
		ADDQ(U32(4*64), weights)
	})
}

func vertical() {
	kernel("verticalAVX2", "func(dst []float32, rows [4][]float32, weights [4]float32)")
	dst := base("dst")
	var rows [4]reg.Register
	var weights [4]vector
	for k := range rows {
		rows[k], weights[k] = Load(Param("rows").Index(k).Base(), GP64()), broadcast("weights", k)
	}
	eachVector("dst", func(at elements) {
		pair := func(k int) vector {
			return result(VADDPS, result(VMULPS, at(rows[k], 4), weights[k]), result(VMULPS, at(rows[k+1], 4), weights[k+1]))
		}
		VMOVUPS(result(VADDPS, pair(0), pair(2)), at(dst, 4))
	})
}

func above() {
	const less = 1
	kernel("aboveAVX2", "func(bits []uint64, values []float32, threshold float32)")
	bits, values, threshold := base("bits"), base("values"), broadcast("threshold", -1)
	eachVector("values", func(at elements) {
		eight := GP32()
		VMOVMSKPS(result(VCMPPS, U8(less), at(values, 4), threshold), eight)
		MOVB(eight.As8(), Mem{Base: bits})
		INCQ(bits)
	})
}

func carries() {
	kernel("carriesAVX2", "func(dst *[4]uint64, data []byte, signs, mantissas uint64)")
	data, length := base("data"), Load(Param("data").Len(), GP64())
	repeated := func(parameter string) vector {
		v := XMM()
		VMOVQ(Load(Param(parameter), GP64()), v)
		return result(VPBROADCASTQ, v)
	}
	signs, mantissas, all := repeated("signs"), repeated("mantissas"), YMM()
	VPXOR(all, all, all)
	Label("vector")
	magnitudes := YMM()
	VPANDN(Mem{Base: data}, signs, magnitudes)
	VPOR(result(VPADDQ, mantissas, magnitudes), all, all)
	ADDQ(U8(32), data)
	SUBQ(U8(32), length)
	JG(LabelRef("vector"))
	VMOVDQU(all, Mem{Base: Load(Param("dst"), GP64())})
	VZEROUPPER()
	RET()
}
