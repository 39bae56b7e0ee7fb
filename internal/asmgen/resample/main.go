// Command resample generates the AVX2 kernels of package resample.
//
// That package declares them in kernels_amd64.go. Its own types appear here as integers or bytes.
package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // avo reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")

	blendDown()
	addDown()
	pairColumns()
	blendColumns()
	restoreRows()

	widenAcross()
	narrowDown()
	widenDown()
	narrowAcross()

	turnPixels()
	permute()
	normalise("normalise32AVX2", func(values vector, to Mem) { VMOVUPS(values, to) })
	normalise("normalise16AVX2", func(values vector, to Mem) { VCVTPS2PH(U8(0), values, to) }) // To nearest, ties to even.

	Generate()
}

type vector = reg.VecVirtual

func argument(name string) reg.Register { return Load(Param(name), GP64()) }
func baseOf(name string) reg.Register   { return Load(Param(name).Base(), GP64()) }
func lengthOf(name string) reg.Register { return Load(Param(name).Len(), GP64()) }

func at(base reg.Register, offset int) Mem { return Mem{Base: base, Disp: offset} }
func indexed(base, index reg.Register) Mem { return Mem{Base: base, Index: index, Scale: 1} }

func address(m Mem) reg.Register {
	r := GP64()
	LEAQ(m, r)
	return r
}

// apply returns the result of an instruction in a new register.
func apply(instruction func(...Op), operands ...Op) vector {
	result := YMM()
	instruction(append(operands, result)...)
	return result
}

func load(m Mem) vector {
	v := YMM()
	VMOVDQU(m, v)
	return v
}

// loadLanes loads 16 bytes into each half of a register.
func loadLanes(low, high Mem) vector {
	v := YMM()
	VBROADCASTI128(low, v)
	VINSERTI128(U8(1), high, v, v)
	return v
}

func storeLanes(v vector, low, high Mem) {
	VMOVDQU(v.AsX(), low)
	VEXTRACTI128(U8(1), v, high)
}

// zero stands for a cleared byte in a shuffle's pattern.
const zero = 0x80

var constants = map[string]Mem{}

// constant loads a register with pattern, repeated.
func constant(name string, pattern ...byte) vector {
	if _, ok := constants[name]; !ok {
		constants[name] = GLOBL(name, RODATA|NOPTR)
		for offset := 0; offset < 32; offset += 8 {
			var word U64
			for i := range 8 {
				word |= U64(pattern[(offset+i)%len(pattern)]) << (8 * i)
			}
			DATA(offset, word)
		}
	}
	return load(constants[name])
}

// roundingShift returns the factor with which VPMULHRSW shifts words right by bits, rounding halves up.
func roundingShift(name string, bits int) vector {
	return constant(name, 0, 1<<(7-bits))
}

// dropFourthBytes returns the shuffle that packs four pixels of 4 bytes into 12.
func dropFourthBytes() vector {
	return constant("dropFourthBytes", 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, zero, zero, zero, zero)
}

// countDown repeats body, which runs at least once, until count has fallen to 0 in the given steps.
func countDown(label string, count reg.Register, step int, body func()) {
	Label(label)
	body()
	SUBQ(U32(step), count)
	JG(LabelRef(label))
}

// eachVector runs body for x = 0, 32, 64 and so on, below the length of dst.
func eachVector(body func(dst, x reg.Register)) {
	dst, length, x := baseOf("dst"), lengthOf("dst"), GP64()
	XORQ(x, x)
	Label("vector")
	body(dst, x)
	ADDQ(U8(32), x)
	CMPQ(x, length)
	JL(LabelRef("vector"))
}

func finish() {
	VZEROUPPER()
	RET()
}

// rows addresses consecutive rows, with a register for every fourth.
type rows struct {
	fourths        []reg.Register
	stride, triple reg.Register
}

func newRows(first, stride reg.Register, n int) rows {
	r := rows{[]reg.Register{first}, stride, address(Mem{Base: stride, Index: stride, Scale: 2})}
	for i := range n/4 - 1 {
		r.fourths = append(r.fourths, address(Mem{Base: r.fourths[i], Index: stride, Scale: 4}))
	}
	return r
}

func (r rows) at(y int) Mem {
	base := r.fourths[y/4]
	return []Mem{at(base, 0), indexed(base, r.stride), {Base: base, Index: r.stride, Scale: 2}, indexed(base, r.triple)}[y%4]
}

func (r rows) advance(bytes Op) {
	for _, base := range r.fourths {
		ADDQ(bytes, base)
	}
}

// transpose returns the first n columns of the square in each lane of its rows: 8 by 8 words, or 4 by 4 doublewords.
func transpose(square []vector, n int) []vector {
	if len(square) == 1 {
		return square
	}
	interleave := map[int][2]func(...Op){
		8: {VPUNPCKLWD, VPUNPCKHWD},
		4: {VPUNPCKLDQ, VPUNPCKHDQ},
		2: {VPUNPCKLQDQ, VPUNPCKHQDQ},
	}[len(square)]
	var columns []vector
	for _, instruction := range interleave {
		if len(columns) < n {
			half := make([]vector, len(square)/2)
			for i := range half {
				half[i] = apply(instruction, square[2*i+1], square[2*i])
			}
			columns = append(columns, transpose(half, n-len(columns))...)
		}
	}
	return columns
}
