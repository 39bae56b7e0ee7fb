package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	laneCount = 5
	indexBits = 11
	// symbolsPerRefill symbols of up to 15 bits leave enough of a refill's 56 bits for the next index.
	symbolsPerRefill = 3
	codeBytesLog2    = 10 // Of the structure code.
)

// A lane is one decoder among those that take turns.
type lane struct {
	number int
	// bits holds the next bits of the stream at its top, and below them a single 1, whose place counts those used.
	bits  reg.GPPhysical
	state reg.GPPhysical
	// cursor holds the offset of the byte that bits was loaded from.
	cursor operand.Mem
}

// lanesKernel has the registers that all lanes share. With theirs, no register is left, which is too tight for avo to allocate.
type lanesKernel struct {
	workspace, token     reg.Register
	index, length, value reg.GPPhysical
	// A lane that runs alone waits for each lookup. So it keeps its table's offset and address in registers,
	// and changes them by a branch, which the processor need not wait for.
	table, tableBase reg.GPPhysical
}

// decodeLanes follows workspace.stepTo, which says what a symbol does.
func decodeLanes(name string, count int) {
	function(name, "func(w *byte, from *byte, token, end int)")
	k := lanesKernel{
		workspace: asm.Load(asm.Param("w"), reg.RSI), token: asm.Load(asm.Param("token"), reg.RDI),
		index: reg.RAX, length: reg.RCX, value: reg.RDX,
	}
	free := []reg.GPPhysical{reg.R8, reg.RBX, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14, reg.R15, reg.RBP}
	marks, batchEnd := asm.AllocLocal(8), asm.AllocLocal(8)
	markOf := func(l lane, name string) operand.Mem {
		return field(at(k.index, 0), fmt.Sprintf("(%d*mark__size+mark_%s)", l.number, name))
	}

	var lanes []lane
	asm.Load(asm.Param("from"), k.index)
	asm.MOVQ(k.index, marks)
	for i := range count {
		l := lane{i, free[2*i], free[2*i+1], asm.AllocLocal(8)}
		asm.MOVL(markOf(l, "state"), l.state.As32())
		asm.MOVL(markOf(l, "bit"), k.length.As32())
		asm.MOVL(k.length.As32(), k.value.As32())
		asm.SHRL(operand.U8(3), k.value.As32())
		k.load(l)
		lanes = append(lanes, l)
	}

	if count == 1 {
		k.table, k.tableBase = free[2], free[3]
		k.changeTable(lanes[0])
	}

	asm.Label("batch")
	asm.LEAQ(field(at(k.token, 0), "const_batchTokens"), k.index)
	asm.MOVQ(k.index, batchEnd)
	asm.Label("round")
	for slot := range symbolsPerRefill {
		for _, l := range lanes {
			k.shortSymbol(l, slot)
		}
	}
	asm.ADDQ(operand.U8(symbolsPerRefill), k.token)
	asm.CMPQ(k.token, batchEnd)
	asm.JB(label("round"))

	asm.MOVQ(marks, k.index)
	asm.LEAQ(field(at(k.index, 0), "(const_laneCount*mark__size)"), k.index)
	asm.MOVQ(k.index, marks)
	for _, l := range lanes {
		k.tell(l)
		asm.MOVL(k.length.As32(), markOf(l, "bit"))
		asm.MOVWLZX(k.stateField(l, "next"), k.value.As32())
		asm.MOVL(k.value.As32(), markOf(l, "state"))
	}
	asm.CMPQ(k.token, asm.Load(asm.Param("end"), k.index))
	asm.JB(label("batch"))
	asm.RET()

	for slot := range symbolsPerRefill {
		for _, l := range lanes {
			k.longSymbol(l, slot)
			if k.table != nil {
				asm.Label(l.label("change", slot))
				k.changeTable(l)
				asm.JMP(label(l.label("changed", slot)))
			}
		}
	}
}

func (l lane) label(name string, slot int) string { return fmt.Sprint(name, l.number, "_", slot) }

func (k lanesKernel) stateField(l lane, name string) operand.Mem {
	return field(indexed(k.workspace, l.state, 8), "(workspace_states+state_"+name+")")
}

func (k lanesKernel) entryField(name string) operand.Mem {
	base := k.workspace
	if k.table != nil {
		base = k.tableBase
	}
	return field(indexed(base, k.index, 4), "(workspace_short+shortCode_"+name+")")
}

func (k lanesKernel) changeTable(l lane) {
	asm.MOVL(k.stateField(l, "table"), k.table.As32())
	asm.LEAQ(indexed(k.workspace, k.table, 4), k.tableBase)
}

