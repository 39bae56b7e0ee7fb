package python

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// The opcodes that Python writes in protocols 2 to 5, under their names in pickletools.
const (
	opMark            = '('
	opEmptyTuple      = ')'
	opStop            = '.'
	opPop             = '0'
	opPopMark         = '1'
	opBinBytes        = 'B'
	opShortBinBytes   = 'C'
	opBinFloat        = 'G'
	opBinInt          = 'J'
	opBinInt1         = 'K'
	opBinInt2         = 'M'
	opNone            = 'N'
	opReduce          = 'R'
	opBinString       = 'T'
	opShortBinString  = 'U'
	opBinUnicode      = 'X'
	opEmptyList       = ']'
	opAppend          = 'a'
	opBuild           = 'b'
	opGlobal          = 'c'
	opAppends         = 'e'
	opBinGet          = 'h'
	opLongBinGet      = 'j'
	opBinPut          = 'q'
	opLongBinPut      = 'r'
	opSetItem         = 's'
	opTuple           = 't'
	opSetItems        = 'u'
	opEmptyDict       = '}'
	opProto           = 0x80
	opNewObj          = 0x81
	opTuple1          = 0x85
	opTuple2          = 0x86
	opTuple3          = 0x87
	opNewTrue         = 0x88
	opNewFalse        = 0x89
	opLong1           = 0x8a
	opShortBinUnicode = 0x8c
	opBinUnicode8     = 0x8d
	opBinBytes8       = 0x8e
	opEmptySet        = 0x8f
	opAddItems        = 0x90
	opFrozenSet       = 0x91
	opStackGlobal     = 0x93
	opMemoize         = 0x94
	opFrame           = 0x95
	opByteArray8      = 0x96
)

// argumentSize is the width of the number that follows an opcode: a value, a length or a place in the memo.
var argumentSize = [256]uint64{
	opProto: 1, opFrame: 8,
	opBinInt1: 1, opBinInt2: 2, opBinInt: 4, opLong1: 1, opBinFloat: 8,
	opShortBinBytes: 1, opBinBytes: 4, opBinBytes8: 8, opByteArray8: 8, opShortBinString: 1, opBinString: 4,
	opShortBinUnicode: 1, opBinUnicode: 4, opBinUnicode8: 8,
	opBinGet: 1, opLongBinGet: 4, opBinPut: 1, opLongBinPut: 4,
}

var errOperands = errors.New("an opcode lacks its operands")

// Unpickle reads a pickle of protocol 2 to 5 that has at most maxSteps opcodes.
func Unpickle(data []byte, maxSteps int) (Value, error) {
	return unpickle(input{window: data}, maxSteps)
}

// Skim is Unpickle for a file whose long strings, such as the data of large arrays, are not wanted.
// It does not read them, and leaves in their place a value that no function here accepts.
func Skim(file *io.SectionReader, maxSteps int) (Value, error) {
	return unpickle(input{file: file, unread: uint64(file.Size())}, maxSteps)
}

// unpickler is pickle's stack machine, without the power to import or call.
type unpickler struct {
	input
	stack []Value
	// marks has the stack's height at each open MARK.
	marks []int
	memo  map[uint64]Value
}

func unpickle(in input, maxSteps int) (Value, error) {
	u := unpickler{input: in, memo: map[uint64]Value{}}
	for steps := 0; u.err == nil; steps++ {
		switch op := byte(u.uint(1)); {
		case steps >= maxSteps:
			u.fail(errTooMany)
		case op != opStop:
			u.step(op, u.uint(argumentSize[op]))
		case len(u.stack) != 1 || len(u.marks) != 0:
			u.fail(errors.New("it stops before its value is complete"))
		default:
			return u.stack[0], nil
		}
	}
	return nil, fmt.Errorf("unreadable pickle: %w", u.err)
}

