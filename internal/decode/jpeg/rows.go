package jpeg

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/jpeg/fast"
	"github.com/refprep/refprep/internal/pool"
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
	return max(buffers, f.libjpegMemory()+3*int64(f.width))
}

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
	channels int // Of a packed pixel.
	decoder  *fast.Decoder
	y        int
	err      error

	fallback codec.Rows
	row      []byte // One of fallback's.
}

func (r *fastRows) Read(dst []byte, stride, n int) error {
	if r.channels == 1 {
		return r.ReadPlanes(dst, stride, 0, n)
	}
	if done, err := r.try(n, func() error { return r.decoder.ReadRGB(dst, stride, n) }); done {
		return err
	}
	return r.fallback.Read(dst, stride, n)
}

// Planes is how many channels ReadPlanes gives: 1 for grey, or 3 for red, green and blue.
func (r *fastRows) Planes() int { return r.file.channels() }

// ReadPlanes puts channel c of each of the next n rows at dst[i*stride+c*planeStride:].
// It may write on to the next multiple of 64 bytes.
func (r *fastRows) ReadPlanes(dst []byte, stride, planeStride, n int) error {
	if done, err := r.try(n, func() error { return r.decoder.ReadPlanes(dst, stride, planeStride, n) }); done {
		return err
	}
	for i := range n {
		if err := r.fallback.Read(r.row, 0, 1); err != nil {
			return err
		}
		for c := range r.Planes() {
			plane := dst[i*stride+c*planeStride:][:r.file.width]
			for x := range plane {
				plane[x] = r.row[r.channels*x+c]
			}
		}
	}
	return nil
}

// try reads n rows on the fast path. If it is not done with them, they are the next that fallback gives.
func (r *fastRows) try(n int, read func() error) (done bool, err error) {
	if r.err != nil || r.fallback != nil {
		return r.err != nil, r.err
	}
	if r.err = read(); errors.Is(r.err, fast.ErrUnusual) {
		r.err = r.restart()
		return r.err != nil, r.err
	}
	if r.y += n; r.y == r.file.height && r.err == nil {
		decodedFast.Add(1)
	}
	return true, r.err
}

// restart decodes the rows that have been given once more, so that libjpeg judges the whole file.
func (r *fastRows) restart() (err error) {
	restarted.Add(1)
	r.decoder.Close()
	if r.fallback, err = r.file.libjpegRows(r.ctx, r.channels, r.file.decoder); err != nil {
		return err
	}
	r.row = make([]byte, r.channels*r.file.width)
	return r.fallback.Read(r.row, 0, r.y)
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
