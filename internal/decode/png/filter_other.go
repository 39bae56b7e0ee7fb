//go:build !amd64 || purego

package png

func unfilterVector(_ byte, _, _, _ []byte, _ int) int { return 0 }
