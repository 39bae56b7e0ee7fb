package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	bandIndexBits = 10
	// mostCorrections are read at once. With a symbol before them, they leave enough of 57 bits for the next index.
	mostCorrections = 28
)

// bandKernel reads one AC scan of a progressive file. It numbers a block's coefficients from 63 down to 0,
// so that bits of the stream and bits of a mask run the same way.
type bandKernel struct {
	band, block, position, bits, entry, nonzero reg.GPVirtual
	// The rest changes once a block, and is kept on the stack.
	masks, end operand.Mem
}

func newBandKernel(name string) bandKernel {
	function(name, "func(b *byte, blocks *byte, masks *uint64, count int) (left int)")
	k := bandKernel{asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64(), asm.AllocLocal(8), asm.AllocLocal(8)}
	asm.Load(asm.Param("b"), k.band)
	asm.Load(asm.Param("blocks"), k.block)
	asm.MOVQ(param("masks"), k.masks)
	end := param("count")
	asm.SHLQ(operand.U8(7), end)
	asm.ADDQ(k.block, end)
	asm.MOVQ(end, k.end)
	asm.MOVQ(k.field("bit"), k.position)
	k.refill()
	asm.Label("block")
	asm.XORL(k.nonzero.As32(), k.nonzero.As32())
	return k
}

func (k bandKernel) field(name string) operand.Mem { return field(at(k.band, 0), "band_"+name) }

func (k bandKernel) refill() {
	t := asm.GP64()
	asm.MOVQ(k.position, t)
	asm.SHRQ(operand.U8(3), t)
	asm.MOVQ(field(indexed(k.band, t, 1), "band_data"), k.bits)
	asm.BSWAPQ(k.bits)
	asm.MOVL(k.position.As32(), t.As32())
	asm.ANDL(operand.U8(7), t.As32())
	asm.SHLXQ(t, k.bits, k.bits)
}

// symbol reads the next symbol into entry, and returns its advance and the bits that follow its code.
// It leaves in entry the largest value that those bits could have.
func (k bandKernel) symbol() (advance, raw reg.GPVirtual) {
	advance, raw = asm.GP64(), asm.GP64()
	length := asm.GP64()
	asm.MOVQ(k.bits, k.entry)
	asm.SHRQ(operand.U8(64-bandIndexBits), k.entry)
	k.refill() // After the index is taken, so that the lookup need not wait for it.
	asm.Label("found")
	entry := func(name string) operand.Mem {
		return field(indexed(k.band, k.entry, 4), "(band_entries+bandCode_"+name+")")
	}
	asm.MOVBLZX(entry("length"), length.As32())
	asm.XORL(raw.As32(), raw.As32())
	asm.SUBL(length.As32(), raw.As32())
	asm.JZ(label("long"))
	asm.MOVBLZX(entry("advance"), advance.As32())
	asm.MOVWLZX(entry("ones"), k.entry.As32())
	asm.SHRXQ(raw, k.bits, raw)
	asm.ANDL(k.entry.As32(), raw.As32())
	asm.SHLXQ(length, k.bits, k.bits)
	asm.ADDQ(length, k.position)
	return advance, raw
}

// put stores the value of a symbol in the coefficient with the given number. A run of zeros stores a 0.
func (k bandKernel) put(raw, number reg.GPVirtual) {
	value := asm.GP64()
	asm.MOVL(raw.As32(), value.As32())
	asm.SUBL(k.entry.As32(), value.As32())
	sum := asm.GP32()
	asm.LEAL(indexed(value, raw, 1), sum)
	asm.TESTL(sum, sum)
	asm.CMOVLGT(raw.As32(), value.As32()) // The first bit was 1.
	asm.IMULL(k.field("scale"), value.As32())
	asm.MOVBLZX(field(indexed(k.band, number, 1), "band_slots"), raw.As32())
	asm.MOVW(value.As16(), indexed(k.block, raw, 2))
	asm.ANDL(operand.U8(1), k.entry.As32())
	asm.SHLXQ(number, k.entry, k.entry)
	asm.ORQ(k.entry, k.nonzero)
}

// endOfBand follows an advance that left the band. It fails unless the symbol starts a run of ended blocks.
func (k bandKernel) endOfBand(advance, raw reg.GPVirtual) {
	asm.Label("left_band")
	asm.CMPL(advance.As32(), operand.U8(64))
	asm.JNE(label("invalid"))
	asm.LEAQ(indexed(raw, k.entry, 1).Offset(1), raw)
	asm.MOVQ(raw, k.field("ended"))
}

// nextBlock also has the paths that leave the loop.
func (k bandKernel) nextBlock() {
	t := asm.GP64()
	asm.MOVQ(k.masks, t)
	asm.ORQ(k.nonzero, at(t, 0))
	asm.ADDQ(operand.U8(8), t)
	asm.MOVQ(t, k.masks)
	asm.SUBQ(operand.I8(-128), k.block)
	asm.CMPQ(k.position, k.field("limit"))
	asm.JA(label("done"))
	asm.CMPQ(k.block, k.end)
	asm.JB(label("block"))

	asm.Label("done")
	asm.MOVQ(k.position, k.field("bit"))
	asm.MOVQ(k.end, t)
	asm.SUBQ(k.block, t)
	asm.SHRQ(operand.U8(7), t)
	asm.Label("return")
	asm.Store(t, asm.Return("left"))
	asm.VZEROUPPER()
	asm.RET()

	asm.Label("long")
	asm.MOVL(operand.U32(bandIndexBits), t.As32())
	findCode(k.bits, k.band, "band_code", k.entry, t, "search", "invalid")
	asm.ADDL(operand.U32(1<<bandIndexBits), k.entry.As32())
	asm.JMP(label("found"))

	asm.Label("invalid")
	asm.MOVQ(operand.I32(-1), t)
	asm.JMP(label("return"))
}

