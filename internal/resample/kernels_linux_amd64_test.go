//go:build !purego

package resample

import (
	"math/rand/v2"
	"os"
	"regexp"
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
	if !hasAVX2 {
		t.Skip("the processor lacks AVX2")
	}
	checkProperty(t, func(t *rapid.T) {
		property(trial{t, rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, "noise")})})
	})
}

func (t trial) between(low, high int) int { return rapid.IntRange(low, high).Draw(t.T, "size") }
func (t trial) either() bool              { return rapid.Bool().Draw(t.T, "choice") }

func (t trial) axis(filter Filter) axis {
	return axis{t.between(1, 700), t.between(1, 700), filter, t.either()}
}

func (t trial) pillowAxis() axis { return t.axis(Filter(t.between(0, 1))) }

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

// block returns rows of width pixels, the last with no more than its slack.
func (t trial) block(width, height int) (pixels []byte, stride int) {
	stride = width*channels + rowSlack + t.between(0, 70)
	return guarded[byte](t, (height-1)*stride+width*channels+rowSlack), stride
}

// widened returns n values that widen could have made.
func (t trial) widened(n int) []uint16 {
	values := guarded[uint16](t, n)
	for i := range values {
		values[i] %= 255<<7 + 1
	}
	return values
}

// compare runs kernel and twin on equal copies of dst. The first n elements of each row must agree.
func compare[T comparable](t trial, dst []T, stride, n, rows int, kernel, twin func(dst []T)) {
	want := slices.Clone(dst)
	twin(want)
	kernel(dst)
	for y := range rows {
		if got, want := dst[y*stride:][:n], want[y*stride:][:n]; !slices.Equal(got, want) {
			t.Fatalf("row %d is\n%v, want\n%v", y, got, want)
		}
	}
}

func TestBlendAcrossEqualsTwin(t *testing.T) {
	checkKernel(t, func(t trial) {
		a, n := t.pillowAxis(), t.between(1, stripRows)
		w := a.weights(true)
		w = &weights{guardedCopy(t, w.spans), guardedCopy(t, w.pairs)}
		src, srcStride := t.block(a.in, stripRows)
		dst, stride := t.block(a.out, stripRows)
		scratch := guarded[byte](t, acrossScratch(a.maxPairs()))
		compare(t, dst, stride, a.out*channels, n,
			func(dst []byte) { blendAcrossAVX2(dst, stride, src, srcStride, n, w, scratch) },
			func(dst []byte) { blendAcrossGo(dst, stride, src, srcStride, n, w, nil) })
	})
}

func TestBlendDownAndAddDownEqualTwins(t *testing.T) {
	checkKernel(t, func(t trial) {
		a, n := t.pillowAxis(), t.between(1, 40)*vectorBytes
		w := a.weights(false)
		pairs := guardedCopy(t, w.of(w.spans[t.between(0, a.out-1)]))
		rows, all := make([][]byte, 2*len(pairs)), guarded[byte](t, 2*len(pairs)*n)
		for y := range rows {
			rows[y] = all[y*n:][:n]
		}
		compare(t, guarded[byte](t, n), 0, n, 1,
			func(dst []byte) { blendDownAVX2(dst, rows, pairs) },
			func(dst []byte) { blendDownGo(dst, rows, pairs) })
		compare(t, guarded[int32](t, n), 0, n, 1,
			func(dst []int32) { addDownAVX2(dst, rows, pairs) },
			func(dst []int32) { addDownGo(dst, rows, pairs) })
	})
}

func TestOpenCVAcrossEqualsTwins(t *testing.T) {
	checkKernel(t, func(t trial) {
		a := t.axis(OpenCVLinear)
		n := a.out * channels

		across := guardedCopy(t, computeTaps(tapsKey{a, true}))
		row, _ := t.block(a.in, 1)
		compare(t, guarded[uint16](t, n+rowSlack), 0, n, 1,
			func(dst []uint16) { widenAcrossAVX2(dst, row, across) },
			func(dst []uint16) { widenAcrossGo(dst, row, across) })

		across = guardedCopy(t, computeTaps(tapsKey{a, false}))
		wide := t.widened((a.in+1)*channels + rowSlack)
		compare(t, guarded[byte](t, n+rowSlack), 0, n, 1,
			func(dst []byte) { narrowAcrossAVX2(dst, wide, across) },
			func(dst []byte) { narrowAcrossGo(dst, wide, across) })
	})
}

