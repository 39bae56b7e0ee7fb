//go:build !amd64 || purego

package yuv

// Available is false without the kernel, since libwebp makes RGB faster than Go would.
const Available = false

// convertAVX2 is never called.
func convertAVX2(_ *[3][]byte, _ []byte, _, _ *[2][]byte) {}
