package jpeg

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/jpeg/fast"
	"github.com/refprep/refprep/internal/pool"
	"github.com/refprep/refprep/internal/resample"
)

var decodedFast, decodedByLibjpeg, restarted atomic.Int64

// Paths counts the files that this process has decoded, by how: to their end on the fast path,
// with libjpeg from the start, or with libjpeg after the fast path gave up.
var Paths = map[string]func() int64{"fast": decodedFast.Load, "libjpeg": decodedByLibjpeg.Load, "restarted": restarted.Load}

// Memory takes the larger need, since the fast path lets go of its own before libjpeg starts.
func (f *file) Memory() int64 {
	if f.fast == nil {
		return f.libjpegMemory()
	}
	var buffers int64
	for _, size := range f.fast.BufferSizes() {
		buffers += codec.Pooled(int64(size))
	}
	return max(buffers, f.libjpegMemory()) + 2*codec.Pooled(3*int64(f.planeStride())) // fastRows' planes and packed.
}

func (f *file) planeStride() int { return codec.CeilDiv(f.width, 64) * 64 }

func (f *file) Rows(ctx context.Context, options codec.RowOptions) (codec.Rows, error) {
	return f.rows(ctx, 3, f.decoder, options)
}

func (f *file) Raster(ctx context.Context) (*codec.Raster, error) {
	channels := f.RasterPixelBytes()
	rows, err := f.rows(ctx, channels, codec.Pillow, codec.RowOptions{})
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	r := &codec.Raster{Width: f.width, Height: f.height, Channels: channels, Depth: 8, Pix: pool.Get(f.width * f.height * channels)}
	if err := rows.Read(r.Pix, f.width*channels, f.height); err != nil {
		r.Release()
		return nil, err
	}
	return r, nil
}

func (f *file) rows(ctx context.Context, channels int, as codec.Decoder, options codec.RowOptions) (codec.Rows, error) {
	if f.fast == nil {
		decodedByLibjpeg.Add(1)
		return f.libjpegRows(ctx, channels, as)
	}
	route := f.route
	route.Borrow = options.Borrow
	return &fastRows{ctx: ctx, file: f, channels: channels, decoder: f.fast.NewDecoder(ctx, route)}, nil
}

// fastRows reads on the fast path for as long as that goes well, and then with libjpeg.
type fastRows struct {
	ctx      context.Context
	file     *file
	channels int // Of the pixels that Read gives.
	decoder  *fast.Decoder
	fallback codec.Rows
	y        int
	err      error

	planes, packed []byte // One row, on its way from one form to the other.
}

func (r *fastRows) Read(dst []byte, stride, n int) error {
	if r.channels == 1 {
		return r.ReadPlanes(dst, stride, 0, n)
	}
	planeStride := r.file.planeStride()
	if r.planes == nil {
		r.planes = make([]byte, 3*planeStride)
	}
	if r.Planes() == 1 {
		planeStride = 0
	}
	for i := range n {
		if err := r.ReadPlanes(r.planes, 0, planeStride, 1); err != nil {
			return err
		}
		resample.Interleave(dst[i*stride:], r.planes[:r.file.width], r.planes[planeStride:], r.planes[2*planeStride:])
	}
	return nil
}

// Planes is how many channels ReadPlanes gives: 1 for grey, or 3 for red, green and blue.
func (r *fastRows) Planes() int { return r.file.channels() }

// ReadPlanes puts channel c of each of the next n rows at dst[i*stride+c*planeStride:].
// It may write on to the next multiple of 64 bytes.
func (r *fastRows) ReadPlanes(dst []byte, stride, planeStride, n int) error {
	if r.err == nil && r.fallback == nil {
		r.err = r.decoder.ReadPlanes(dst, stride, planeStride, n)
		if r.err == nil && r.y+n == r.file.height {
			decodedFast.Add(1)
		} else if errors.Is(r.err, fast.ErrUnusual) {
			r.err = r.restart()
		}
	}
	for i := 0; i < n && r.fallback != nil && r.err == nil; i++ {
		row := dst[i*stride:]
		if r.err = r.fallback.Read(r.packed, 0, 1); r.Planes() == 1 {
			copy(row, r.packed)
		} else {
			resample.Deinterleave(r.packed, row[:r.file.width], row[planeStride:], row[2*planeStride:])
		}
	}
	r.y += n
	return r.err
}

// restart decodes the rows that have been given once more, so that libjpeg judges the whole file.
func (r *fastRows) restart() (err error) {
	restarted.Add(1)
	r.decoder.Close()
	if r.fallback, err = r.file.libjpegRows(r.ctx, r.Planes(), r.file.decoder); err != nil {
		return err
	}
	r.packed = make([]byte, r.Planes()*r.file.width+16)[16:] // libjpeg would write an aligned row past the cache.
	return r.fallback.Read(r.packed, 0, r.y)
}

func (r *fastRows) Notes() codec.Notes {
	if r.fallback == nil {
		return codec.Notes{}
	}
	return r.fallback.Notes()
}

func (r *fastRows) Close() {
	r.decoder.Close()
	if r.fallback != nil {
		r.fallback.Close()
	}
}
