// Command yuv generates the kernel that turns a row of a lossy WebP's luma and chroma into planes of red, green and blue.
// Like libwebp, which is its twin, it weighs the four nearest samples of each chroma by 9, 3, 3 and 1,
// and applies BT.601 in fixed point, cutting each product short on its own.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // avo reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	"github.com/mmcloughlin/avo/reg"
)

func result(instruction func(...Op), operands ...Op) Op {
	v := YMM()
	instruction(append(operands, v)...)
	return v
}

// constant returns a vector of 16 words.
func constant(name string, word func(i int) int) Mem {
	vector := GLOBL(name, RODATA|NOPTR)
	for i := range 16 {
		DATA(2*i, U16(word(i)))
	}
	return vector
}

func main() {
	ConstraintExpr("!purego")
	words := map[int]Mem{}
	for _, value := range []int{3, 8, 0xff00, 19077, 26149, 14234, 6419, 13320, 8708, 33050, 17685} {
		words[value] = constant(fmt.Sprint("words", value), func(int) int { return value })
	}
	interleave := constant("interleaveHalves", func(i int) int { return i%8 | (i%8+8)<<8 })

	TEXT("convertAVX2", NOSPLIT, "func(rgb *[3][]byte, luma []byte, near, far *[2][]byte)")
	Doc("convertAVX2 takes a positive multiple of 32 pixels, and their two nearest rows of each chroma, with a column more on each side.")
	Pragma("noescape")
	bases := func(name string, count int) (bases []reg.Register) {
		array := Dereference(Param(name))
		for i := range count {
			bases = append(bases, Load(array.Index(i).Base(), GP64()))
		}
		return bases
	}
	rgb, near, far, luma := bases("rgb", 3), bases("near", 2), bases("far", 2), Load(Param("luma").Base(), GP64())
	pairs, pair := Load(Param("luma").Len(), GP64()), GP64()
	SHRQ(U8(1), pairs)
	XORQ(pair, pair)

	// Even and odd pixels are in vectors of their own. A sample is the high byte of its word, so that VPMULHUW scales it.
	Label("loop")
	add := func(a, b Op) Op { return result(VPADDW, a, b) }
	highByte := func(v Op) Op {
		high := YMM()
		VPAND(words[0xff00], v, high)
		return high
	}
	var chroma [2][2]Op
	for c := range chroma {
		column := func(offset int) Op {
			load := func(row reg.Register) Op {
				return result(VPMOVZXBW, Mem{Base: row, Index: pair, Scale: 1, Disp: offset})
			}
			return add(load(far[c]), result(VPMULLW, words[3], load(near[c])))
		}
		own := add(words[8], result(VPMULLW, words[3], column(1)))
		for odd := range 2 {
			chroma[c][odd] = highByte(result(VPSLLW, U8(4), add(own, column(2*odd))))
		}
	}
	lumas := YMM()
	VMOVDQU(Mem{Base: luma, Index: pair, Scale: 2}, lumas)
	scale := func(v Op, factor int) Op { return result(VPMULHUW, words[factor], v) }
	level := func(plus, minus Op) Op { return result(VPSRLW, U8(6), result(VPSUBUSW, minus, plus)) }
	var colours [2][3]Op
	for odd, sample := range []Op{result(VPSLLW, U8(8), lumas), highByte(lumas)} {
		y, u, v := scale(sample, 19077), chroma[0][odd], chroma[1][odd]
		colours[odd] = [3]Op{
			level(add(y, scale(v, 26149)), words[14234]),
			level(add(words[8708], y), add(scale(u, 6419), scale(v, 13320))),
			level(add(y, scale(u, 33050)), words[17685]),
		}
	}
	for c, plane := range rgb {
		VMOVDQU(result(VPSHUFB, interleave, result(VPACKUSWB, colours[1][c], colours[0][c])), Mem{Base: plane, Index: pair, Scale: 2})
	}
	ADDQ(U8(16), pair)
	CMPQ(pair, pairs)
	JL(LabelRef("loop"))
	VZEROUPPER()
	RET()
	Generate()
}
