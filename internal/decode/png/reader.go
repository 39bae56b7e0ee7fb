package png

import (
	"context"

	"github.com/refprep/refprep/internal/decode/png/inflate"
	"github.com/refprep/refprep/internal/pool"
)

// reader gives the rows of a picture from the top, as codec.SampleRows.
type reader struct {
	*picture
	ctx context.Context
	y   int

	passes   []pass
	stream   *stream
	unpacker *unpacker // Nil from 8 bits up.

	streamed, converted, woven []byte // Rows.
	borrowed                   [][]byte
}

// memory bounds the bytes that an open reader holds.
func (f *picture) memory() int64 {
	// Two rows for each pass, whose widths add up to under three rows, and three for the reader.
	const rowBuffers, smallBuffers = 9, 96 << 10
	held := rowBuffers * (f.Width + unpackSlack) * f.PixelBytes()
	if f.interlaced {
		held += filteredSize(f.passes())
	}
	return inflate.Memory + int64(smallBuffers+held+held/4) // The pool rounds up by a quarter at most.
}

func (f *picture) rows(ctx context.Context) *reader { return &reader{picture: f, ctx: ctx} }

func (r *reader) Close() {
	for _, buffer := range r.borrowed {
		pool.Put(buffer)
	}
	if r.stream != nil {
		r.stream.inflater.Close()
	}
	*r = reader{}
}

// Next has verified the checksums only once the last row has come without an error.
func (r *reader) Next() (row []byte, err error) {
	if r.y == 0 {
		if err = r.start(); err != nil {
			return nil, err
		}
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
			p.scatter(r.woven, row, r.PixelBytes())
			row = r.woven
		}
	}
	if r.y++; r.y == r.Height {
		err = r.stream.finish()
	}
	return row, err
}

func (r *reader) start() error {
	r.passes = r.picture.passes()
	size := filteredSize(r.passes)
	if size/maxRatio > r.pixels.size {
		return errTooFewPixels
	}
	r.prepareRows()
	r.stream = openStream(r.ctx, r.pixels)
	if !r.interlaced {
		r.streamed = r.borrow(r.passes[0].stride)
		return nil
	}
	// Each row of an interlaced image draws on several passes, so those cannot be streamed.
	filtered := r.borrow(size)
	for i, rest := 0, filtered; i < len(r.passes); i++ {
		p := &r.passes[i]
		p.unread, rest = rest[:p.stride*p.height], rest[p.stride*p.height:]
	}
	return r.stream.fill(filtered)
}

func (r *reader) prepareRows() {
	for i := range r.passes {
		p := &r.passes[i]
		p.row, p.above = r.borrow(p.stride-1), r.borrow(p.stride-1)
		clear(p.row)
	}
	r.converted = r.borrow(r.RowBytes() + unpackSlack)
	if r.interlaced {
		r.woven = r.borrow(r.RowBytes())
	}
	if r.Depth < 8 {
		r.unpacker = newUnpacker(r.Depth, r.sampleScale())
	}
}

// readRow returns the next row of a pass, in the samples that Next gives.
func (r *reader) readRow(p *pass) ([]byte, error) {
	if !r.interlaced {
		p.unread = r.streamed
		if err := r.stream.fill(p.unread); err != nil {
			return nil, err
		}
	}
	if err := p.advance(r.PixelBytes()); err != nil {
		return nil, err
	}
	row := r.converted[:p.width*r.PixelBytes()]
	switch {
	case r.unpacker != nil:
		r.unpacker.unpack(r.converted, p.row)
	case r.adjust != nil:
		r.adjust(row[:copy(row, p.row)])
	default:
		return p.row, nil
	}
	return row, nil
}

func (r *reader) borrow(n int) []byte {
	buffer := pool.Get(n)
	r.borrowed = append(r.borrowed, buffer)
	return buffer
}
