//go:build !amd64 || purego

package fast

// Supported lists no kernels: libjpeg-turbo is the portable twin of the whole package.
func Supported() []Kernels { return nil }

const noKernels = "fast: this build has no kernels"

func (Kernels) inverseDCT(*byte, int, *block, int, int, int, *block) uint32 { panic(noKernels) }

func (Kernels) convert(int, int, *byte, int, *sampleRow, int) { panic(noKernels) }

func decodeLanes(*workspace, *[laneCount]mark, int, int) { panic(noKernels) }

func decodeAlone(*workspace, *[laneCount]mark, int, int) { panic(noKernels) }

func scatter(*block, []uint8, *int16, int) (int, int) { panic(noKernels) }

func readBand(*band, *block, *uint64, int) int { panic(noKernels) }

func refineBand(*band, *block, *uint64, int) int { panic(noKernels) }

func hasFastBitDeposit() bool { return false }
