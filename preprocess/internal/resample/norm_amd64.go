//go:build !purego

package resample

import "bytes"

// A reciprocal is 1/d as the sum of two float32s, for each of a vector's 8 values.
// Multiplying by it is quicker than dividing, and nearly always rounds alike.
type reciprocal struct{ high, low [8]float32 }

func (r *reciprocal) set(i int, d float32) {
	exact := 1 / float64(d)
	r.high[i] = float32(exact)
	r.low[i] = float32(exact - float64(r.high[i]))
}

// A normProgram tells the kernels how to make three vectors of values from 8 pixels. They know its layout.
type normProgram struct {
	vectors [3]struct {
		shuffle    [8][4]byte
		mean       [8]float32
		inverseStd reciprocal
	}
	rescale     reciprocal
	laneOffsets [3][2]byte // Where each half of each vector loads its 16 bytes.
}

// locate returns the output channel of value i in a block of pixels, and the byte that it comes from.
func (n Norm) locate(i, pixels int) (channel, source int) {
	pixel, channel := i/channels, i%channels
	if n.Planar {
		pixel, channel = i%pixels, i/pixels
	}
	return channel, pixel*channels + n.sourceOf(channel)
}

func newNormProgram(n Norm) *normProgram {
	p := &normProgram{laneOffsets: [3][2]byte{{0, 0}, {0, 8}, {8, 8}}}
	if n.Planar {
		p.laneOffsets = [3][2]byte{{0, 8}, {0, 8}, {0, 8}}
	}
	for v := range p.vectors {
		for i := range 8 {
			channel, source := n.locate(8*v+i, 8)
			p.vectors[v].shuffle[i] = [4]byte{byte(source) - p.laneOffsets[v][i/4], cleared, cleared, cleared}
			p.vectors[v].mean[i] = n.Mean[channel]
			p.vectors[v].inverseStd.set(i, n.Std[channel])
			p.rescale.set(i, n.divisor())
		}
	}
	return p
}

// blockWriter adapts a kernel that writes three vectors for each block of pixels.
func blockWriter[P any](w *Writer, pixels int, kernel func(dst *byte, step, advance int, src []byte, program P), program P) vectorWriter {
	size := pixels * w.size
	return func(dst []byte, planeStride int, rgb []byte) int {
		blocks := len(rgb) / (pixels * channels)
		if blocks == 0 {
			return 0
		}
		step, advance := size, channels*size
		if w.norm.Planar {
			step, advance = planeStride, size
		}
		_ = dst[2*step:][(blocks-1)*advance+size-1]
		kernel(&dst[0], step, advance, rgb[:blocks*pixels*channels], program)
		return blocks * pixels
	}
}

// greys is a row with every level in every channel.
var greys = func() (row []byte) {
	for v := range 256 {
		row = append(row, byte(v), byte(v), byte(v))
	}
	return row
}()

// newWriterAVX2 returns nil if any of the 768 possible values would differ from w's own.
func newWriterAVX2(w *Writer) vectorWriter {
	var vector vectorWriter
	switch w.size {
	case 1:
		return blockWriter(w, 16, permuteAVX2, newPermutation(func(i int) int {
			_, source := w.norm.locate(i, 16)
			return source
		}))
	case 2:
		vector = blockWriter(w, 8, normalise16AVX2, newNormProgram(w.norm))
	default:
		vector = blockWriter(w, 8, normalise32AVX2, newNormProgram(w.norm))
	}
	plane := 256 * w.size
	got, want := make([]byte, channels*plane), make([]byte, channels*plane)
	vector(got, plane, greys)
	w.Row(want, plane, greys)
	if !bytes.Equal(got, want) {
		return nil
	}
	return vector
}
