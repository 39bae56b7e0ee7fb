//go:build !purego

package resample

import (
	"image"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/refprep/refprep/tensor"
)

// A trial draws one kernel call's arguments.
type trial struct {
	*rapid.T
	noise *rand.ChaCha8
}

func checkKernel(t *testing.T, property func(trial)) {
	eachInstructionSet(t, func(t *testing.T) {
		checkProperty(t, func(t *rapid.T) {
			property(trial{t, rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, "noise")})})
		})
	})
}

func (t trial) between(low, high int) int { return rapid.IntRange(low, high).Draw(t.T, "size") }
func (t trial) either() bool              { return rapid.Bool().Draw(t.T, "choice") }

// axes returns the stored axes of a cropped job with one of the filters.
func (t trial) axes(filters ...Filter) (x, y axis) {
	j := newJob(t.between(1, 700), t.between(1, 700), t.between(1, 8), t.between(1, 700), t.between(1, 700), filters[t.between(0, len(filters)-1)])
	j.Crop = image.Rect(t.between(0, j.OutWidth-1), t.between(0, j.OutHeight-1), j.OutWidth, j.OutHeight)
	return j.storedAxes(orientationOf(j.Orientation))
}

var convolutions = []Filter{PillowBilinear, PillowBicubic, PillowBox, PillowLanczos, TorchvisionBicubic}

// guarded returns n random elements that start or end at a page which cannot be touched.
func guarded[T any](t trial, n int) []T {
	page, size := os.Getpagesize(), n*int(unsafe.Sizeof(*new(T)))
	all, err := unix.Mmap(-1, 0, roundUp(size, page)+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(all) })
	open := all[page : len(all)-page]
	if err := unix.Mprotect(open, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	if t.either() {
		open = open[len(open)-size:]
	}
	_, _ = t.noise.Read(open[:size])
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(open))), n)
}

func guardedCopy[T any](t trial, values []T) []T {
	return append(guarded[T](t, len(values))[:0], values...)
}

func (t trial) block(width, height, planes int) block {
	s := shapeOf(width, planes)
	return block{guarded[byte](t, height*s.stride), s}
}

// compareWithTwin runs a kernel and its twin on equal copies of dst. The first n elements of each row must agree.
func compareWithTwin[T comparable](t trial, dst []T, stride, n, rows int, run func(dst []T)) {
	want, set := slices.Clone(dst), instructions
	instructions = portable
	run(want)
	instructions = set
	run(dst)
	for y := range rows {
		if got, want := dst[y*stride:][:n], want[y*stride:][:n]; !slices.Equal(got, want) {
			t.Fatalf("row %d is\n%v, want\n%v", y, got, want)
		}
	}
}

func TestConvolveStripEqualsTwin(t *testing.T) {
	checkKernel(t, func(t trial) {
		a, _ := t.axes(convolutions...)
		n, planes, w := t.between(1, horizontalStrip), 1+2*t.between(0, 1), a.weights(true)
		w = &weights{guardedCopy(t, w.spans), guardedCopy(t, w.pairs)}
		src, dst := t.block(a.in, horizontalStrip, planes), t.block(a.kept(), horizontalStrip, planes)
		scratch := guarded[byte](t, horizontalScratch(a.maxPairs()))
		compareWithTwin(t, dst.pix, dst.planeStride, a.kept(), n*planes, func(pix []byte) {
			dst.pix = pix
			convolveStrip(dst, src, n, w, scratch)
		})
	})
}

func TestVerticalKernelsEqualTwins(t *testing.T) {
	checkKernel(t, func(t trial) {
		a, _ := t.axes(convolutions...)
		from, w := t.between(0, 2)*vectorBytes, a.weights(false)
		to, pairs := from+t.between(1, 20)*vectorBytes, guardedCopy(t, w.of(w.spans[t.between(0, a.kept()-1)]))
		src := t.block(to, 2*len(pairs), 1+2*t.between(0, 1))
		rows, n := slices.Collect(slices.Chunk(src.pix, src.stride)), src.stride
		compareWithTwin(t, guarded[byte](t, n), 0, n, 1, func(dst []byte) { convolveVertical(block{dst, src.shape}, rows, from, to, pairs) })
		compareWithTwin(t, guarded[int32](t, n), 0, n, 1, func(dst []int32) { addVertical(dst, src.shape, rows, from, to, pairs) })
	})
}

