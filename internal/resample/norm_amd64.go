//go:build !purego

package resample

import "bytes"

// A normProgram tells the kernels how to make three vectors of values from 8 pixels. They know its layout.
//
// They do without division. To rescale level v, they repeat it in three bytes and add boost times that,
// which rounds to v/255 in units of 2^-24. Then they multiply by 1/std, kept as the sum of two float32s,
// which nearly always rounds as dividing does.
type normProgram struct {
	vectors [3]struct {
		shuffle                       [8][4]byte
		mean, inverseHigh, inverseLow [8]float32
	}
	boost       float32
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
	unit := 1.0
	if n.Rescale {
		unit, p.boost = 0x1p-24, 0x1p-24
	}
	for i := range 8 * len(p.vectors) {
		v, slot := &p.vectors[i/8], i%8
		channel, source := n.locate(i, 8)
		from := byte(source) - p.laneOffsets[i/8][slot/4]
		v.shuffle[slot] = [4]byte{from, cleared, cleared, cleared}
		if n.Rescale {
			v.shuffle[slot] = [4]byte{from, from, from, cleared}
		}
		inverse := unit / float64(n.Std[channel])
		v.mean[slot] = n.Mean[channel] / float32(unit)
		v.inverseHigh[slot], v.inverseLow[slot] = float32(inverse), float32(inverse-float64(float32(inverse)))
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