// readBand reads the first scan of a band.
func readBand() {
	k, number := newBandKernel("readBand"), asm.GP64()
	asm.CMPQ(k.field("ended"), operand.U8(0))
	asm.JNE(label("ended"))
	asm.MOVQ(k.field("above"), number)
	asm.Label("symbol")
	advance, raw := k.symbol()
	asm.SUBQ(advance, number)
	asm.CMPQ(number, k.field("lowest"))
	asm.JL(label("left_band"))
	k.put(raw, number)
	asm.CMPQ(number, k.field("lowest"))
	asm.JG(label("symbol"))
	asm.JMP(label("next"))

	k.endOfBand(advance, raw)
	asm.Label("ended")
	asm.DECQ(k.field("ended"))
	asm.Label("next")
	k.nextBlock()
}

// refineBand reads a scan that adds one bit to a band. A symbol's run counts only coefficients that are still zero,
// and each other coefficient that it passes has a correction bit. With a mask of the zeros, neither needs a loop.
func refineBand() {
	k := newBandKernel("refineBand")
	zeros, zerosLeft, othersLeft, corrections, count := asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64()
	take := func() {
		t, shift := asm.GP64(), asm.GP64()
		asm.MOVQ(k.bits, t)
		asm.SHRQ(operand.U8(1), t)
		asm.MOVL(count.As32(), shift.As32())
		asm.NOTL(shift.As32())
		asm.SHRXQ(shift, t, t)
		asm.SHLXQ(count, corrections, corrections)
		asm.ORQ(t, corrections)
		asm.SHLXQ(count, k.bits, k.bits)
		asm.ADDQ(count, k.position)
	}
	takeAny := func(name string) {
		asm.Label(name)
		asm.CMPQ(count, operand.U8(mostCorrections))
		asm.JA(label(name + "_many"))
		take()
	}

	asm.MOVQ(k.masks, othersLeft)
	asm.MOVQ(at(othersLeft, 0), othersLeft)
	asm.ANDNQ(k.field("mask"), othersLeft, zeros)
	asm.ANDQ(k.field("mask"), othersLeft)
	asm.POPCNTQ(othersLeft, othersLeft)
	asm.XORL(corrections.As32(), corrections.As32())
	asm.CMPQ(k.field("ended"), operand.U8(0))
	asm.JNE(label("ended"))
	asm.POPCNTQ(zeros, zerosLeft)

	asm.Label("symbol")
	advance, raw := k.symbol()
	asm.SUBQ(advance, zerosLeft)
	asm.JL(label("left_band"))
	number := asm.GP64()
	asm.MOVL(operand.U32(1), number.As32())
	asm.SHLXQ(zerosLeft, number, number)
	asm.PDEPQ(zeros, number, number)
	asm.TZCNTQ(number, number)
	k.put(raw, number)
	// Of the coefficients that lie ahead in the band, those that are not zeros are the others.
	asm.LEAQ(indexed(othersLeft, zerosLeft, 1), count)
	asm.ADDQ(k.field("lowest"), count)
	asm.SUBQ(number, count)
	asm.SUBQ(count, othersLeft)
	takeAny("passed")
	asm.MOVQ(othersLeft, count)
	asm.ORQ(zerosLeft, count)
	asm.JNZ(label("symbol"))
	asm.JMP(label("correct"))

	for _, name := range []string{"passed", "rest"} {
		all := asm.GP64()
		asm.Label(name + "_many")
		asm.MOVQ(count, all)
		asm.MOVL(operand.U32(mostCorrections), count.As32())
		take()
		k.refill()
		asm.LEAQ(at(all, -mostCorrections), count)
		asm.JMP(label(name))
	}

	k.endOfBand(advance, raw)
	asm.Label("ended")
	asm.DECQ(k.field("ended"))
	k.refill()
	asm.MOVQ(othersLeft, count)
	takeAny("rest")

	asm.Label("correct")
	asm.XORQ(k.field("mask"), zeros)
	asm.PDEPQ(zeros, corrections, corrections)
	k.correct(corrections)
	k.nextBlock()
}

// correct moves each coefficient that has its bit in the mask one step away from zero.
func (k bandKernel) correct(mask reg.Register) {
	low := asm.XMM()
	asm.VMOVQ(mask, low)
	masks, step := avx2.do(asm.VPBROADCASTQ, low), avx2.do(asm.VPBROADCASTW, k.field("scale"))
	for offset := 0; offset < 128; offset += avx2.bytes {
		bit := avx2.load(k.field("bitOfSlot").Offset(offset))
		chosen := avx2.do(asm.VPSHUFB, k.field("byteOfSlot").Offset(offset), masks)
		asm.VPAND(bit, chosen, chosen)
		old := avx2.load(at(k.block, offset))
		asm.VPSIGNW(chosen, step, chosen)
		asm.VPSIGNW(old, chosen, chosen)
		asm.VMOVDQU(avx2.do(asm.VPADDW, chosen, old), at(k.block, offset))
	}
}

// processorSignature is what CPUID's first leaf says of the family and model.
func processorSignature() {
	function("processorSignature", "func() uint32")
	asm.MOVL(operand.U32(1), reg.EAX)
	asm.CPUID()
	asm.Store(reg.EAX, asm.ReturnIndex(0))
	asm.RET()
}
