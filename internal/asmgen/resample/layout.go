package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	"github.com/mmcloughlin/avo/reg"
)

// transposeBytes transposes blocks of 8 columns by 32 rows.
func transposeBytes() {
	begin("transpose", "dst []byte, dstStride int, src []byte, srcStride, width, height int")
	left, top := baseOf("dst"), baseOf("src")
	countDown("rows", argument("height"), 32, func() {
		src, dst := newRows(clone(top), argument("srcStride"), 32), clone(left)
		LEAQ(at(src.eighths[3], 0).Idx(src.times[1], 8), top)
		dstStride := argument("dstStride")
		countDown("columns", argument("width"), 8, func() {
			square := make([]vector, 8)
			for y := range square {
				square[y] = apply(VPUNPCKLBW, loadLanes(src.lanes(2*y+1, 16)), loadLanes(src.lanes(2*y, 16)))
			}
			for _, column := range transpose(square) {
				move(column, at(dst, 0))
				ADDQ(dstStride, dst)
			}
			src.advance(8)
		})
		ADDQ(U8(32), left)
	})
	finish()
}

// eachBlock runs body for x = 0, size, and so on. The last block ends at the given length, so it may overlap the one before.
func eachBlock(length reg.Register, size int, body func(x reg.Register)) {
	x := GP64()
	XORQ(x, x)
	SUBQ(U8(size), length)
	Label("block")
	body(x)
	CMPQ(x, length)
	JGE(LabelRef("done"))
	ADDQ(U8(size), x)
	CMPQ(x, length)
	CMOVQGT(length, x)
	JMP(LabelRef("block"))
	Label("done")
	finish()
}

// newPermuter returns what makes three vectors of three others. sourceOf is given how many pixels they hold.
// AVX2 shuffles within lanes, so there each lane holds pixels of its own.
func newPermuter(name string, sourceOf func(i, pixels int) int) func(in [3]vector, result int) vector {
	if vectorBytes == avx512 {
		var indexes [3]vector
		var fromThird [3]reg.Register
		for r := range indexes {
			indexes[r] = constant(fmt.Sprint(name, r, "x"), pattern(64, func(i int) int { return sourceOf(64*r+i, 64) })...)
			fromThird[r] = K()
			VPMOVB2M(indexes[r], fromThird[r])
		}
		return func(in [3]vector, r int) vector {
			all := newVector()
			move(indexes[r], all)
			VPERMI2B(in[1], in[0], all)
			VPERMB(in[2], indexes[r], fromThird[r], all)
			return all
		}
	}
	var shuffles [3][3]vector
	for r := range 3 {
		for third := range 3 {
			shuffles[r][third] = constant(fmt.Sprint(name, 3*r+third, "x"), pattern(16, func(i int) int {
				if source := sourceOf(16*r+i, 16); source/16 == third {
					return source % 16
				}
				return zero
			})...)
		}
	}
	return func(in [3]vector, r int) vector {
		all := apply(VPSHUFB, shuffles[r][0], in[0])
		for third := 1; third < 3; third++ {
			VPOR(apply(VPSHUFB, shuffles[r][third], in[third]), all, all)
		}
		return all
	}
}

// eachPixelBlock runs body with the place of each plane's vector, and of each lane of the packed vectors.
func eachPixelBlock(body func(planes [3]Mem, packed [3]func(lane int) Mem)) {
	packed, red, green, blue := baseOf("packed"), baseOf("red"), baseOf("green"), baseOf("blue")
	eachBlock(lengthOf("red"), vectorBytes, func(x reg.Register) {
		first := indexed(packed, address(Mem{Base: x, Index: x, Scale: 2}))
		var thirds [3]func(int) Mem
		for i := range thirds {
			thirds[i] = func(lane int) Mem { return first.Offset(i*map[int]int{avx2: 16, avx512: 64}[vectorBytes] + 48*lane) }
		}
		body([3]Mem{indexed(red, x), indexed(green, x), indexed(blue, x)}, thirds)
	})
}

func interleave() {
	begin("interleave", "packed, red, green, blue []byte")
	permute := newPermuter("interleave", func(i, pixels int) int { return i%channels*pixels + i/channels })
	eachPixelBlock(func(planes [3]Mem, packed [3]func(int) Mem) {
		in := [3]vector{load(planes[0]), load(planes[1]), load(planes[2])}
		for i, lanes := range packed {
			if vectorBytes == avx512 {
				move(permute(in, i), lanes(0))
			} else {
				storeLanes(permute(in, i), lanes)
			}
		}
	})
}

func deinterleave() {
	begin("deinterleave", "packed, red, green, blue []byte")
	permute := newPermuter("deinterleave", func(i, pixels int) int { return i%pixels*channels + i/pixels })
	eachPixelBlock(func(planes [3]Mem, packed [3]func(int) Mem) {
		var in [3]vector
		for i, lanes := range packed {
			if vectorBytes == avx512 {
				in[i] = load(lanes(0))
			} else {
				in[i] = loadLanes(lanes)
			}
		}
		for c, plane := range planes {
			move(permute(in, c), plane)
		}
	})
}

// normalise makes three vectors of values at a time, with the package's vectorTerms.
func normalise(name string, valueBytes uint8, store func(values vector, to Mem)) {
	begin(name, "dst, levels []byte, terms *byte")
	const mean, inverseHigh, inverseLow, arrays = 0, 1, 2, 3
	const arrayBytes = channels * avx512
	dst, src, terms := baseOf("dst"), baseOf("levels"), argument("terms")
	var vectors [channels][arrays]vector
	for i := range vectors {
		for array := range arrays {
			vectors[i][array] = load(at(terms, array*arrayBytes+i*vectorBytes))
		}
	}
	factorHigh, factorLow := apply(VBROADCASTSS, at(terms, arrays*arrayBytes)), apply(VBROADCASTSS, at(terms, arrays*arrayBytes+4))
	times := func(v, high, low vector) vector {
		product := apply(VMULPS, low, v)
		VFMADD231PS(high, v, product)
		return product
	}

	count := vectorBytes / 4
	eachBlock(lengthOf("levels"), channels*count, func(x reg.Register) {
		for i, v := range vectors {
			levels := apply(VCVTDQ2PS, apply(VPMOVZXBD, indexed(src, x).Offset(i*count)))
			centred := apply(VSUBPS, v[mean], times(levels, factorHigh, factorLow))
			store(times(centred, v[inverseHigh], v[inverseLow]), at(dst, i*count*int(valueBytes)).Idx(x, valueBytes))
		}
	})
}

func widen64() {
	begin("widen64", "dst []int64, levels []byte")
	dst, src := baseOf("dst"), baseOf("levels")
	eachBlock(lengthOf("levels"), vectorBytes, func(x reg.Register) {
		for i := range 8 {
			move(apply(VPMOVZXBQ, indexed(src, x).Offset(i*vectorBytes/8)), at(dst, i*vectorBytes).Idx(x, 8))
		}
	})
}
