// Command jpeg generates the kernels of the fast JPEG decoder. docs/jpeg.md explains their arithmetic.
//
// The offsets of Go's structures come from go_asm.h, so that each is written once, in Go.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

var asm = build.NewContext()

func main() {
	set := flag.NewFlagSet("jpeg", flag.ExitOnError)
	flags := build.NewFlags(set)
	if err := set.Parse(os.Args[1:]); err != nil {
		log.Fatal(err)
	}

	asm.ConstraintExpr("!purego")
	decodeLanes("decodeLanes", laneCount)
	decodeLanes("decodeAlone", 1)
	scatter()
	readBand()
	refineBand()
	processorSignature()
	for _, v := range []vectors{avx2, avx512} {
		v.inverseDCT()
		for _, s := range samplings {
			v.convertRow(s)
		}
	}

	config := flags.Config()
	config.Passes = append([]pass.Interface{pass.Func(includeGoOffsets)}, config.Passes...)
	config.Passes = append(config.Passes, pass.FunctionPass(checkRegisters))
	os.Exit(build.Main(config, asm))
}

func includeGoOffsets(f *ir.File) error {
	f.Includes = append(f.Includes, "go_asm.h")
	return nil
}

// wideKernels names the functions that may use AVX-512.
var wideKernels = map[string]bool{}

// checkRegisters catches avo giving an AVX2 kernel one of the 16 registers that only AVX-512 has.
func checkRegisters(f *ir.Function) error {
	for _, physical := range f.Allocation {
		if physical.Kind() == reg.KindVector && physical.Index() >= 16 && !wideKernels[f.Name] {
			return fmt.Errorf("%s needs more than 16 vector registers", f.Name)
		}
	}
	return nil
}

func function(name, signature string) {
	asm.Function(name)
	asm.Attributes(attr.NOSPLIT)
	asm.SignatureExpr(signature)
}

func param(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func indexed(base, index reg.Register, scale uint8) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: scale}
}

// field adds to m an expression of go_asm.h's offsets.
func field(m operand.Mem, offset string) operand.Mem {
	m.Symbol = operand.Symbol{Name: offset}
	return m
}

func label(name string) operand.LabelRef { return operand.LabelRef(name) }
