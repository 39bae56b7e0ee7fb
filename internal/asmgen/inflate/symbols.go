package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:staticcheck // Instructions read as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:staticcheck
	"github.com/mmcloughlin/avo/reg"
)

// The layout of the inflater's tables and entries.
const (
	literalBits, distanceBits = 11, 8
	longestCode               = 15
	anyLiterals, anyKind      = 3 << 6, 3 << 14
	blockEndOrInvalid         = 2 << 14 // Set in both, and in no entry that leads to a subtable.

	copyBytes = 16
)

// decoder holds the loop's registers. Only the low six bits of count mean anything, so that a whole entry can be taken from it.
type decoder struct {
	buffer, count, in, out, entry reg.GPVirtual
	literals, distances           reg.Register
	input, output                 reg.Register
}

func symbols() {
	TEXT("symbolsBMI2", NOSPLIT,
		"func(literals, distances *uint32, input, output *byte, state *[4]uint64, inLimit, outLimit uint64) (sound bool)")
	Doc("symbolsBMI2 is the loop of symbolsGo, on its buffer, count, in and out. It stops before the end of a block.")
	Pragma("noescape")
	d := decoder{buffer: GP64(), count: GP64(), in: GP64(), out: GP64(), entry: GP64()}
	d.literals, d.distances = Load(Param("literals"), GP64()), Load(Param("distances"), GP64())
	d.input, d.output = Load(Param("input"), GP64()), Load(Param("output"), GP64())
	state := []reg.GPVirtual{d.buffer, d.count, d.in, d.out}
	saved := Load(Param("state"), GP64())
	for i, register := range state {
		MOVQ(Mem{Base: saved, Disp: 8 * i}, register)
	}
	d.lookUp(d.literals, literalBits)

	Label("step")
	CMPQ(d.in, address("inLimit"))
	JAE(LabelRef("stop"))
	CMPQ(d.out, address("outLimit"))
	JAE(LabelRef("stop"))
	d.refill()
	for _, otherwise := range []string{"match", "refill", "refill"} {
		TESTB(U8(anyLiterals), d.entry.As8())
		JZ(LabelRef(otherwise))
		d.putLiterals()
	}
	JMP(LabelRef("step"))

	Label("refill")
	d.refill()
	Label("match")
	TESTL(U32(anyKind), d.entry.As32())
	JNZ(LabelRef("longLiteralCode"))
	Label("length")
	length := d.takeValue()
	d.lookUp(d.distances, distanceBits)
	TESTL(U32(anyKind), d.entry.As32())
	JNZ(LabelRef("longDistanceCode"))
	Label("distance")
	distance := d.takeValue()
	CMPQ(distance, d.out)
	JA(LabelRef("corrupt"))
	d.lookUp(d.literals, literalBits)
	d.copyMatch(length, distance)

	Label("longLiteralCode")
	d.follow(d.literals, literalBits, "stop")
	TESTB(U8(anyLiterals), d.entry.As8())
	JZ(LabelRef("length"))
	d.putLiterals()
	JMP(LabelRef("step"))

	Label("longDistanceCode")
	d.follow(d.distances, distanceBits, "corrupt")
	JMP(LabelRef("distance"))

	for sound, label := range []string{"corrupt", "stop"} {
		Label(label)
		ANDQ(U8(63), d.count)
		saved, result := Load(Param("state"), GP64()), GP8()
		for i, register := range state {
			MOVQ(register, Mem{Base: saved, Disp: 8 * i})
		}
		MOVB(U8(sound), result)
		Store(result, ReturnIndex(0))
		RET()
	}
}

func address(parameter string) Mem {
	basic, err := Param(parameter).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func (d decoder) refill() {
	t := GP64()
	SHLXQ(d.count, Mem{Base: d.input, Index: d.in, Scale: 1}, t)
	ORQ(t, d.buffer)
	MOVL(d.count.As32(), t.As32())
	NOTL(t.As32())
	ANDL(U8(56), t.As32())
	SHRL(U8(3), t.As32())
	ADDQ(t, d.in)
	ORL(U8(56), d.count.As32())
}

func (d decoder) lookUp(table reg.Register, bits int) {
	MOVL(d.buffer.As32(), d.entry.As32())
	ANDL(U32(1<<bits-1), d.entry.As32())
	MOVL(Mem{Base: table, Index: d.entry, Scale: 4}, d.entry.As32())
}

// follow goes on to a subtable, and jumps if the code ends the block or is invalid.
func (d decoder) follow(table reg.Register, bits int, otherwise string) {
	TESTL(U32(blockEndOrInvalid), d.entry.As32())
	JNZ(LabelRef(otherwise))
	index := GP64()
	MOVL(d.buffer.As32(), index.As32())
	ANDL(U32(1<<longestCode-1), index.As32())
	SHRL(U8(bits), index.As32())
	SHRL(U8(16), d.entry.As32())
	ADDL(d.entry.As32(), index.As32())
	MOVL(Mem{Base: table, Index: index, Scale: 4}, d.entry.As32())
	TESTL(U32(anyKind), d.entry.As32())
	JNZ(LabelRef(otherwise))
}

func (d decoder) takeBits() {
	SHRXQ(d.entry, d.buffer, d.buffer)
	SUBL(d.entry.As32(), d.count.As32())
}

// putLiterals writes the entry's one or two literals, and looks up the next code.
func (d decoder) putLiterals() {
	values, n := GP32(), GP64()
	d.takeBits()
	RORXL(U8(16), d.entry.As32(), values)
	MOVBLZX(d.entry.As8(), n.As32())
	d.lookUp(d.literals, literalBits)
	MOVW(values.As16(), Mem{Base: d.output, Index: d.out, Scale: 1})
	SHRL(U8(6), n.As32())
	ADDQ(n, d.out)
}

// takeValue returns the entry's length or distance, with its extra bits.
func (d decoder) takeValue() reg.GPVirtual {
	value, codeBits := GP64(), GP64()
	BZHIQ(d.entry, d.buffer, value)
	d.takeBits()
	RORXL(U8(8), d.entry.As32(), codeBits.As32())
	SHRXQ(codeBits, value, value)
	SHRL(U8(16), d.entry.As32())
	ADDQ(d.entry, value)
	return value
}

// copyMatch ends a step. Its first bytes take no branch, since which matches overlap their source cannot be predicted.
func (d decoder) copyMatch(length, distance reg.GPVirtual) {
	// For each distance, a shuffle that repeats that many bytes, and how many of its bytes are whole repeats.
	const rowBytes = 2 * copyBytes
	patterns := GLOBL("patterns", RODATA|NOPTR)
	for period := 1; period <= copyBytes; period++ {
		row := make([]byte, rowBytes)
		for i := range copyBytes {
			row[i] = byte(i % period)
		}
		row[copyBytes] = byte(copyBytes - copyBytes%period)
		DATA(period*rowBytes, String(row))
	}
	to, row, bytes := GP64(), GP64(), XMM()
	MOVL(U32(copyBytes), row.As32())
	CMPQ(distance, row)
	CMOVQLT(distance, row)
	SHLL(U8(5), row.As32())
	LEAQ(patterns, to)
	ADDQ(to, row)
	LEAQ(Mem{Base: d.output, Index: d.out, Scale: 1}, to)
	NEGQ(distance)
	source := Mem{Base: to, Index: distance, Scale: 1}
	VMOVDQU(source, bytes)
	VPSHUFB(Mem{Base: row}, bytes, bytes)
	VMOVDQU(bytes, Mem{Base: to})
	ADDQ(length, d.out)
	CMPQ(length, U8(copyBytes))
	JBE(LabelRef("step"))

	end := length
	ADDQ(to, end)
	CMPQ(distance, I8(-copyBytes))
	JGE(LabelRef("repeat"))
	Label("copy")
	for range 2 {
		ADDQ(U8(copyBytes), to)
		VMOVDQU(source, bytes)
		VMOVDQU(bytes, Mem{Base: to})
	}
	CMPQ(to, end)
	JB(LabelRef("copy"))
	JMP(LabelRef("step"))

	Label("repeat")
	MOVBLZX(Mem{Base: row, Disp: copyBytes}, row.As32())
	Label("repeatAgain")
	for range 4 {
		ADDQ(row, to)
		VMOVDQU(bytes, Mem{Base: to})
	}
	CMPQ(to, end)
	JB(LabelRef("repeatAgain"))
	JMP(LabelRef("step"))
}
