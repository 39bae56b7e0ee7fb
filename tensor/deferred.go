package tensor

import (
	"bytes"
	"errors"
	"io"

	"github.com/refprep/refprep/internal/pool"
)

// Deferred stands in for a tensor's Data, and makes it piece by piece while it is written.
// Each piece is then still in the processor's cache when the system copies it, and the whole is never in memory.
// Only the binary encodings take such a tensor.
type Deferred struct {
	// Step divides the length of the data, and the offset and length of every piece.
	Step int
	// Fill sets dst to the data from a byte offset on.
	Fill func(dst []byte, offset int)
}

var errDeferred = errors.New("text cannot be made from a deferred tensor")

// pieceBytes is large enough to need few system calls, and small enough to stay in the cache.
// It is just under 16 of TCP's largest packets, since a little more would take another.
const pieceBytes = 1016 << 10

// A part is some bytes of a document: data, or else size bytes that are deferred.
type part struct {
	data     []byte
	deferred *Deferred
	size     int
}

func partOf(data []byte) part { return part{data: data, size: len(data)} }

func (t Tensor) part() part {
	if t.Deferred != nil {
		return part{deferred: t.Deferred, size: t.Bytes()}
	}
	return partOf(t.Data)
}

func (p part) pieceSize() int {
	return min(max(pieceBytes/p.deferred.Step, 1)*p.deferred.Step, p.size)
}

func (p part) writeTo(w io.Writer) (written int, err error) {
	if p.deferred == nil || p.size == 0 {
		return w.Write(p.data)
	}
	buffer := pool.Get(p.pieceSize())
	defer pool.Put(buffer)
	for written < p.size && err == nil {
		piece := buffer[:min(len(buffer), p.size-written)]
		p.deferred.Fill(piece, written)
		var n int
		n, err = w.Write(piece)
		written += n
	}
	return written, err
}

func (p part) reader() io.Reader {
	if p.deferred == nil {
		return bytes.NewReader(p.data)
	}
	return &pieceReader{part: p}
}

// A pieceReader makes whole steps straight in the caller's buffer. It keeps a step only for a buffer that is too short for one.
type pieceReader struct {
	part
	step, unread []byte
	filled       int
}

func (r *pieceReader) Read(dst []byte) (int, error) {
	if len(r.unread) == 0 {
		if r.filled == r.size {
			return 0, io.EOF
		}
		if n := min(len(dst)-len(dst)%r.deferred.Step, r.size-r.filled); n > 0 {
			r.fill(dst[:n])
			return n, nil
		}
		if r.step == nil {
			r.step = make([]byte, r.deferred.Step)
		}
		r.fill(r.step)
		r.unread = r.step
	}
	n := copy(dst, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *pieceReader) fill(dst []byte) {
	r.deferred.Fill(dst, r.filled)
	r.filled += len(dst)
}
