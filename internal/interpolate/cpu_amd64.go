//go:build !purego

package interpolate

import "golang.org/x/sys/cpu"

// FMA stands in for F16C, which comes with it and which package cpu does not report.
var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

var hasAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ
