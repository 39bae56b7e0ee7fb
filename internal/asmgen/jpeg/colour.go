package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A sampling says in which directions the chroma has half the resolution.
type sampling struct {
	name                 string
	horizontal, vertical bool
}

var samplings = []sampling{{"444", false, false}, {"422", true, false}, {"440", false, true}, {"420", true, true}}

// chromaRows are the row that an output row lies in, and its nearest neighbour.
type chromaRows struct{ near, far operand.Mem }

// An upsampler returns chroma minus 128, for the pixels that VPUNPCKLBW (half 0) or VPUNPCKHBW (half 1) takes.
type upsampler func(rows chromaRows, half int) reg.VecVirtual

// convertRow upsamples one row's chroma as libjpeg's "fancy" filter does, and writes planes of red, green and blue.
func (v vectors) convertRow(s sampling) {
	v.function("convert"+s.name, "func(dst *byte, planeStride int, row *byte, width int)")
	red, planeStride, row, width := param("dst"), param("planeStride"), param("row"), param("width")
	x, chromaX := asm.GP64(), asm.GP64()
	source := func(name string, x reg.Register) operand.Mem {
		base := asm.GP64()
		asm.MOVQ(field(at(row, 0), "sampleRow_"+name), base)
		return indexed(base, x, 1)
	}
	luma := source("luma", x)
	cb, cr := chromaRows{near: source("cb", chromaX)}, chromaRows{near: source("cr", chromaX)}
	if s.vertical {
		cb.far, cr.far = source("farCb", chromaX), source("farCr", chromaX)
	}
	zero := v.zero()
	upsample, toRGB := v.upsampler(s, row, zero), v.colourConverter()
	asm.XORL(x.As32(), x.As32())
	asm.XORL(chromaX.As32(), chromaX.As32())

	asm.Label("loop")
	y := v.load(luma)
	low := toRGB(v.unpack(0, y, zero), upsample(cb, 0), upsample(cr, 0))
	high := toRGB(v.unpack(1, y, zero), upsample(cb, 1), upsample(cr, 1))
	for c, plane := range []operand.Mem{at(red, 0), indexed(red, planeStride, 1), indexed(red, planeStride, 2)} {
		v.move(v.do(asm.VPACKUSWB, high[c], low[c]), plane)
	}
	asm.ADDQ(operand.U8(v.bytes), red)
	asm.ADDQ(operand.U8(v.bytes), x)
	if s.horizontal {
		asm.ADDQ(operand.U8(v.bytes/2), chromaX)
	} else {
		asm.ADDQ(operand.U8(v.bytes), chromaX)
	}
	asm.CMPQ(x, width)
	asm.JB(label("loop"))
	asm.VZEROUPPER()
	asm.RET()
}

func (v vectors) unpack(half int, low reg.VecVirtual, high operand.Op) reg.VecVirtual {
	if half == 0 {
		return v.do(asm.VPUNPCKLBW, high, low)
	}
	return v.do(asm.VPUNPCKHBW, high, low)
}

func (v vectors) upsampler(s sampling, row reg.Register, zero reg.VecVirtual) upsampler {
	if !s.horizontal && !s.vertical {
		centre := v.constant("chromaCentre", []int16{128})
		return func(rows chromaRows, half int) reg.VecVirtual {
			return v.do(asm.VPSUBW, centre, v.unpack(half, v.load(rows.near), zero))
		}
	}
	threeToOne := v.constant("threeToOne", []int8{3, 1})
	// Each rounding constant also takes the 128 off.
	divide := func(sum reg.VecVirtual, rounding operand.Op, shift int) reg.VecVirtual {
		return v.do(asm.VPSRAW, operand.U8(shift), v.do(asm.VPADDW, rounding, sum))
	}
	if !s.horizontal {
		rounding := v.do(asm.VPBROADCASTW, field(at(row, 0), "sampleRow_lower"))
		asm.VPADDW(global("rounding440", []int16{1 - 128*4}), rounding, rounding)
		return func(rows chromaRows, half int) reg.VecVirtual {
			return divide(v.do(asm.VPMADDUBSW, threeToOne, v.unpack(half, v.load(rows.near), rows.far)), rounding, 2)
		}
	}
	weigh := v.horizontalFilter()
	if !s.vertical {
		rounding := v.constant("rounding422", []int16{1 - 128*4, 2 - 128*4})
		return func(rows chromaRows, half int) reg.VecVirtual {
			return divide(weigh(rows.near, half, threeToOne), rounding, 2)
		}
	}
	nineToThree, rounding := v.constant("nineToThree", []int8{9, 3}), v.constant("rounding420", []int16{8 - 128*16, 7 - 128*16})
	return func(rows chromaRows, half int) reg.VecVirtual {
		return divide(v.do(asm.VPADDW, weigh(rows.near, half, nineToThree), weigh(rows.far, half, threeToOne)), rounding, 4)
	}
}

// horizontalFilter returns what weighs each pixel's own sample against the neighbour that it is closer to.
func (v vectors) horizontalFilter() func(row operand.Mem, half int, weights operand.Op) reg.VecVirtual {
	var pairs []byte // They index a load that starts one sample to the left.
	for word := range 32 {
		pixel := word/8*16 + word%8
		own := pixel/2 + 1
		pairs = append(pairs, byte(own), byte(own-1+2*(pixel%2)))
	}
	order := v.constant("chromaPairs", pairs)
	return func(row operand.Mem, half int, weights operand.Op) reg.VecVirtual {
		samples := v.register()
		if row = row.Offset(4*half - 1); v == avx512 {
			asm.VBROADCASTI64X4(row, samples)
			asm.VPERMB(samples, order, samples)
		} else {
			asm.VBROADCASTI128(row, samples)
			asm.VPSHUFB(order, samples, samples)
		}
		return v.do(asm.VPMADDUBSW, weights, samples)
	}
}

// colourConverter returns what equals libjpeg's conversion for every input. Each factor's whole part is added apart, to fit 16 bits.
func (v vectors) colourConverter() func(y, cb, cr reg.VecVirtual) [3]reg.VecVirtual {
	forRed, forBlue := v.constant("redPerCr", []int16{13173}), v.constant("bluePerCb", []int16{25297})
	forGreen, half := v.constant("greenPerCbCr", []int16{-22554, 18734}), v.constant("greenRounding", []int32{1 << 15})
	return func(y, cb, cr reg.VecVirtual) [3]reg.VecVirtual {
		green := func(interleave func(...operand.Op)) reg.VecVirtual {
			sum := v.do(asm.VPMADDWD, forGreen, v.do(interleave, cr, cb))
			return v.do(asm.VPSRAD, operand.U8(16), v.do(asm.VPADDD, half, sum))
		}
		return [3]reg.VecVirtual{
			v.do(asm.VPADDW, v.do(asm.VPMULHRSW, forRed, cr), v.do(asm.VPADDW, cr, y)),
			v.do(asm.VPADDW, v.do(asm.VPACKSSDW, green(asm.VPUNPCKHWD), green(asm.VPUNPCKLWD)), v.do(asm.VPSUBW, cr, y)),
			v.do(asm.VPADDW, v.do(asm.VPMULHRSW, forBlue, cb), v.do(asm.VPADDW, cb, y)),
		}
	}
}
