package png

import (
	"context"
	"io"
	"io/fs"

	"github.com/refprep/refprep/internal/pool"
)

const (
	// maxAtOnce is the most that goes through libdeflate, which is fast but holds every row: 50 megapixels of RGBA.
	maxAtOnce = 192 << 20
	// fixedMemory covers an inflater's window and tables, and the pool's smallest buffers.
	fixedMemory = 256 << 10
	// rowBuffers covers two rows for each pass, whose widths add up to under three rows, and three for the Reader.
	rowBuffers = 9
)

// Reader gives the rows of a File from the top.
type Reader struct {
	ctx       context.Context
	file      *File
	maxAtOnce int
	y         int
	err       error

	passes   []pass
	stream   *stream   // Nil if all rows were inflated at the start.
	unpacker *unpacker // Nil from 8 bits up.

	streamed, converted, woven []byte // Rows.
	borrowed                   [][]byte
}

// Memory is an upper bound on the bytes that an open Reader holds.
func (f *File) Memory() int64 {
	held := rowBuffers * (f.Width + unpackSlack) * f.pixelBytes()
	if size := filteredSize(f.passes()); size <= maxAtOnce {
		held += size + f.pixels.size
	} else if f.interlaced {
		held += size
	}
	return int64(fixedMemory + held + held/4) // The pool rounds up by a quarter at most.
}

// Rows returns a Reader, which must be closed. It fails with ctx's error once ctx is done.
func (f *File) Rows(ctx context.Context) *Reader {
	return &Reader{ctx: ctx, file: f, maxAtOnce: maxAtOnce}
}

// Next returns the next row, which is read-only and valid until the next call, or io.EOF after the last.
//
// A sample is one byte, or two in big-endian order at depth 16. Grey of under 8 bits is scaled to 0..255.
// The checksums have been verified only once the last row has come without an error.
func (r *Reader) Next() ([]byte, error) {
	if r.err != nil {
		return nil, r.err
	}
	row, err := r.next()
	if r.err = err; err != nil {
		return nil, err
	}
	return row, nil
}

// Close gives back the Reader's memory.
func (r *Reader) Close() {
	for _, buffer := range r.borrowed {
		pool.Put(buffer)
	}
	*r = Reader{err: fs.ErrClosed}
}

func (r *Reader) next() (row []byte, err error) {
	if r.y == r.file.Height {
		return nil, io.EOF
	}
	if err = r.ctx.Err(); err == nil && r.y == 0 {
		err = r.start()
	}
	if err != nil {
		return nil, err
	}
	for i := range r.passes {
		p := &r.passes[i]
		if !p.crosses(r.y) {
			continue
		}
		if row, err = r.readRow(p); err != nil {
			return nil, err
		}
		if p.dx > 1 {
			p.scatter(r.woven, row, r.file.pixelBytes())
			row = r.woven
		}
	}
	if r.y++; r.y == r.file.Height && r.stream != nil {
		err = r.stream.finish()
	}
	return row, err
}

func (r *Reader) start() error {
	f := r.file
	r.passes = f.passes()
	size := filteredSize(r.passes)
	if size/maxRatio > f.pixels.size {
		return errTooFewPixels
	}
	r.prepareRows()
	// Each row of an interlaced image draws on several passes, so those cannot be streamed.
	if size > r.maxAtOnce && !f.interlaced {
		var err error
		r.streamed = r.borrow(r.passes[0].stride)
		r.stream, err = openStream(r.ctx, f.pixels)
		return err
	}
	filtered := r.borrow(size)
	for i, rest := 0, filtered; i < len(r.passes); i++ {
		p := &r.passes[i]
		p.unread, rest = rest[:p.stride*p.height], rest[p.stride*p.height:]
	}
	return r.inflateAll(filtered)
}

func (r *Reader) prepareRows() {
	f := r.file
	for i := range r.passes {
		p := &r.passes[i]
		p.row, p.above = r.borrow(p.stride-1), r.borrow(p.stride-1)
		clear(p.row)
	}
	r.converted = r.borrow(f.Width*f.pixelBytes() + unpackSlack)
	if f.interlaced {
		r.woven = r.borrow(f.Width * f.pixelBytes())
	}
	if f.Depth < 8 {
		r.unpacker = newUnpacker(f.Depth, f.sampleScale())
	}
}

func (r *Reader) inflateAll(filtered []byte) error {
	if len(filtered) <= r.maxAtOnce && inflateAtOnce(r.ctx, filtered, r.file.pixels) {
		return nil
	}
	s, err := openStream(r.ctx, r.file.pixels)
	if err != nil {
		return err
	}
	if err := s.fill(filtered); err != nil {
		return err
	}
	return s.finish()
}

// readRow returns the next row of a pass, in the samples that Next gives.
func (r *Reader) readRow(p *pass) ([]byte, error) {
	if r.stream != nil {
		p.unread = r.streamed
		if err := r.stream.fill(p.unread); err != nil {
			return nil, err
		}
	}
	if err := p.advance(r.file.pixelBytes()); err != nil {
		return nil, err
	}
	switch {
	case r.unpacker != nil:
		r.unpacker.unpack(r.converted, p.row)
	case r.file.Depth == 16 && r.file.still != nil:
		roundFrameSamples(r.converted, p.row)
	default:
		return p.row, nil
	}
	return r.converted[:p.width*r.file.pixelBytes()], nil
}

func (r *Reader) borrow(n int) []byte {
	buffer := pool.Get(n)
	r.borrowed = append(r.borrowed, buffer)
	return buffer
}
