package tensor

import (
	"context"
	"fmt"

	"github.com/refprep/refprep/internal/pool"
)

const maxChunkBytes = 1 << 20

// text builds a JSON document in pooled chunks, so that it never copies to grow and need not know its size.
type text struct {
	chunkBytes int
	full       [][]byte
	chunk      []byte
}

// newText sizes the chunks for the data of tensors and about extra other bytes.
func newText(tensors []Tensor, extra int) *text {
	size := 1024 + extra
	for _, t := range tensors {
		size += 128 + t.Len()*MaxTextBytes(t.DType)
	}
	return &text{chunkBytes: min(size, maxChunkBytes)}
}

// reserve makes room for n bytes in the current chunk, and returns how many there is room for.
func (x *text) reserve(n int) int {
	if cap(x.chunk)-len(x.chunk) < n {
		if x.chunk != nil {
			x.full = append(x.full, x.chunk)
		}
		x.chunk = pool.Get(x.chunkBytes)[:0]
	}
	return cap(x.chunk) - len(x.chunk)
}

// Write implements io.Writer, and never fails.
func (x *text) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), x.reserve(1))
		x.chunk, rest = append(x.chunk, rest[:n]...), rest[n:]
	}
	return len(p), nil
}

func (x *text) write(p []byte) { _, _ = x.Write(p) }

func (x *text) printf(format string, args ...any) { fmt.Fprintf(x, format, args...) }

// comma separates item i of a list from the one before.
func (x *text) comma(i int) {
	if i > 0 {
		x.printf(",")
	}
}

// data writes t's elements as a flat list.
func (x *text) data(ctx context.Context, t Tensor) error {
	if t.Deferred != nil {
		return errDeferred
	}
	x.printf("[")
	cache := cacheFor(t)
	defer cache.release()
	format, widest, size := formatterFor(t.DType, cache), MaxTextBytes(t.DType), t.DType.Size()
	for rest := t.Data; len(rest) > 0; {
		err := ctx.Err()
		if err != nil {
			return err
		}
		n := min(len(rest), x.reserve(widest)/widest*size)
		if x.chunk, err = format(x.chunk, rest[:n]); err != nil {
			return fmt.Errorf("tensor %q: %w", t.Name, err)
		}
		rest = rest[n:]
	}
	if len(t.Data) > 0 {
		x.chunk = x.chunk[:len(x.chunk)-1] // The last element's comma.
	}
	x.printf("]")
	return nil
}

// finish hands the chunks over to a document, and leaves x empty.
func (x *text) finish() *Encoded {
	x.full = append(x.full, x.chunk)
	chunks := x.full
	x.full, x.chunk = nil, nil
	e := &Encoded{pooled: chunks}
	for _, chunk := range chunks {
		e.parts = append(e.parts, partOf(chunk))
	}
	return e
}

// discard recycles whatever finish has not handed over.
func (x *text) discard() { x.finish().Release() }
