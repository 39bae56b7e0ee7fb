package png

import (
	"context"
	"errors"
	"io"

	"github.com/refprep/refprep/internal/decode/png/inflate"
)

const (
	// maxRatio is the most that deflate can shrink anything.
	maxRatio = 1032
	// maxSurplus is how much may follow the last row. libpng ignores any amount, but must inflate it all.
	maxSurplus = 16 << 20
)

// runReader reads the zlib stream of a dataRun, and verifies each chunk as it comes to it.
type runReader struct {
	ctx            context.Context
	unread, chunks []byte
	err            error
}

func (r *runReader) Read(p []byte) (int, error) {
	for r.err == nil {
		if r.err = r.ctx.Err(); r.err != nil {
			break
		}
		if len(r.unread) > 0 {
			n := copy(p, r.unread)
			r.unread = r.unread[n:]
			return n, nil
		}
		if len(r.chunks) == 0 {
			return 0, io.EOF
		}
		var c chunk
		if c, r.chunks, r.err = cutChunk(r.chunks); r.err == nil {
			r.unread, r.err = c.compressed(), c.verify()
		}
	}
	return 0, r.err
}

// stream inflates a dataRun piece by piece.
type stream struct {
	source   runReader
	inflater *inflate.Reader
}

func openStream(ctx context.Context, run dataRun) *stream {
	s := &stream{source: runReader{ctx: ctx, chunks: run.chunks}}
	s.inflater = inflate.NewReader(&s.source)
	return s
}

func (s *stream) fill(dst []byte) error {
	_, err := io.ReadFull(s.inflater, dst)
	return s.explain(err)
}

// finish verifies the checksums that follow the last row.
func (s *stream) finish() error {
	surplus, err := io.Copy(io.Discard, io.LimitReader(s.inflater, maxSurplus+1))
	if err != nil {
		return s.explain(err)
	}
	if surplus > maxSurplus {
		return corrupt("has far more pixels than its header declares")
	}
	_, err = io.Copy(io.Discard, &s.source)
	return err
}

func (s *stream) explain(err error) error {
	switch {
	case err == nil || s.source.err != nil:
		return s.source.err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errTooFewPixels
	default:
		return corrupt("has damaged pixel data")
	}
}

var errTooFewPixels = corrupt("has pixel data that ends early")