func (u *unpickler) step(op byte, argument uint64) {
	switch op {
	case opProto:
		if argument < 2 || argument > 5 {
			u.fail(fmt.Errorf("it has protocol %d, not 2 to 5", argument))
		}
	case opFrame: // Only a hint for buffering.
	case opMark:
		u.marks = append(u.marks, len(u.stack))
	case opPop:
		u.pop(1)
	case opPopMark:
		u.popToMark()

	case opNone:
		u.push(nil)
	case opNewTrue, opNewFalse:
		u.push(op == opNewTrue)
	case opBinInt1, opBinInt2:
		u.push(int64(argument))
	case opBinInt:
		u.push(int64(int32(argument)))
	case opLong1:
		u.push(u.long(argument))
	case opBinFloat:
		u.push(opaque{})
	case opShortBinBytes, opBinBytes, opBinBytes8, opByteArray8, opShortBinString, opBinString:
		pushString[[]byte](u, argument)
	case opShortBinUnicode, opBinUnicode, opBinUnicode8:
		pushString[text](u, argument)

	case opEmptyList, opEmptyTuple, opEmptySet:
		u.push(&list{})
	case opEmptyDict:
		u.push(&dict{})
	case opTuple1, opTuple2, opTuple3:
		u.push(&list{slices.Clone(u.pop(int(op-opTuple1) + 1))})
	case opTuple, opFrozenSet:
		u.push(&list{slices.Clone(u.popToMark())})
	case opAppend:
		u.extendList(u.pop(1))
	case opAppends, opAddItems:
		u.extendList(u.popToMark())
	case opSetItem:
		u.extendDict(u.pop(2))
	case opSetItems:
		u.extendDict(u.popToMark())

	case opMemoize:
		u.memo[uint64(len(u.memo))] = u.top()
	case opBinPut, opLongBinPut:
		u.memo[argument] = u.top()
	case opBinGet, opLongBinGet:
		v, ok := u.memo[argument]
		if !ok {
			u.fail(fmt.Errorf("it refers to value %d, which it never stored", argument))
		}
		u.push(v)

	case opGlobal:
		u.line() // The module.
		u.push(global{u.line()})
	case opStackGlobal:
		u.push(global{stringBytes(u.pop(2)[1])})
	case opReduce, opNewObj:
		operands := u.pop(2)
		class, _ := operands[0].(global)
		args, _ := List(operands[1])
		u.push(&object{class: class, args: args})
	case opBuild:
		state := u.pop(1)[0]
		if target, ok := u.top().(*object); ok {
			target.state = state
		} else {
			u.fail(errOperands)
		}
	default:
		u.fail(fmt.Errorf("opcode %#02x is unknown or unsupported", op))
	}
}

func (u *unpickler) push(v Value) { u.stack = append(u.stack, v) }

// pop returns the top n values, which are valid until the next push. On failure they are all nil.
func (u *unpickler) pop(n int) []Value {
	floor := 0
	if len(u.marks) > 0 {
		floor = u.marks[len(u.marks)-1]
	}
	height := len(u.stack) - n
	if height < floor {
		u.fail(errOperands)
		return make([]Value, n)
	}
	popped := u.stack[height:]
	u.stack = u.stack[:height]
	return popped
}

func (u *unpickler) popToMark() []Value {
	if len(u.marks) == 0 {
		u.fail(errOperands)
		return nil
	}
	mark := u.marks[len(u.marks)-1]
	u.marks = u.marks[:len(u.marks)-1]
	return u.pop(len(u.stack) - mark)
}

func (u *unpickler) top() Value {
	v := u.pop(1)[0]
	u.push(v)
	return v
}

func (u *unpickler) long(size uint64) Value {
	if size > 8 {
		u.take(size)
		return opaque{}
	}
	return signExtend(int64(u.uint(size)), int(size))
}

func pushString[T text | []byte](u *unpickler, length uint64) {
	if u.skipLong(length) {
		u.push(opaque{})
	} else {
		u.push(T(u.take(length)))
	}
}

func (u *unpickler) extendList(items []Value) {
	switch target := u.top().(type) {
	case *list:
		target.items = append(target.items, items...)
	case *object: // A deque, or a subclass of list.
	default:
		u.fail(errOperands)
	}
}

func (u *unpickler) extendDict(items []Value) {
	if len(items)%2 != 0 {
		u.fail(errOperands)
		return
	}
	switch target := u.top().(type) {
	case *dict:
		target.items = append(target.items, items...)
	case *object:
		target.items = append(target.items, items...)
	default:
		u.fail(errOperands)
	}
}
