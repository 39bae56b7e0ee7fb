// Package fast decodes common JPEGs to the same pixels as libjpeg-turbo, with vector kernels. docs/jpeg.md explains how.
//
// It knows no rule about damaged files and no error message: at anything unusual it gives up, and its caller asks libjpeg.
package fast

import (
	"context"
	"errors"
	"unsafe"
)

// ErrUnusual means that libjpeg must decide. If it accepts the file, the rows that were given before are right.
var ErrUnusual = errors.New("the JPEG is not one for the fast path")

// Buffers is where a decoder's memory comes from. What Get returns may hold anything.
type Buffers struct {
	Get func(n int) []byte
	Put func([]byte)
}

// Options say how a Frame is decoded.
type Options struct {
	Kernels Kernels
	Buffers Buffers
	// Borrow, if not nil, lends an idle core and that many bytes more than the Frame's buffers. It never waits.
	Borrow func(memory int64) (giveBack func(), ok bool)
}

// A Decoder gives the rows of a Frame from top to bottom.
type Decoder struct {
	*sampler
	ctx     context.Context
	buffers Buffers
	held    [][]byte
	ahead   *ahead // If set, it does the decoding.
	decoded int    // Rows of MCUs.
	y       int
}

// ownRows is how many rows of MCUs are held: upsampling looks one row of samples into the next.
const ownRows = 2

// BufferSizes lists the most that a Decoder holds, piece by piece, apart from what it borrows.
func (f *Frame) BufferSizes() []int {
	sizes := []int{f.blocksBytes()}
	if f.progressive {
		sizes = append(sizes, f.masksBytes(), len(f.scans)*sizeOf[band](), len(f.scans)*markerListBytes(bandWindowBytes))
	} else {
		sizes = append(sizes, sizeOf[workspace](), markerListBytes(windowBytes))
	}
	for c := range f.components {
		p := f.planeLayout(c, ownRows)
		sizes = append(sizes, p.bytes())
	}
	return sizes
}

// NewDecoder starts decoding. Once ctx is done, reading returns its error.
func (f *Frame) NewDecoder(ctx context.Context, options Options) *Decoder {
	d := &Decoder{ctx: ctx, buffers: options.Buffers}
	giveBack := f.borrow(options.Borrow)
	if giveBack == nil {
		d.sampler = newSampler(f, options.Kernels, ownRows, d.get)
		return d
	}
	d.sampler = newSampler(f, options.Kernels, f.aheadRows(), d.get)
	d.ahead = d.decodeAhead(ctx, giveBack)
	return d
}

func (d *Decoder) get(n int) []byte {
	buffer := d.buffers.Get(n)
	d.held = append(d.held, buffer)
	return buffer
}

// Close gives back the decoder's memory. It may be called more than once.
func (d *Decoder) Close() {
	if d.ahead != nil {
		d.ahead.stop()
	}
	for _, buffer := range d.held {
		d.buffers.Put(buffer)
	}
	d.held, d.sampler, d.ahead = nil, nil, nil
}

// ReadPlanes puts channel c of each of the next n rows at dst[i*stride+c*planeStride:]. A grey file has one channel.
// It may write on to the next multiple of 64 bytes.
func (d *Decoder) ReadPlanes(dst []byte, stride, planeStride, n int) error {
	if err := d.ctx.Err(); err != nil {
		return err
	}
	for i := range n {
		if err := d.advance(); err != nil {
			return err
		}
		if len(d.planes) == 1 {
			copy(dst[i*stride:][:d.width], d.planes[0].row(d.y)[margin:])
		} else {
			d.convert(dst[i*stride:], planeStride)
		}
		d.y++
	}
	return nil
}

// advance decodes as far as row y needs.
func (d *Decoder) advance() error {
	lowest := min(d.y+d.lumaV-1, d.height-1)
	for d.decoded*8*d.lumaV <= lowest {
		var err error
		if d.ahead != nil {
			d.decoded, err = d.ahead.next()
		} else {
			d.decoded, err = d.decodeRows(d.ctx, d.decoded, 1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// view treats a buffer as values of a type that has no pointers.
func view[T any](buffer []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(buffer))), len(buffer)/sizeOf[T]())
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*(*T)(nil))) }

// A sampleRow is what one row of pixels is made from.
type sampleRow struct {
	luma, cb, cr *byte
	// Where chroma has half the rows: the neighbouring rows, and 1 if they lie below.
	farCb, farCr *byte
	lower        uint16
}

// convert writes the red, green and blue of row y.
func (d *Decoder) convert(dst []byte, planeStride int) {
	_ = dst[2*planeStride+roundUp(d.width, 64)-1] // Assembly checks no bounds.
	cb, cr, near := &d.planes[1], &d.planes[2], d.y/d.lumaV
	row := sampleRow{luma: &d.planes[0].row(d.y)[margin], cb: &cb.row(near)[margin], cr: &cr.row(near)[margin]}
	if d.lumaH == 2 && cb.width <= 2 {
		// libjpeg does not filter so few samples, but repeats them.
		var wide [2][64]byte
		for x := range d.width {
			wide[0][x], wide[1][x] = cb.row(near)[margin+x/2], cr.row(near)[margin+x/2]
		}
		d.kernels.convert(1, 1, &dst[0], planeStride, &sampleRow{luma: row.luma, cb: &wide[0][0], cr: &wide[1][0]}, d.width)
		return
	}
	if d.lumaV == 2 {
		far := min(max(near-1+2*(d.y%2), 0), cb.height-1)
		row.farCb, row.farCr, row.lower = &cb.row(far)[margin], &cr.row(far)[margin], uint16(d.y%2)
	}
	d.kernels.convert(d.lumaH, d.lumaV, &dst[0], planeStride, &row, d.width)
}
