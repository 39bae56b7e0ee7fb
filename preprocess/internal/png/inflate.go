package png

import (
	"context"
	"io"

	"github.com/klauspost/compress/zlib"
)

type idatReader struct {
	ctx        context.Context
	body, rest []byte
	err        error
}

func (r *idatReader) Read(p []byte) (int, error) {
	for r.err = r.ctx.Err(); r.err == nil && len(r.body) == 0; {
		c, rest, _ := cutChunk(r.rest)
		if string(c.kind()) != "IDAT" {
			return 0, io.EOF
		}
		r.body, r.rest, r.err = c.body(), rest, c.verify()
	}
	if r.err != nil {
		return 0, r.err
	}
	n := copy(p, r.body)
	r.body = r.body[n:]
	return n, nil
}

type inflater struct {
	source idatReader
	zlib   io.Reader
}

func (z *inflater) read(p []byte) (err error) {
	if z.zlib == nil {
		if z.zlib, err = zlib.NewReader(&z.source); err != nil {
			return z.explain(err)
		}
	}
	_, err = io.ReadFull(z.zlib, p)
	return z.explain(err)
}

func (z *inflater) finish() error {
	_, err := io.Copy(io.Discard, z.zlib)
	return z.explain(err)
}

func (z *inflater) explain(err error) error {
	if err == nil || z.source.err != nil {
		return z.source.err
	}
	return corrupt("has damaged pixel data")
}
