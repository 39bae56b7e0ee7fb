//go:build !purego

package interpolate

import "testing"

func TestKernelsMatchTheirTwinsWithoutAVX512(t *testing.T) {
	defer func(had bool) { hasAVX512 = had }(hasAVX512)
	hasAVX512 = false
	TestKernelsMatchTheirTwins(t)
}
