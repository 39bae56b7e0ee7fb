package resample

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"sync"

	"github.com/x448/float16"

	"github.com/refprep/refprep/tensor"
)

// Arithmetic names a library's way of rescaling. They differ in the last bit of most values.
type Arithmetic int

// The kinds of arithmetic.
const (
	NumPy        Arithmetic = iota // Rescale in float64, round to float32, then normalise. For 1/255 that equals dividing in float32.
	TorchFused                     // Leave the level as it is, and multiply mean and std by the inverse of the factor.
	TorchProduct                   // Rescale in float32, then normalise.
)

// Norm describes how pixels become a tensor's values.
type Norm struct {
	DType      tensor.DType // Float32, Float16, or Uint8, which is not normalised.
	Planar     bool         // chw, or else hwc.
	BGR        bool
	Rescale    bool    // Multiply by Factor first.
	Factor     float64 // 0 means 1/255.
	Arithmetic Arithmetic
	Mean, Std  [3]float32 // In the output's channel order.
}

// terms returns the numbers for which an output channel's value is (float32(level*factor) - mean) / std.
func (n Norm) terms(channel int) (factor float64, mean, std float32) {
	factor, mean, std = cmp.Or(n.Factor, 1.0/255), n.Mean[channel], n.Std[channel]
	switch {
	case !n.Rescale:
		return 1, mean, std
	case n.Arithmetic == TorchFused:
		return 1, float32(mean * float32(1/factor)), float32(std * float32(1/factor))
	case n.Arithmetic == TorchProduct:
		return float64(float32(factor)), mean, std
	default:
		return factor, mean, std
	}
}

// Value returns the float32 value of a level in an output channel, rounded at each step as the library does.
func (n Norm) Value(channel int, level uint8) float32 {
	factor, mean, std := n.terms(channel)
	return (float32(float64(level)*factor) - mean) / std
}

// A Writer writes rows of pixels as values. It is safe for concurrent use.
type Writer struct {
	norm Norm
	size int // Of one value, in bytes.
	// A planar tensor has a normaliser for each channel. Any other has one for all.
	normalisers []normaliser
}

var writerCache cache[Norm, *Writer]

func (w *Writer) bytes() int { return len(w.normalisers) * 4 << 10 }

// Writer returns the writer for n.
func (n Norm) Writer() *Writer { return writerCache.get(n, newWriter) }

func newWriter(n Norm) *Writer {
	w := &Writer{norm: n, size: n.DType.Size()}
	if n.Planar {
		w.normalisers = []normaliser{n.normaliser(0, 0, 0), n.normaliser(1, 1, 1), n.normaliser(2, 2, 2)}
	} else {
		w.normalisers = []normaliser{n.normaliser(0, 1, 2)}
	}
	return w
}

// Row writes the values of one row, and nothing else. dst starts at the row's first value.
// In a planar layout, channel c goes to dst[c*planeStride:].
func (w *Writer) Row(dst []byte, planeStride int, row Row) {
	first, second, third := row.plane(0), row.plane(1), row.plane(2)
	if w.norm.BGR {
		first, third = third, first
	}
	switch width := len(first); {
	case w.norm.Planar:
		w.normalisers[0].apply(dst, first)
		w.normalisers[1].apply(dst[planeStride:], second)
		w.normalisers[2].apply(dst[2*planeStride:], third)
	case w.size == 1:
		Interleave(dst, first, second, third)
	default:
		const piece = 512
		var packed [piece * channels]byte
		for x := 0; x < width; x += piece {
			from, to := max(min(x, width-vectorBytes), 0), min(x+piece, width) // A short last piece would be slow.
			levels := packed[:(to-from)*channels]
			Interleave(levels, first[from:to], second[from:], third[from:])
			w.normalisers[0].apply(dst[from*channels*w.size:], levels)
		}
	}
}

// Values normalises levels that already lie in the tensor's order: those of one channel if it is planar, or else whole pixels, with channel 0.
func (w *Writer) Values(dst, levels []byte, channel int) { w.normalisers[channel].apply(dst, levels) }

// Widen writes the levels of a mask at the start of dst, as int64, float32 or uint8.
func Widen(dst []byte, dtype tensor.DType, levels []byte) {
	switch dtype {
	case tensor.Int64:
		widen64(tensor.View[int64](dst)[:len(levels)], levels)
	case tensor.Float32:
		plainFloats().Values(dst, levels, 0)
	default:
		copy(dst, levels)
	}
}

var plainFloats = sync.OnceValue(Norm{DType: tensor.Float32, Std: [3]float32{1, 1, 1}}.Writer)

// A normaliser turns a run of levels, whose channels repeat after three, into values.
type normaliser struct {
	size int
	bits [channels][256]uint32 // The value of each level, at each place in the cycle.
	// terms is set if the vector kernels give the same bits with it, as they nearly always do.
	terms *vectorTerms
}

// vectorTerms spare the kernels a division and any float64: a number that float32 cannot hold is the sum of a high and a low part.
// Each array repeats the cycle of channels over three of the widest vectors.
type vectorTerms struct {
	mean, inverseHigh, inverseLow [channels * vectorBytes / 4]float32
	factorHigh, factorLow         float32
}

func splitFloat(v float64) (high, low float32) { return float32(v), float32(v - float64(float32(v))) }

func (n Norm) normaliser(cycle ...int) normaliser {
	m := normaliser{size: n.DType.Size()}
	if m.size == 1 {
		return m
	}
	var all [256 * channels]byte
	for i := range all {
		all[i] = byte(i / channels)
		value := n.Value(cycle[i%channels], all[i])
		m.bits[i%channels][all[i]] = math.Float32bits(value)
		if m.size == 2 {
			m.bits[i%channels][all[i]] = uint32(float16.Fromfloat32(value).Bits())
		}
	}
	m.terms = new(vectorTerms)
	for i := range m.terms.mean {
		factor, mean, std := n.terms(cycle[i%channels])
		m.terms.factorHigh, m.terms.factorLow = splitFloat(factor)
		m.terms.mean[i] = mean
		m.terms.inverseHigh[i], m.terms.inverseLow[i] = splitFloat(1 / float64(std))
	}
	var got, want [4 * len(all)]byte
	m.apply(got[:], all[:])
	m.lookUp(want[:], all[:])
	if !bytes.Equal(got[:], want[:]) {
		m.terms = nil
	}
	return m
}

func (m *normaliser) apply(dst, levels []byte) {
	if m.size == 1 {
		copy(dst[:len(levels)], levels)
	} else {
		normalise(dst[:len(levels)*m.size], levels, m)
	}
}

// lookUp is the portable twin of the kernels.
func (m *normaliser) lookUp(dst, levels []byte) {
	for place := range m.bits {
		bits := &m.bits[place]
		if m.size == 2 {
			for i := place; i < len(levels); i += channels {
				binary.LittleEndian.PutUint16(dst[2*i:2*i+2], uint16(bits[levels[i]]))
			}
			continue
		}
		for i := place; i < len(levels); i += channels {
			binary.LittleEndian.PutUint32(dst[4*i:4*i+4], bits[levels[i]])
		}
	}
}
