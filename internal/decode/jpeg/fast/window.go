package fast

import (
	"bytes"

	"github.com/refprep/refprep/internal/decode/codec"
)

// A window holds the next part of a scan without its stuffing. Two bytes of all ones, which are no code, stand for each marker.
type window struct {
	data     []byte
	filled   int
	input    []byte  // What has not been copied yet.
	markers  []int32 // The offsets of the restart markers that are still to be passed.
	restarts int     // How many have been copied.
	ended    bool    // The last two bytes stand for whatever ended the scan.
}

// markerListBytes bounds the heap that a window's markers take. A list that grows is held twice.
func markerListBytes(windowBytes int) int { return 3 * 4 * windowBytes / 2 }

// slide drops bytes that have been decoded. It fails if a marker among them was taken for data.
func (w *window) slide(done int) bool {
	for i := range w.markers {
		if w.markers[i] -= int32(done); w.markers[i] < 0 {
			return false
		}
	}
	w.filled = copy(w.data, w.data[done:w.filled])
	return true
}

// topUp fills the window to within two bytes of the given size, or to the end of the scan.
func (w *window) topUp(size int) {
	for !w.ended && w.filled < size-2 {
		written, read := copyUnstuffed(w.data[w.filled:size-2], w.input)
		if w.filled, w.input = w.filled+written, w.input[read:]; w.filled == size-2 {
			return
		}
		if marker, rest := nextMarker(w.input); marker == markerRST0+byte(w.restarts%8) {
			w.markers, w.restarts, w.input = append(w.markers, int32(w.filled)), w.restarts+1, rest
		} else {
			w.ended = true
		}
		w.data[w.filled], w.data[w.filled+1] = 0xff, 0xff
		w.filled += 2
	}
}

// limit is the bit up to which decoding may go, if it must leave so many bytes to look ahead into.
func (w *window) limit(lookahead int) int {
	if w.ended {
		return 8 * (w.filled - 2)
	}
	return 8 * (w.filled - lookahead)
}

// passMarker reports whether the next restart marker lies at the offset.
func (w *window) passMarker(offset int) bool {
	if len(w.markers) == 0 || int(w.markers[0]) != offset {
		return false
	}
	w.markers = w.markers[1:]
	return true
}

// endsAt reports whether nothing but the padding of a byte lies between a bit and the end of the scan.
func (w *window) endsAt(bit int) bool {
	offset := codec.CeilDiv(bit, 8)
	if w.passMarker(offset) { // Some cameras also close the last interval.
		offset += 2
	}
	return w.ended && len(w.markers) == 0 && offset == w.filled-2
}

// copyUnstuffed copies a scan's data without the 0 after each 0xFF, until dst is full or src has a marker or ends.
func copyUnstuffed(dst, src []byte) (written, read int) {
	for {
		plain := src[read:min(len(src), read+len(dst)-written)]
		n := bytes.IndexByte(plain, 0xff)
		if n < 0 {
			return written + copy(dst[written:], plain), read + len(plain)
		}
		copy(dst[written:], plain[:n+1])
		if read+n+1 == len(src) || src[read+n+1] != 0 {
			return written + n, read + n
		}
		written, read = written+n+1, read+n+2
	}
}
