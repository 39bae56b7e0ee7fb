package fast

//go:generate go run -C ../../../asmgen ./jpeg -out ../decode/jpeg/fast/kernels_amd64.s -pkg fast

// Kernels names the instructions that a Decoder uses.
type Kernels int

// The kernels, from slowest to fastest.
const (
	AVX2 Kernels = iota + 1
	AVX512
)
