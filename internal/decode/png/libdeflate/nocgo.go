//go:build !cgo

package libdeflate

// Inflate always declines without cgo, which leaves the stream to the caller's own inflater.
func Inflate(_, _ []byte) bool { return false }
