// Package fuzzcheck holds the check that the fuzz targets of the dataset readers share.
package fuzzcheck

import (
	"runtime/metrics"
	"testing"
)

const (
	// allowance covers the decoders' step limits, and what the runtime counts late.
	allowance = 16 << 20
	perByte   = 8
)

// Frugal fails the test if read allocates more than input of this size can justify.
func Frugal(t *testing.T, input []byte, read func()) {
	t.Helper()
	before := allocated()
	read()
	if used := allocated() - before; used > allowance+perByte*uint64(len(input)) {
		t.Errorf("reading %d bytes allocated %d", len(input), used)
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
