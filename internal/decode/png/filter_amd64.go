//go:build !purego

package png

import "golang.org/x/sys/cpu"

// unfilterVector does the start of what unfilter does, and returns how many bytes of dst are final.
func unfilterVector(filter byte, dst, src, above []byte, step int) int {
	if !cpu.X86.HasAVX2 {
		return 0
	}
	_, _ = src[:len(dst):len(src)], above[:len(dst):len(above)] // Assembly checks no bounds.
	switch filter {
	case filterSub:
		return subAVX2(dst, src, above, step)
	case filterUp:
		return upAVX2(dst, src, above, step)
	case filterAverage:
		return averageAVX2(dst, src, above, step)
	default:
		return paethAVX2(dst, src, above, step)
	}
}
