//go:build !purego

package yuv

import "golang.org/x/sys/cpu"

// Available reports whether the processor has what Rows needs.
var Available = cpu.X86.HasAVX2