func (k lanesKernel) placeOf(l lane, slot int) operand.Mem {
	return field(indexed(k.workspace, k.token, 1).Offset(slot), fmt.Sprintf("(workspace_tokens+%d*tokens__size+tokens_places)", l.number))
}

func (k lanesKernel) valueOf(l lane, slot int) operand.Mem {
	return field(indexed(k.workspace, k.token, 2).Offset(2*slot), fmt.Sprintf("(workspace_tokens+%d*tokens__size+tokens_values)", l.number))
}

// tell puts a lane's position, in bits, in length. It overwrites value.
func (k lanesKernel) tell(l lane) {
	asm.TZCNTQ(l.bits, k.length)
	asm.MOVQ(l.cursor, k.value)
	asm.LEAQ(indexed(k.length, k.value, 8), k.length)
}

// refill gives a lane at least 56 bits again. It overwrites length and value.
func (k lanesKernel) refill(l lane) {
	asm.TZCNTQ(l.bits, k.length)
	asm.MOVL(k.length.As32(), k.value.As32())
	asm.SHRL(operand.U8(3), k.value.As32())
	asm.ADDQ(l.cursor, k.value)
	k.load(l)
}

// load takes a lane's bits from the byte whose offset is in value, and skips as many as length's low bits say.
func (k lanesKernel) load(l lane) {
	asm.MOVQ(k.value, l.cursor)
	asm.MOVQ(field(indexed(k.workspace, k.value, 1), "workspace_data"), l.bits)
	asm.BSWAPQ(l.bits)
	asm.ORQ(operand.U8(1), l.bits)
	asm.ANDL(operand.U8(7), k.length.As32())
	asm.SHLXQ(k.length, l.bits, l.bits)
}

func (k lanesKernel) shortSymbol(l lane, slot int) {
	asm.MOVQ(l.bits, k.index)
	asm.SHRQ(operand.U8(64-indexBits), k.index)
	if slot == 0 { // The index is taken first, so that the lookup need not wait for the refill.
		k.refill(l)
	}
	if k.table == nil {
		asm.ADDL(k.stateField(l, "table"), k.index.As32())
	} else {
		asm.CMPL(k.stateField(l, "table"), k.table.As32())
		asm.JNE(label(l.label("change", slot)))
		asm.Label(l.label("changed", slot))
	}
	asm.MOVWLZX(k.stateField(l, "next"), l.state.As32())
	asm.MOVBLZX(k.entryField("length"), k.length.As32())
	asm.XORL(k.value.As32(), k.value.As32())
	asm.SUBL(k.length.As32(), k.value.As32()) // Shifts are modulo 64, so this is 64 - length.
	asm.JZ(label(l.label("long", slot)))
	asm.ADDB(k.entryField("advance"), l.state.As8())
	asm.SHRXQ(k.value, l.bits, k.value)
	asm.SHLXQ(k.length, l.bits, l.bits)
	asm.ADDW(k.entryField("bias"), k.value.As16())
	asm.MOVW(k.value.As16(), k.valueOf(l, slot))
	asm.Label(l.label("place", slot))
	asm.MOVBLZX(k.stateField(l, "place"), k.value.As32())
	asm.MOVB(k.value.As8(), k.placeOf(l, slot))
	asm.Label(l.label("done", slot))
}

// longSymbol decodes what the table of short codes lacks, and leaves the lane refilled.
func (k lanesKernel) longSymbol(l lane, slot int) {
	codeField := func(name string, index reg.Register, scale uint8) operand.Mem {
		return field(indexed(k.index, index, scale), "(workspace_codes+code_"+name+")")
	}
	asm.Label(l.label("long", slot))
	if slot == symbolsPerRefill-1 { // The others still have the 27 bits of the longest symbol.
		k.refill(l)
	}
	asm.MOVBLZX(k.entryField("advance"), k.length.As32())
	if k.table != nil {
		asm.MOVL(k.table.As32(), k.index.As32())
	}
	asm.SHRL(operand.U8(indexBits), k.index.As32())
	asm.SHLL(operand.U8(codeBytesLog2), k.index.As32())
	asm.ADDQ(k.workspace, k.index)
	findCode(l.bits, k.index, "workspace_codes", k.value, k.length, l.label("search", slot), l.label("invalid", slot))
	asm.SHLXQ(k.length, l.bits, l.bits)
	asm.ADDB(codeField("advances", k.value, 1), l.state.As8())
	asm.MOVBLZX(codeField("symbols", k.value, 1), k.length.As32())
	asm.ANDL(operand.U8(15), k.length.As32())

	// A value whose first bit is 0 stands for itself minus all ones.
	asm.MOVQ(l.bits, k.index)
	asm.SHLXQ(k.length, l.bits, l.bits)
	asm.MOVL(k.length.As32(), k.value.As32())
	asm.NEGL(k.value.As32())
	asm.SHRXQ(k.value, k.index, k.value)
	asm.BZHIQ(k.length, k.value, k.value) // For a size of 0, the shift did nothing.
	asm.NOTQ(k.index)
	asm.SARQ(operand.U8(63), k.index)
	asm.BZHIQ(k.length, k.index, k.index)
	asm.SUBL(k.index.As32(), k.value.As32())
	asm.MOVW(k.value.As16(), k.valueOf(l, slot))
	k.refill(l)
	asm.JMP(label(l.label("place", slot)))

	asm.Label(l.label("invalid", slot))
	k.tell(l)
	asm.LEAQ(at(k.length, 7), k.value)
	asm.SHRQ(operand.U8(3), k.value)
	asm.MOVL(operand.U32(0xffff), k.index.As32())
	asm.TESTL(l.state.As32(), l.state.As32())
	asm.CMOVLEQ(k.value.As32(), k.index.As32())
	asm.MOVW(k.index.As16(), k.valueOf(l, slot))
	asm.MOVB(operand.U8(0xff), k.placeOf(l, slot))
	asm.XORL(l.state.As32(), l.state.As32())
	asm.XORL(k.length.As32(), k.length.As32())
	asm.ADDQ(operand.U8(2), k.value)
	k.load(l)
	asm.JMP(label(l.label("done", slot)))
}

