//go:build !purego

package resample

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// eachInstructionSet runs a test or benchmark with each vector set that the processor has. The purego build runs it with the twins.
func eachInstructionSet[T interface{ Run(string, func(T)) bool }](t T, test func(T)) {
	use := func(set instructionSet) { instructions, tapsCache.values, writerCache.values = set, nil, nil }
	best := bestInstructions()
	defer use(best)
	for set := min(best, avx2); set <= best; set += avx2 {
		use(set)
		t.Run(map[instructionSet]string{portable: "portable", avx2: "AVX2", avx512: "AVX512"}[set], test)
	}
}

// avo hands out AVX-512's registers when it runs out of the others.
func TestAVX2KernelsKeepToTheirRegisters(t *testing.T) {
	source, err := os.ReadFile("kernels_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	beyondAVX2 := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|[ZK]\d+)\b|AVX512[A-Z]`)
	for kernel := range strings.SplitSeq(string(source), "// func ") {
		if name, _, _ := strings.Cut(kernel, "("); strings.HasSuffix(name, "AVX2") && beyondAVX2.MatchString(kernel) {
			t.Errorf("%s uses %s", name, beyondAVX2.FindString(kernel))
		}
	}
}

// A broken kernel would otherwise go unnoticed, as a writer falls back to its table.
func TestUsualNormsUseVectors(t *testing.T) {
	eachInstructionSet(t, func(t *testing.T) {
		for _, c := range loadCases(t).Norm {
			for _, m := range c.Norm.Writer().normalisers {
				if usual := c.Norm.Std[1] > 0 && m.size > 1; usual && m.terms == nil {
					t.Errorf("%+v falls back to the table", c.Norm)
				}
			}
		}
	})
}
