package resample

// Source gives an image's stored rows, top to bottom.
type Source struct {
	// Planes is 3 for red, green and blue, 1 for grey, or Packed.
	Planes int
	// Read fills the next n rows. Row i starts at dst[i*stride:], and its planes lie planeStride apart.
	// It may write each plane up to its width, rounded up to 64, and 64 bytes more.
	Read func(dst []byte, stride, planeStride, n int) error
}

// Packed, as a source's Planes, means that each row is one run of RGB pixels.
const Packed = 0

// sourceStrip is how many rows are read together: a row of a JPEG's largest blocks.
const sourceStrip = 16

// A sourcePass starts a job's chain.
type sourcePass struct {
	Source
	width, height int
}

// packedOffset misaligns packed rows. libjpeg-turbo writes aligned ones past the cache, and they are about to be read.
const packedOffset = 16

func (p sourcePass) planes() int {
	if p.Planes == Packed {
		return channels
	}
	return p.Planes
}

func (p sourcePass) needs() needs {
	n := needs{width: p.width, height: p.height, gives: sourceStrip}
	if p.Planes == Packed {
		n.scratch = packedOffset + min(sourceStrip, p.height)*strideFor(p.width*channels)
	}
	return n
}

func (p sourcePass) start(scratch []byte) producer {
	if p.Planes != Packed {
		return func(dst block, _, n int) error { return p.Read(dst.pix, dst.stride, dst.planeStride, n) }
	}
	packed, stride := scratch[packedOffset:], strideFor(p.width*channels)
	return func(dst block, _, n int) error {
		for top := 0; top < n; top += sourceStrip {
			rows := min(sourceStrip, n-top)
			if err := p.Read(packed, stride, 0, rows); err != nil {
				return err
			}
			for i := range rows {
				row := dst.from(top + i)
				Deinterleave(packed[i*stride:], row.pix[:p.width], row.plane(1), row.plane(2))
			}
		}
		return nil
	}
}