func TestOpenCVDownEqualsTwins(t *testing.T) {
	checkKernel(t, func(t trial) {
		n, share := t.between(1, 40)*vectorBytes, int16(t.between(0, 2048))
		weights := [2]int16{2048 - share, share}

		upper, lower := guarded[byte](t, n), guarded[byte](t, n)
		compare(t, guarded[uint16](t, n), 0, n, 1,
			func(dst []uint16) { widenDownAVX2(dst, upper, lower, weights) },
			func(dst []uint16) { widenDownGo(dst, upper, lower, weights) })

		wideUpper, wideLower := t.widened(n), t.widened(n)
		compare(t, guarded[byte](t, n), 0, n, 1,
			func(dst []byte) { narrowDownAVX2(dst, wideUpper, wideLower, weights) },
			func(dst []byte) { narrowDownGo(dst, wideUpper, wideLower, weights) })
	})
}

func TestTurnPixelsEqualsTwin(t *testing.T) {
	checkKernel(t, func(t trial) {
		width, height := t.between(1, bandRows), t.between(1, 200)
		src, srcStride := t.block(width, roundUp(height, turnBlock))
		dst, stride := t.block(height, roundUp(width, turnBlock))
		compare(t, dst, stride, height*channels, width,
			func(dst []byte) { turnPixelsAVX2(dst, stride, src, srcStride, width, height) },
			func(dst []byte) { turnPixelsGo(dst, stride, src, srcStride, width, height) })
	})
}

func TestMirrorRowEqualsTwin(t *testing.T) {
	checkKernel(t, func(t trial) {
		src := guarded[byte](t, t.between(1, 200)*channels)
		compare(t, guarded[byte](t, len(src)), 0, len(src), 1,
			func(dst []byte) { mirrorRowAVX2(dst, src) },
			func(dst []byte) { mirrorRowGo(dst, src) })
	})
}

func TestRowEqualsTwinAndKeepsToItsValues(t *testing.T) {
	checkKernel(t, func(t trial) {
		n := Norm{Planar: t.either(), BGR: t.either(), Rescale: t.either()}
		n.DType = []tensor.DType{tensor.Float32, tensor.Float16, tensor.Uint8}[t.between(0, 2)]
		for c := range channels {
			n.Mean[c], n.Std[c] = rapid.Float32Range(-1, 255).Draw(t.T, "mean"), rapid.Float32Range(1e-3, 255).Draw(t.T, "std")
		}
		w := n.Writer()
		twin := *w
		twin.vector = nil

		rgb := guarded[byte](t, t.between(1, 100)*channels)
		plane := len(rgb) / channels * w.size
		stride := plane
		if n.Planar {
			stride += t.between(0, 9) * w.size
		}
		compare(t, guarded[byte](t, 2*stride+plane), 0, 2*stride+plane, 1,
			func(dst []byte) { w.Row(dst, stride, rgb) },
			func(dst []byte) { twin.Row(dst, stride, rgb) })
	})
}

// A broken kernel would otherwise go unnoticed, as Writer falls back to its table.
func TestUsualNormsUseVectors(t *testing.T) {
	if !hasAVX2 {
		t.Skip("the processor lacks AVX2")
	}
	for _, c := range loadCases(t).Norm {
		if usual := c.Norm.Std[1] > 0; usual && c.Norm.Writer().vector == nil {
			t.Errorf("%+v falls back to the table", c.Norm)
		}
	}
}

// avo hands out AVX-512's registers when it runs out of the others.
func TestKernelsKeepToSixteenRegisters(t *testing.T) {
	source, err := os.ReadFile("kernels_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	if found := regexp.MustCompile(`\b[XY](1[6-9]|[23]\d)\b`).Find(source); found != nil {
		t.Errorf("a kernel uses %s", found)
	}
}
