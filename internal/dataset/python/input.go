package python

import (
	"bytes"
	"encoding/binary"
	"io"
)

const (
	// readAhead covers the opcodes on either side of a Clotho record's features in one read each.
	readAhead = 4 << 10
	// MaxSkimmedString is the longest string that Skim reads.
	MaxSkimmedString = 64 << 10
	// maxLine is the longest name of a module or class.
	maxLine = 256
)

var le = binary.LittleEndian

// input is the unread part of a pickle. After its first error it gives only empty results.
type input struct {
	window []byte
	// If the pickle is not all in memory, unread more bytes end file.
	file   *io.SectionReader
	unread uint64
	err    error
}

func (in *input) fail(err error) {
	if in.err == nil {
		in.err = err
	}
	in.window, in.unread = nil, 0
}

func (in *input) remaining() uint64 { return uint64(len(in.window)) + in.unread }

// fill makes the window hold n bytes, or all that remain. Earlier windows stay valid.
func (in *input) fill(n uint64) {
	if uint64(len(in.window)) >= n || in.unread == 0 {
		return
	}
	remaining := in.remaining()
	in.window = make([]byte, min(n+readAhead, remaining))
	in.unread = remaining - uint64(len(in.window))
	if n, err := in.file.ReadAt(in.window, in.file.Size()-int64(remaining)); n < len(in.window) {
		in.fail(err)
	}
}

func (in *input) take(n uint64) []byte {
	in.fill(n)
	if n > uint64(len(in.window)) {
		in.fail(errCutShort)
		return nil
	}
	taken := in.window[:n:n]
	in.window = in.window[n:]
	return taken
}

// skipLong passes over a string of n bytes if it is too long to skim, and reports whether it did.
func (in *input) skipLong(n uint64) bool {
	if in.file == nil || n <= MaxSkimmedString {
		return false
	}
	if n > in.remaining() {
		in.fail(errCutShort)
	} else {
		in.window, in.unread = nil, in.remaining()-n
	}
	return true
}

func (in *input) uint(size uint64) uint64 { return littleEndian(in.take(size)) }

// littleEndian reads a number of up to 8 bytes.
func littleEndian(number []byte) uint64 {
	var wide [8]byte
	copy(wide[:], number)
	return le.Uint64(wide[:])
}

func (in *input) line() []byte {
	in.fill(maxLine)
	length := bytes.IndexByte(in.window[:min(maxLine, len(in.window))], '\n')
	if length < 0 {
		in.fail(errCutShort)
		return nil
	}
	return in.take(uint64(length + 1))[:length]
}
