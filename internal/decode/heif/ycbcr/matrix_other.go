//go:build !amd64 || purego

package ycbcr

func (*colourMatrix) convertVector(_, _, _, _ []byte, _ uint) int { return 0 }
