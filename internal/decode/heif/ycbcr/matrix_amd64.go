//go:build !purego

package ycbcr

import "golang.org/x/sys/cpu"

// convertVector does the start of what convertGo does, and returns how many pixels are done.
func (m *colourMatrix) convertVector(dst, y, cb, cr []byte, shift uint) int {
	n := len(y) &^ 15
	if !cpu.X86.HasAVX2 || n == 0 {
		return 0
	}
	_, _, _ = dst[3*n-1], cb[n>>shift-1], cr[n>>shift-1] // Assembly checks no bounds.
	var packed [3][3]int32
	for colour, row := range m {
		packed[colour] = [3]int32{row.weights[0]&0xffff | row.weights[1]<<16, row.weights[2] & 0xffff, row.offset}
	}
	if shift == 0 {
		convertAVX2(dst, y[:n], cb, cr, &packed)
	} else {
		convertHalvedAVX2(dst, y[:n], cb, cr, &packed)
	}
	return n
}
