// Command resample generates the AVX2 and AVX-512 kernels of package resample.
//
// That package declares them in kernels_amd64.go. Its own types appear here as integers or bytes.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // avo reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	"github.com/mmcloughlin/avo/reg"
)

const avx2, avx512 = 32, 64

// vectorBytes names the instruction set of the kernel that is being generated.
var vectorBytes int

func main() {
	ConstraintExpr("!purego")
	for _, vectorBytes = range []int{avx2, avx512} {
		convolveVertical()
		pairColumns()
		convolveColumns()
		restoreRows()

		gather()
		interpolateLinear("interpolateLinear", false)
		interpolateLinear("interpolateTransposed", true)

		interleave()
		deinterleave()
		widen64()
		normalise("normalise32", 4, func(values vector, to Mem) { VMOVUPS(values, to) })
		normalise("normalise16", 2, func(values vector, to Mem) { VCVTPS2PH(U8(0), values, to) }) // To nearest, ties to even.
	}
	vectorBytes = avx2 // These take too little of any request's time to gain from wider vectors.
	addVertical()
	interpolateCubic()
	transposeBytes()
	Generate()
}

func begin(name, parameters string) {
	TEXT(name+map[int]string{avx2: "AVX2", avx512: "AVX512"}[vectorBytes], NOSPLIT, "func("+parameters+")")
}

func finish() {
	VZEROUPPER()
	RET()
}

type vector = reg.VecVirtual

func newVector() vector {
	if vectorBytes == avx512 {
		return ZMM()
	}
	return YMM()
}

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

func clone(r reg.Register) reg.Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

// apply returns the result of an instruction in a new register.
func apply(instruction func(...Op), operands ...Op) vector {
	result := newVector()
	instruction(append(operands, result)...)
	return result
}

func move(from, to Op) {
	if vectorBytes == avx512 {
		VMOVDQU64(from, to)
	} else {
		VMOVDQU(from, to)
	}
}

func load(m Mem) vector {
	v := newVector()
	move(m, v)
	return v
}

// loadLanes loads 16 bytes into each lane of a register.
func loadLanes(lane func(i int) Mem) vector {
	v := newVector()
	if vectorBytes == avx2 {
		VBROADCASTI128(lane(0), v)
		VINSERTI128(U8(1), lane(1), v, v)
		return v
	}
	VBROADCASTI32X4(lane(0), v)
	for i := 1; i < 4; i++ {
		VINSERTI32X4(U8(i), lane(i), v, v)
	}
	return v
}

func storeLanes(v vector, lane func(i int) Mem) {
	if vectorBytes == avx2 {
		VMOVDQU(v.AsX(), lane(0))
		VEXTRACTI128(U8(1), v, lane(1))
		return
	}
	VMOVDQU64(v.AsX(), lane(0))
	for i := 1; i < 4; i++ {
		VEXTRACTI32X4(U8(i), v, lane(i))
	}
}

// addProducts adds to each doubleword of sum the products of its two words in a and b.
func addProducts(a, b, sum vector) {
	if vectorBytes == avx512 {
		VPDPWSSD(a, b, sum)
	} else {
		VPADDD(apply(VPMADDWD, a, b), sum, sum)
	}
}

// zero stands for a cleared byte in a shuffle's pattern.
const zero = 0x80

var constants = map[string]Mem{}

// constant loads a register with pattern, repeated.
func constant(name string, pattern ...byte) vector {
	name = fmt.Sprint(name, vectorBytes)
	if _, ok := constants[name]; !ok {
		constants[name] = GLOBL(name, RODATA|NOPTR)
		for offset := 0; offset < vectorBytes; offset += 8 {
			var word U64
			for i := range 8 {
				word |= U64(pattern[(offset+i)%len(pattern)]) << (8 * i)
			}
			DATA(offset, word)
		}
	}
	return load(constants[name])
}

// pattern returns n bytes for a constant.
func pattern(n int, at func(i int) int) []byte {
	bytes := make([]byte, n)
	for i := range bytes {
		bytes[i] = byte(at(i))
	}
	return bytes
}

// roundingShift returns the factor with which VPMULHRSW shifts words right by bits, rounding halves up.
func roundingShift(bits int) vector {
	return constant(fmt.Sprint("shiftBy", bits, "x"), 0, 1<<(7-bits))
}

// pairShuffles returns the shuffles that widen the first two bytes of each doubleword to words, and the last two.
func pairShuffles() (even, odd vector) {
	return constant("evenPairs", 0, zero, 1, zero, 4, zero, 5, zero, 8, zero, 9, zero, 12, zero, 13, zero),
		constant("oddPairs", 2, zero, 3, zero, 6, zero, 7, zero, 10, zero, 11, zero, 14, zero, 15, zero)
}

// countDown repeats body, which runs at least once, until count has fallen to 0 in the given steps.
func countDown(label string, count reg.Register, step int, body func()) {
	Label(label)
	body()
	SUBQ(U32(step), count)
	JG(LabelRef(label))
}

// eachVector runs body for x = 0, vectorBytes, and so on, below the length of dst.
func eachVector(body func(dst, x reg.Register)) {
	dst, length, x := baseOf("dst"), lengthOf("dst"), GP64()
	XORQ(x, x)
	Label("vector")
	body(dst, x)
	ADDQ(U8(vectorBytes), x)
	CMPQ(x, length)
	JL(LabelRef("vector"))
}

// rows addresses consecutive rows, with a register for every eighth.
type rows struct {
	eighths []reg.Register
	times   [8]reg.Register // The odd multiples of the stride.
}

func newRows(first, stride reg.Register, n int) rows {
	r := rows{eighths: []reg.Register{first}}
	r.times[1] = stride
	for i := 3; i < 8; i += 2 {
		r.times[i] = address(Mem{Base: r.times[i-2], Index: stride, Scale: 2})
	}
	for i := range n/8 - 1 {
		r.eighths = append(r.eighths, address(Mem{Base: r.eighths[i], Index: stride, Scale: 8}))
	}
	return r
}

func (r rows) at(y int) Mem {
	base, i := r.eighths[y/8], y%8
	if i == 0 {
		return at(base, 0)
	}
	scale := i & -i
	return Mem{Base: base, Index: r.times[i/scale], Scale: uint8(scale)}
}

// lanes returns row y for a vector's first lane, and each row that many further down for the next.
func (r rows) lanes(y, apart int) func(int) Mem {
	return func(lane int) Mem { return r.at(y + lane*apart) }
}

func (r rows) advance(bytes int) {
	for _, base := range r.eighths {
		ADDQ(U8(bytes), base)
	}
}

// transpose returns the columns of the square in each lane of its rows: 8 by 8 words, or 4 by 4 doublewords.
func transpose(square []vector) []vector {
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
		half := make([]vector, len(square)/2)
		for i := range half {
			half[i] = apply(instruction, square[2*i+1], square[2*i])
		}
		columns = append(columns, transpose(half)...)
	}
	return columns
}
