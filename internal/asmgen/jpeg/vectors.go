package main

import (
	"encoding/binary"
	"log"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// vectors is an instruction set. A kernel that is written against it has a form for each.
type vectors struct {
	name  string
	bytes int
}

var (
	avx2   = vectors{"AVX2", 32}
	avx512 = vectors{"AVX512", 64}
)

func (v vectors) function(name, signature string) {
	wideKernels[name+v.name] = v == avx512
	function(name+v.name, signature)
}

func (v vectors) register() reg.VecVirtual {
	if v == avx512 {
		return asm.ZMM()
	}
	return asm.YMM()
}

// do emits an instruction into a new register. The operands are in Go's order, the reverse of Intel's.
func (v vectors) do(instruction func(...operand.Op), operands ...operand.Op) reg.VecVirtual {
	result := v.register()
	instruction(append(operands, result)...)
	return result
}

func (v vectors) move(from, to operand.Op) {
	if v == avx512 {
		asm.VMOVDQU64(from, to)
	} else {
		asm.VMOVDQU(from, to)
	}
}

func (v vectors) load(from operand.Mem) reg.VecVirtual {
	result := v.register()
	v.move(from, result)
	return result
}

func (v vectors) zero() reg.VecVirtual {
	result := v.register()
	if v == avx512 {
		asm.VPXORD(result, result, result)
	} else {
		asm.VPXOR(result, result, result)
	}
	return result
}

// constant repeats a pattern over a vector. AVX-512 has the registers to hold it; AVX2 reads it from memory.
func (v vectors) constant(name string, pattern any) operand.Op {
	if v == avx512 {
		return v.load(global(name, pattern))
	}
	return global(name, pattern)
}

var globals = map[string]operand.Mem{}

// global repeats a pattern, a slice of sized integers, over 64 bytes of read-only data.
func global(name string, pattern any) operand.Mem {
	if m, ok := globals[name]; ok {
		return m
	}
	var data []byte
	for len(data) < 64 {
		var err error
		if data, err = binary.Append(data, binary.LittleEndian, pattern); err != nil {
			log.Fatal(err)
		}
	}
	globals[name] = asm.StaticGlobal(name)
	asm.DataAttributes(attr.RODATA | attr.NOPTR)
	for i := 0; i < 64; i += 8 {
		asm.AddDatum(i, operand.U64(binary.LittleEndian.Uint64(data[i:])))
	}
	return globals[name]
}
