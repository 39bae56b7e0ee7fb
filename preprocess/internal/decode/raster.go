package decode

import (
	"image/color"

	"github.com/refprep/refprep/internal/pool"
)

// Raster is a whole image in the file's own samples, for masks and labels.
type Raster struct {
	Width, Height int
	// Channels is 1 for grey or an index, 2 for grey and alpha, 3 for RGB, 4 for RGBA. Alpha is not premultiplied.
	Channels int
	// Depth is the file's bits a sample: 1, 2, 4, 8 or 16.
	Depth int
	// Palette, if not nil, has a colour for every index in Pix.
	Palette []color.NRGBA
	// Key is the bytes of the one pixel value that is transparent, or nil.
	Key []byte
	// Pix holds packed rows of one byte a sample, or two, big-endian, at depth 16.
	// Grey of under 8 bits is scaled to 0..255; indexes are kept.
	Pix []byte
}

// Release recycles Pix, which must not be used again.
func (r *Raster) Release() {
	pool.Put(r.Pix)
	r.Pix = nil
}
