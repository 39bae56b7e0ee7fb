// Package isolate runs a C decoder in a child process, so that a file can neither read the memory of other requests
// nor crash or hold the program. It knows no image format.
//
// On first use it starts this same executable as the library's template. A C constructor takes that process over
// before Go starts, so no package is initialised, and any program that imports a decoder works alike. The template
// never sees a file. It forks one child for each job, and kills it when the job is closed or the program ends.
package isolate

// #include "child.h"
import "C"

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
	"unsafe"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/fault"
)

// Limits bound a child. Its time is also bounded by the job's context.
type Limits struct {
	// Memory is the most that it may allocate, in bytes.
	Memory int64
	// CPUSeconds is 0 for no limit.
	CPUSeconds int
}

// HeaderLimits are for reading a header, before the request has reserved anything. A real one takes a millisecond.
var HeaderLimits = Limits{Memory: 32 << 20, CPUSeconds: 1}

// Job is one piece of work on one file.
type Job struct {
	Format codec.Format
	File   []byte
	Patch  Patch
	// Task is passed to the library's C function.
	Task uint64
	Limits
}

// Patch is read in place of the bytes of a file that it covers.
type Patch struct {
	Offset int
	Bytes  []byte
}

// Child is the output of a running job, which is not to be trusted. Its errors are refusals of the file,
// or the error of the job's context.
type Child struct {
	ctx     context.Context
	job     Job
	process *process
	unwatch func() bool
	unread  uint64 // Of the current message.
}

// Library is a C decoder, by the name that it gives to isolate_serve.
type Library struct {
	Name  string
	start sync.Once
	ready chan started
}

// Start gives job to a new child, which is killed once ctx is done or it is closed.
func (l *Library) Start(ctx context.Context, job Job) (*Child, error) {
	l.start.Do(func() {
		l.ready = make(chan started, spareChildren-1)
		go keepReady(l.Name, l.ready)
	})
	order := C.isolate_job{
		task: C.uint64_t(job.Task), file_size: C.uint64_t(len(job.File)),
		memory: C.uint64_t(job.Memory), cpu_seconds: C.uint64_t(job.CPUSeconds),
	}
	var err error
	// A child that was started ahead may have been killed since, or have failed for a reason that has passed.
	for range spareChildren + 3 {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case next := <-l.ready:
			if err = next.err; err != nil {
				continue
			}
			if _, err = next.socket.Write(bytesOf(&order)); err == nil {
				return &Child{ctx: ctx, job: job, process: next.process, unwatch: context.AfterFunc(ctx, next.end)}, nil
			}
			next.end()
		}
	}
	return nil, fmt.Errorf("cannot start a process for %s: %w", l.Name, err)
}

// Close kills the child. It may be called more than once.
func (c *Child) Close() {
	c.unwatch()
	c.process.end()
}

// Receive reads a C struct. The caller must check every field.
func Receive[T any](c *Child) (*T, error) {
	value := new(T)
	_, err := io.ReadFull(c, bytesOf(value))
	return value, err
}

func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

const readAhead = 128 << 10

// RowMemory bounds what Rows allocates.
func RowMemory(size int) int64 { return readAhead + int64(size) }

// Rows splits the rest of the output into rows of size bytes. Closing them closes the child.
func (c *Child) Rows(size int) codec.SampleRows {
	return &rows{c, bufio.NewReaderSize(c, readAhead+size), size}
}

type rows struct {
	*Child
	buffer *bufio.Reader
	size   int
}

func (r *rows) Next() ([]byte, error) {
	row, err := r.buffer.Peek(r.size)
	if err == nil {
		_, err = r.buffer.Discard(r.size)
	}
	return row, err
}

// Read gives the child's output, and meanwhile sends it the parts of the file that it wants.
func (c *Child) Read(p []byte) (int, error) {
	for c.unread == 0 {
		if err := c.handleMessage(); err != nil {
			return 0, c.explain(err)
		}
	}
	n, err := c.process.socket.Read(p[:min(uint64(len(p)), c.unread)])
	c.unread -= uint64(n)
	if err != nil {
		return n, c.explain(err)
	}
	return n, nil
}

func (c *Child) explain(err error) error {
	if c.ctx.Err() != nil {
		return c.ctx.Err()
	}
	if _, isRefusal := errors.AsType[*fault.Error](err); isRefusal {
		return err
	}
	return codec.Corrupt(c.job.Format, "its decoder crashed on it")
}

// Nonsense refuses a file on which the child said something impossible.
func Nonsense(format codec.Format) error {
	return codec.Corrupt(format, "what its decoder made of it is inconsistent")
}

func (c *Child) handleMessage() error {
	var message C.isolate_message
	if _, err := io.ReadFull(c.process.socket, bytesOf(&message)); err != nil {
		return err
	}
	offset, size := uint64(message.offset), uint64(message.size)
	switch message.kind {
	case C.ISOLATE_OUTPUT:
		c.unread = size
		return nil
	case C.ISOLATE_WANT:
		if length := uint64(len(c.job.File)); offset <= length && size <= length-offset {
			return c.sendPart(int(offset), int(size))
		}
	case C.ISOLATE_CUT_SHORT:
		return codec.CutShort(c.job.Format)
	case C.ISOLATE_TOO_LARGE:
		return fault.New(fault.TooLarge, "the %s file is past its decoder's limits: %s; convert it to a PNG or JPEG", c.job.Format.Name(), c.readCause(size))
	case C.ISOLATE_DAMAGED:
		return codec.Corrupt(c.job.Format, "%s", c.readCause(size))
	case C.ISOLATE_UNSUPPORTED:
		return codec.Unsupported(c.job.Format, "%s", c.readCause(size))
	}
	return Nonsense(c.job.Format)
}

func (c *Child) sendPart(offset, size int) error {
	file, patch := c.job.File, c.job.Patch
	for _, piece := range [][]byte{file[:patch.Offset], patch.Bytes, file[patch.Offset+len(patch.Bytes):]} {
		skipped := min(offset, len(piece))
		wanted := piece[skipped:][:min(size, len(piece)-skipped)]
		if offset, size = offset-skipped, size-len(wanted); len(wanted) == 0 {
			continue
		}
		if _, err := c.process.socket.Write(wanted); err != nil {
			return err
		}
	}
	return nil
}

// readCause returns a library's complaint as one short line. It may quote the file.
func (c *Child) readCause(size uint64) string {
	const longest = 200
	text := make([]byte, min(size, longest))
	n, _ := io.ReadFull(c.process.socket, text)
	return strings.Join(strings.FieldsFunc(string(text[:n]), func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }), " ")
}
