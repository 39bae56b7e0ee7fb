// Package inflate reads a zlib stream (RFC 1950 and 1951). It knows nothing of PNG.
//
// The libraries will not do. libdeflate takes a stream in one call that cannot be stopped, and a stream of tiny
// blocks keeps it busy for seconds. Those written in Go take over twice its time. This one is as fast as libdeflate,
// and goes back to its source, which may stop it, after every few kilobytes.
package inflate

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"sync"
	"unsafe"
)

const (
	historyBytes = 32 << 10 // The furthest that a match reaches back.
	outputBytes  = historyBytes + 128<<10
	outputSlack  = 512 // More than one step of decodeSymbols writes.
	inputBytes   = 32 << 10
	inputSlack   = 64 // More than one step of decodeSymbols reads.

	// Memory is the size of a Reader.
	Memory = int64(unsafe.Sizeof(Reader{}))
)

// ErrCorrupt reports a stream that breaks the format's rules. One that is cut short gives io.ErrUnexpectedEOF.
var ErrCorrupt = errors.New("invalid zlib stream")

// Reader inflates one stream.
type Reader struct {
	state
	literals, distances table
	input               [inputBytes + inputSlack]byte
	output              [outputBytes + outputSlack]byte
}

// state is the part of a Reader that starts afresh with each stream.
type state struct {
	source io.Reader
	step   func(*Reader) error // What comes next in the stream.
	err    error

	bitBuffer, bitCount uint64
	inputAt, inputEnd   uint64
	inputLimit          uint64 // decodeSymbols starts no step from here on.
	sourceEnded         bool

	given, outputEnd uint64 // How much of output has been read, and written.
	checksum         adler
	lastBlock        bool
	storedLeft       uint64
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

// NewReader returns a Reader, which must be closed. It reads ahead in source.
func NewReader(source io.Reader) *Reader {
	r := readers.Get().(*Reader)
	r.state = state{source: source, step: (*Reader).readHeader, checksum: adler{low: 1}}
	return r
}

// Close recycles the Reader, which must not be used again.
func (r *Reader) Close() {
	r.state = state{}
	readers.Put(r)
}

// Read gives io.EOF only after the stream's checksum has been verified.
func (r *Reader) Read(p []byte) (int, error) {
	for r.given == r.outputEnd {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.advance()
	}
	n := copy(p, r.output[r.given:r.outputEnd])
	r.given += uint64(n)
	return n, nil
}

// advance takes one step, once all the output has been read.
func (r *Reader) advance() error {
	if r.outputEnd >= outputBytes {
		copy(r.output[:], r.output[r.outputEnd-historyBytes:r.outputEnd])
		r.given, r.outputEnd = historyBytes, historyBytes
	}
	if err := r.topUp(); err != nil {
		return err
	}
	err := r.step(r)
	if 8*r.inputAt-r.bitCount > 8*r.inputEnd { // What came of the zeros after the end is worthless.
		r.outputEnd = r.given
		return io.ErrUnexpectedEOF
	}
	r.checksum.add(r.output[r.given:r.outputEnd])
	return err
}

// topUp makes sure of enough input for any block header, or else puts zeros after the last of it.
func (r *Reader) topUp() error {
	const enough, buffered = 1 << 10, 8
	if r.sourceEnded || r.inputAt+enough <= r.inputEnd {
		return nil
	}
	dropped := r.inputAt - min(r.inputAt, buffered)
	kept := copy(r.input[:], r.input[dropped:r.inputEnd])
	n, err := io.ReadFull(r.source, r.input[kept:inputBytes])
	r.inputAt, r.inputEnd = r.inputAt-dropped, uint64(kept+n)
	clear(r.input[r.inputEnd:][:inputSlack])
	if r.sourceEnded = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); r.sourceEnded {
		r.inputLimit = r.inputEnd + buffered + 1
		return nil
	}
	r.inputLimit = r.inputEnd - inputSlack
	return err
}

// peek returns the coming bits, of which at least 56 are valid.
func (r *Reader) peek() uint64 {
	r.bitBuffer, r.bitCount, r.inputAt = refill(r.bitBuffer, r.bitCount, r.inputAt, r.input[min(r.inputAt, r.inputEnd):])
	return r.bitBuffer
}

// refill adds as many whole bytes as fit. The bits above the new count are those that come next, so adding them again is harmless.
func refill(buffer, count, at uint64, input []byte) (newBuffer, newCount, newAt uint64) {
	return buffer | binary.LittleEndian.Uint64(input)<<(count&63), count | 56, at + (count^63)>>3
}

func (r *Reader) take(n uint64) uint64 {
	value := r.peek() & (1<<n - 1)
	r.bitBuffer, r.bitCount = r.bitBuffer>>n, r.bitCount-n
	return value
}

func (r *Reader) readHeader() error {
	const deflate, largestWindow, hasDictionary = 8, 7, 0x20
	method, flags := r.take(8), r.take(8)
	if method&15 != deflate || method>>4 > largestWindow || flags&hasDictionary != 0 || (method<<8|flags)%31 != 0 {
		return ErrCorrupt
	}
	r.step = (*Reader).startBlock
	return nil
}

func (r *Reader) startBlock() error {
	const stored, fixed, dynamic = 0, 1, 2
	if r.lastBlock {
		return r.verifyChecksum()
	}
	r.lastBlock, r.step = r.take(1) == 1, (*Reader).decodeSymbols
	switch r.take(2) {
	case stored:
		r.take(r.bitCount % 8)
		if r.storedLeft = r.take(16); r.take(16) != r.storedLeft^0xffff {
			return ErrCorrupt
		}
		r.inputAt, r.bitBuffer, r.bitCount, r.step = r.inputAt-r.bitCount/8, 0, 0, (*Reader).copyStored
		return nil
	case fixed:
		return r.buildTables(fixedLengths[:literalSymbols], fixedLengths[literalSymbols:])
	case dynamic:
		return r.readTables()
	}
	return ErrCorrupt
}

func (r *Reader) copyStored() error {
	n := min(r.storedLeft, r.inputEnd-r.inputAt, outputBytes-r.outputEnd)
	copy(r.output[r.outputEnd:], r.input[r.inputAt:][:n])
	r.storedLeft, r.inputAt, r.outputEnd = r.storedLeft-n, r.inputAt+n, r.outputEnd+n
	if r.storedLeft == 0 {
		r.step = (*Reader).startBlock
	} else if n == 0 {
		return io.ErrUnexpectedEOF
	}
	return nil
}

func (r *Reader) verifyChecksum() error {
	r.take(r.bitCount % 8)
	if bits.ReverseBytes32(uint32(r.take(32))) != r.checksum.sum() {
		return ErrCorrupt
	}
	return io.EOF
}
