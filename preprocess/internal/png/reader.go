package png

import (
	"context"
	"io"

	"github.com/refprep/refprep/internal/pool"
)

// Reader gives the rows of a File from the top.
type Reader struct {
	file                        *File
	inflater                    inflater
	row, above, unpacked, whole []byte
	y                           int
	err                         error
}

// Memory is an upper bound on the bytes that an open Reader holds.
func (f *File) Memory() int64 {
	rows := 3.0
	if f.interlaced {
		rows += float64(f.Height)
	}
	return int64(min(1<<62, 128<<10+1.25*rows*float64(f.Width*f.pixelBytes()+1)))
}

// Rows starts reading. The Reader stops with ctx's error once ctx is done, and must be closed.
func (f *File) Rows(ctx context.Context) *Reader {
	n := f.Width*f.pixelBytes() + 1
	r := &Reader{file: f, row: pool.Get(n), above: pool.Get(n), unpacked: pool.Get(n)}
	r.inflater.source = idatReader{ctx: ctx, rest: f.pixels}
	clear(r.row)
	return r
}

// Next returns the next row, which is read-only and valid until the next call, or io.EOF after the last.
func (r *Reader) Next() (row []byte, err error) {
	f := r.file
	if r.err != nil {
		return nil, r.err
	}
	if r.y == f.Height {
		return nil, io.EOF
	}
	if n := f.Width * f.pixelBytes(); f.interlaced {
		if r.y == 0 {
			r.err = r.deinterlace()
		}
		row = r.whole[r.y*n:][:n]
	} else {
		row, r.err = r.scan(f.Width)
	}
	if r.y++; r.y == f.Height && r.err == nil {
		r.err = r.inflater.finish()
	}
	return row, r.err
}

func (r *Reader) deinterlace() error {
	f := r.file
	step := f.pixelBytes()
	r.whole = pool.Get(f.Width * f.Height * step)
	for _, p := range [][4]int{{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}} {
		width := (f.Width - p[0] + p[2] - 1) / p[2]
		clear(r.row)
		for y := p[1]; y < f.Height && width > 0; y += p[3] {
			row, err := r.scan(width)
			if err != nil {
				return err
			}
			for x := range width {
				copy(r.whole[(y*f.Width+p[0]+x*p[2])*step:][:step], row[x*step:])
			}
		}
	}
	return nil
}

func (r *Reader) scan(width int) ([]byte, error) {
	f := r.file
	r.row, r.above = r.above, r.row
	row := r.row[:1+f.storedBytes(width)]
	if err := r.inflater.read(row); err != nil {
		return nil, err
	}
	if row[0] > filterPaeth {
		return nil, corrupt("has a row with an unknown filter")
	}
	unfilter(row[0], row[1:], r.above[1:], f.pixelBytes())
	if f.Depth >= 8 {
		return row[1:], nil
	}
	for x := range width {
		r.unpacked[x] = row[1+x*f.Depth/8] << (x * f.Depth % 8) >> (8 - f.Depth) * f.sampleScale()
	}
	return r.unpacked[:width], nil
}

// Close gives back the Reader's memory.
func (r *Reader) Close() {
	for _, buffer := range [][]byte{r.row, r.above, r.unpacked, r.whole} {
		pool.Put(buffer)
	}
	*r = Reader{err: io.ErrClosedPipe}
}