// general is a general-purpose register, virtual or physical.
type general interface {
	reg.Register
	reg.GP
}

// findCode follows code.find, for the table that lies at an offset from base.
// The code is known to be longer than length, in which it leaves the true one.
func findCode(bits, base reg.Register, table string, index, length general, search, invalid string) {
	asm.RORXQ(operand.U8(48), bits, index)
	asm.Label(search)
	asm.CMPL(length.As32(), operand.U8(16))
	asm.JE(label(invalid))
	asm.INCL(length.As32())
	asm.CMPW(index.As16(), field(indexed(base, length, 2).Offset(-2), "("+table+"+code_limits)"))
	asm.JAE(label(search))

	asm.MOVL(length.As32(), index.As32())
	asm.NEGL(index.As32())
	asm.SHRXQ(index, bits, index)
	asm.ADDB(field(indexed(base, length, 1).Offset(-1), "("+table+"+code_offsets)"), index.As8())
	asm.MOVBLZX(index.As8(), index.As32())
}

// scatter puts the values of tokens in their places. The top bit of a place is the size of a block, and starts the next.
func scatter() {
	const group, blockBytes = 8, 128
	function("scatter", "func(current *byte, places []byte, values *int16, blocks int) (used, left int)")
	block, values, left := param("current"), param("values"), param("blocks")
	places, count := asm.Load(asm.Param("places").Base(), asm.GP64()), asm.Load(asm.Param("places").Len(), asm.GP64())
	i, topBits, starts := asm.GP64(), asm.GP64(), asm.GP64()
	put := func(offset int) {
		place, value := asm.GP64(), asm.GP64()
		asm.MOVBLZX(indexed(places, i, 1).Offset(offset), place.As32())
		asm.MOVWLZX(indexed(values, i, 2).Offset(2*offset), value.As32())
		asm.MOVW(value.As16(), indexed(block, place, 1))
		asm.ANDL(operand.I8(-blockBytes), place.As32())
		asm.ADDQ(place, block)
	}
	asm.XORL(i.As32(), i.As32())
	asm.MOVQ(operand.U64(0x8080808080808080), topBits)

	asm.Label("group")
	asm.LEAQ(at(i, group), starts)
	asm.CMPQ(starts, count)
	asm.JA(label("single"))
	asm.MOVQ(indexed(places, i, 1), starts)
	asm.ANDQ(topBits, starts)
	asm.POPCNTQ(starts, starts)
	asm.CMPQ(starts, left)
	asm.JA(label("single"))
	asm.SUBQ(starts, left)
	for offset := range group {
		put(offset)
	}
	asm.ADDQ(operand.U8(group), i)
	asm.JMP(label("group"))

	asm.Label("single")
	asm.CMPQ(i, count)
	asm.JAE(label("done"))
	asm.MOVBLZX(indexed(places, i, 1), starts.As32())
	asm.SHRL(operand.U8(7), starts.As32())
	asm.CMPQ(starts, left)
	asm.JA(label("done"))
	asm.SUBQ(starts, left)
	put(0)
	asm.INCQ(i)
	asm.JMP(label("single"))

	asm.Label("done")
	asm.Store(i, asm.Return("used"))
	asm.Store(left, asm.Return("left"))
	asm.RET()
}