func TestGatherEqualsTwin(t *testing.T) {
	checkKernel(t, func(t trial) {
		a, _ := t.axes(OpenCVLinear, OpenCVLetterbox, PillowNearest)
		g := computeTaps(a).gather
		if t.either() {
			g = newReversal(a.in)
		}
		g.steps, g.shuffle = guardedCopy(t, g.steps), guardedCopy(t, g.shuffle)
		src, n := t.block(a.in, 1, 1), len(g.indexes)
		compareWithTwin(t, t.block(n, 1, 1).pix, 0, n, 1, func(dst []byte) { g.apply(dst, src.pix) })
	})
}

func TestInterpolateLinearEqualsTwin(t *testing.T) {
	checkKernel(t, func(t trial) {
		x, y := t.axes(OpenCVLinear)
		columns, rows, i := computeTaps(x).linear, computeTaps(y).linear, t.between(0, y.kept()-1)
		first, second, n := guardedCopy(t, columns[0]), guardedCopy(t, columns[1]), len(columns[0])
		upper, lower := guarded[byte](t, 2*n), guarded[byte](t, 2*n)
		compareWithTwin(t, guarded[byte](t, n), 0, n, 1, func(dst []byte) {
			interpolateLinear(dst, upper, lower, first, second, [2]uint16{rows[0][i], rows[1][i]}, !x.horizontal)
		})
	})
}

func TestInterpolateCubicEqualsTwin(t *testing.T) {
	checkKernel(t, func(t trial) {
		n := t.between(1, 40) * cubicBlock
		columns := guarded[uint8](t, n)
		for i := range columns {
			columns[i] %= phases
		}
		var rows [4][]byte
		for y := range rows {
			rows[y] = guarded[byte](t, channels*4*n)
		}
		weights := &guardedCopy(t, cubicTables()[t.between(0, 1)][t.between(0, phases-1):][:1])[0]
		compareWithTwin(t, guarded[byte](t, channels*n), n, n, channels, func(dst []byte) { interpolateCubic(dst, n, &rows, 4*n, columns, weights) })
	})
}

func TestTransposeEqualsTwin(t *testing.T) {
	checkKernel(t, func(t trial) {
		width, height := t.between(1, bandRows), t.between(1, 200)
		src, dst := t.block(width, roundUp(height, transposeRows), 1), t.block(height, roundUp(width, transposeColumns), 1)
		compareWithTwin(t, dst.pix, dst.stride, height, width, func(pix []byte) { transpose(pix, dst.stride, src.pix, src.stride, width, height) })
	})
}

func TestDeinterleaveEqualsTwin(t *testing.T) {
	checkKernel(t, func(t trial) {
		n := t.between(1, 300)
		packed := guarded[byte](t, channels*n)
		compareWithTwin(t, guarded[byte](t, channels*n), n, n, channels, func(dst []byte) { Deinterleave(packed, dst[:n], dst[n:], dst[2*n:]) })
	})
}

func TestWidenEqualsTwin(t *testing.T) {
	checkKernel(t, func(t trial) {
		levels := guarded[byte](t, t.between(1, 300))
		compareWithTwin(t, guarded[int64](t, len(levels)), 0, len(levels), 1, func(dst []int64) { widen64(dst, levels) })
	})
}

func TestRowEqualsTwinAndKeepsToItsValues(t *testing.T) {
	checkKernel(t, func(t trial) {
		n := Norm{Planar: t.either(), BGR: t.either(), Rescale: t.either(), Arithmetic: Arithmetic(t.between(0, 2))}
		n.DType = []tensor.DType{tensor.Float32, tensor.Float16, tensor.Uint8}[t.between(0, 2)]
		for c := range channels {
			n.Mean[c], n.Std[c] = rapid.Float32Range(-1, 255).Draw(t.T, "mean"), rapid.Float32Range(1e-3, 255).Draw(t.T, "std")
		}
		w, width := n.Writer(), t.between(1, 1100)
		row := Row{guarded[byte](t, channels*width)[:width], width}
		plane := width * w.size
		stride := plane
		if n.Planar {
			stride += t.between(0, 9) * w.size
		}
		compareWithTwin(t, guarded[byte](t, 2*stride+plane), 0, 2*stride+plane, 1, func(dst []byte) { w.Row(dst, stride, row) })
	})
}
