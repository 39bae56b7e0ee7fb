package tensor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/refprep/refprep/internal/pool"
)

// The Encode functions wrap these errors.
var (
	// ErrName means that a tensor's name is repeated, or that the format cannot hold it.
	ErrName = errors.New("unusable tensor name")
	// ErrNotFinite means that a tensor bound for JSON holds NaN or an infinity.
	ErrNotFinite = errors.New("JSON cannot hold NaN or infinity")
)

// Encoded is a finished document. It refers to its tensors' Data, which must not change until it is written.
type Encoded struct {
	parts  []part
	pooled [][]byte
}

// Raw returns the document that consists of data.
func Raw(data []byte) *Encoded { return &Encoded{parts: []part{partOf(data)}} }

// Size returns the number of bytes that WriteTo writes.
func (e *Encoded) Size() int64 {
	var size int64
	for _, part := range e.parts {
		size += int64(part.size)
	}
	return size
}

// WriteTo writes the whole document, in few calls and without copying it.
func (e *Encoded) WriteTo(w io.Writer) (int64, error) {
	var written int64
	for _, part := range e.parts {
		n, err := part.writeTo(w)
		written += int64(n)
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// NewReader returns a reader of the document, for where WriteTo does not fit.
func (e *Encoded) NewReader() io.Reader {
	readers := make([]io.Reader, len(e.parts))
	for i, part := range e.parts {
		readers[i] = part.reader()
	}
	return io.MultiReader(readers...)
}

// Release recycles the document's own buffers and leaves it empty. The tensors' Data stays the caller's.
func (e *Encoded) Release() {
	for _, buffer := range e.pooled {
		pool.Put(buffer)
	}
	*e = Encoded{}
}

// validate refuses tensors that would make a document unreadable or ambiguous.
func validate(tensors []Tensor) error {
	seen := make(map[string]bool, len(tensors))
	for _, t := range tensors {
		switch {
		case seen[t.Name]:
			return fmt.Errorf("%w: %q occurs twice", ErrName, t.Name)
		case !utf8.ValidString(t.Name):
			return fmt.Errorf("%w: %q is not UTF-8", ErrName, t.Name)
		case t.DType.Size() == 0:
			return fmt.Errorf("tensor %q has the unknown type %q", t.Name, t.DType)
		case t.part().size != t.Bytes() || slices.ContainsFunc(t.Shape, func(side int) bool { return side < 0 }):
			return fmt.Errorf("tensor %q has %d bytes, which is not %s of shape %v", t.Name, len(t.Data), t.DType, t.Shape)
		}
		seen[t.Name] = true
	}
	return nil
}

// quote returns s as a JSON string.
func quote(s string) string {
	quoted, _ := json.Marshal(s) // A string always marshals.
	return string(quoted)
}

// sides returns a shape's sides with commas between them.
func sides(shape []int) string {
	var list []byte
	for i, side := range shape {
		if i > 0 {
			list = append(list, ',')
		}
		list = strconv.AppendInt(list, int64(side), 10)
	}
	return string(list)
}
