package resample

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"

	"github.com/refprep/refprep/tensor"
)

// Norm describes how pixels become a tensor's values.
type Norm struct {
	DType     tensor.DType // Float32, Float16, or Uint8, which is not normalised.
	Planar    bool         // chw, or else hwc.
	BGR       bool
	Rescale   bool       // Divide by 255 first.
	Mean, Std [3]float32 // In the output's channel order.
}

// Value returns the float32 value of level v in an output channel, rounded at each step as NumPy does.
func (n Norm) Value(channel int, v uint8) float32 {
	value := float32(v)
	if n.Rescale {
		value /= 255
	}
	return (value - n.Mean[channel]) / n.Std[channel]
}

// sourceOf returns the RGB channel that an output channel comes from.
func (n Norm) sourceOf(channel int) int {
	if n.BGR {
		return channels - 1 - channel
	}
	return channel
}

// A Writer writes rows of pixels as values. It is safe for concurrent use.
type Writer struct {
	norm Norm
	size int                   // Of one value, in bytes.
	bits [channels][256]uint32 // Each output channel's value for each level.
	// vector, if set, writes all but the last few pixels of a row, and returns how many.
	vector vectorWriter
}

type vectorWriter func(dst []byte, planeStride int, rgb []byte) (pixels int)

// Writer returns the writer for n.
func (n Norm) Writer() *Writer {
	w := &Writer{norm: n, size: n.DType.Size()}
	for c := range w.bits {
		for v := range w.bits[c] {
			switch w.size {
			case 1:
				w.bits[c][v] = uint32(v)
			case 2:
				w.bits[c][v] = uint32(float16.Fromfloat32(n.Value(c, uint8(v))).Bits())
			default:
				w.bits[c][v] = math.Float32bits(n.Value(c, uint8(v)))
			}
		}
	}
	w.vector = newVectorWriter(w)
	return w
}

// Row writes the values of one row of packed RGB, and nothing else. dst starts at the row's first value.
// In a planar layout, channel c goes to dst[c*planeStride:].
func (w *Writer) Row(dst []byte, planeStride int, rgb []byte) {
	step := w.size
	if !w.norm.Planar {
		step, planeStride = channels*w.size, w.size
	}
	done := 0
	switch {
	case w.size == 1 && !w.norm.Planar && !w.norm.BGR:
		copy(dst[:len(rgb)], rgb)
		return
	case w.vector != nil:
		done = w.vector(dst, planeStride, rgb)
	}
	if done*channels < len(rgb) {
		w.lookUp(dst[done*step:], planeStride, step, rgb[done*channels:])
	}
}

// lookUp writes the values of a pixel planeStride bytes apart, and those of a channel step bytes apart.
func (w *Writer) lookUp(dst []byte, planeStride, step int, rgb []byte) {
	for c := range w.bits {
		bits, out, in := &w.bits[c], dst[c*planeStride:], rgb[w.norm.sourceOf(c):]
		switch w.size {
		case 1:
			for i, o := 0, 0; i < len(in); i, o = i+channels, o+step {
				out[o] = in[i]
			}
		case 2:
			for i, o := 0, 0; i < len(in); i, o = i+channels, o+step {
				binary.LittleEndian.PutUint16(out[o:o+2], uint16(bits[in[i]]))
			}
		default:
			for i, o := 0, 0; i < len(in); i, o = i+channels, o+step {
				binary.LittleEndian.PutUint32(out[o:o+4], bits[in[i]])
			}
		}
	}
}
