package fast

import (
	"bytes"
	"math"
	"unsafe"
)

// sequential decodes the one scan of a baseline file, a window at a time.
type sequential struct {
	frame *Frame
	w     *workspace

	// The window is the scan without its stuffing, and with two bytes of all ones for each marker.
	input    []byte // What has not been copied into it.
	filled   int
	markers  []int // The offsets of the restart markers that are still to be passed.
	restarts int   // How many have been copied.
	ended    bool  // The last two bytes stand for whatever ended the scan.

	at      mark // After the tokens that have been decoded.
	spacing int  // Bits from one lane's start to the next.
	spans   []span
	span    int // The one being read.
	token   int // The next to read.
	runEnd  int // The first break at or after it, or the end of the span.

	untilRestart int // In MCUs.
	predictions  [3]int16
}

func newSequential(f *Frame, memory []byte) *sequential {
	s := &sequential{frame: f, w: (*workspace)(unsafe.Pointer(&memory[:unsafe.Sizeof(workspace{})][0])), input: f.scans[0].data}
	s.w.prepare(f, &f.scans[0])
	s.spacing = 5 * targetTokens
	s.spans = make([]span, 1, laneCount)
	s.untilRestart = f.scans[0].restartInterval
	if s.untilRestart == 0 {
		s.untilRestart = math.MaxInt
	}
	return s
}

// decode fills blocks[1:] with the next MCUs.
func (s *sequential) decode(blocks []block, mcus int) bool {
	perMCU := s.frame.blocksPerMCU()
	for mcus > 0 {
		if s.untilRestart == 0 && !s.restart() {
			return false
		}
		n := min(mcus, s.untilRestart)
		if !s.scatter(blocks[:1+n*perMCU]) {
			return false
		}
		s.addUpDC(blocks[1:][:n*perMCU])
		blocks, mcus, s.untilRestart = blocks[n*perMCU:], mcus-n, s.untilRestart-n
	}
	return true
}

// scatter fills blocks[1:], and stops before the token that follows them.
func (s *sequential) scatter(blocks []block) bool {
	for left := len(blocks) - 1; ; {
		if !s.hasToken() {
			return left == 0 && s.at.state%statesPerBlock == 0 && int(s.at.bit) <= 8*(s.filled-2)
		}
		t := &s.w.tokens[s.spans[s.span].lane]
		if s.token == s.runEnd {
			return left == 0 && t.values[s.token] != midMCU
		}
		var used int
		used, left = scatter(&blocks[len(blocks)-1-left], t.places[s.token:s.runEnd], &t.values[s.token], left)
		if s.token += used; s.token < s.runEnd {
			return true
		}
	}
}

func (s *sequential) addUpDC(blocks []block) {
	perMCU := s.frame.blocksPerMCU()
	_, lumaBlocks := s.frame.blocksOf(0)
	y, cb, cr := s.predictions[0], s.predictions[1], s.predictions[2]
	for ; len(blocks) > 0; blocks = blocks[perMCU:] {
		for i := range blocks[:lumaBlocks] {
			y += blocks[i][0]
			blocks[i][0] = y
		}
		if chroma := blocks[lumaBlocks:perMCU]; len(chroma) == 2 {
			cb, cr = cb+chroma[0][0], cr+chroma[1][0]
			chroma[0][0], chroma[1][0] = cb, cr
		}
	}
	s.predictions = [3]int16{y, cb, cr}
}

// restart passes the break that must come next, if it lies where the file has a marker.
func (s *sequential) restart() bool {
	if !s.hasToken() || s.token != s.runEnd || len(s.markers) == 0 ||
		int(uint16(s.w.tokens[s.spans[s.span].lane].values[s.token])) != s.markers[0] {
		return false
	}
	s.markers, s.untilRestart, s.predictions = s.markers[1:], s.frame.scans[0].restartInterval, [3]int16{}
	s.startRun(s.token + 1)
	return true
}

// finish reports whether nothing but the padding of a byte lies between the last block and the end of the image.
func (s *sequential) finish() bool {
	at := s.at
	if current := s.spans[s.span]; s.token < current.to || s.span+1 < len(s.spans) {
		// The padding was decoded too. Go over the tokens since the last mark again, to see where the block ended.
		b := min(s.token/batchTokens, current.lastMark)
		at, _ = s.w.stepTo(math.MaxUint32, s.w.marks[b][current.lane], &s.w.tokens[current.lane], b*batchTokens, s.token)
	}
	end := s.filled - 2
	if len(s.markers) == 1 && s.markers[0] == end-2 { // Some cameras also close the last interval.
		end, s.markers = end-2, nil
	}
	marker, _ := nextMarker(s.input)
	return s.ended && len(s.markers) == 0 && int(at.bit+7)/8 == end && (marker == markerEOI || len(s.input) == 0)
}

// hasToken moves on to the next token that there is.
func (s *sequential) hasToken() bool {
	for s.token == s.spans[s.span].to {
		if s.span+1 < len(s.spans) {
			s.span++
		} else if !s.nextWindow() {
			return false
		}
		s.startRun(s.spans[s.span].from)
	}
	return true
}

func (s *sequential) startRun(token int) {
	current := s.spans[s.span]
	s.token, s.runEnd = token, current.to
	if i := bytes.IndexByte(s.w.tokens[current.lane].places[token:current.to], placeBreak); i >= 0 {
		s.runEnd = token + i
	}
}

// lookahead is how much of a window is left unread unless the scan ends there, so that every token lies within it.
const lookahead = 8

func (s *sequential) nextWindow() bool {
	if s.ended && int(s.at.bit) >= 8*(s.filled-2) || !s.slide() {
		return false
	}
	s.unstuff(min((laneCount+1)*s.spacing/8+marginBits, windowBytes))
	limit := 8 * (s.filled - lookahead)
	if s.ended {
		limit = 8 * (s.filled - 2)
	}
	start := s.at
	spacing := min(s.spacing, max(limit-int(start.bit), 0)/laneCount)
	s.spans, s.at = s.w.decodeWindow(start, uint32(spacing), uint32(limit), s.spans[:0])
	s.span = 0

	count := 0
	for _, span := range s.spans {
		count += span.to - span.from
	}
	s.spacing = targetTokens * int(s.at.bit-start.bit) / max(count, 1)
	return true
}

// slide drops the bytes that have been decoded. It fails if a marker among them was taken for data.
func (s *sequential) slide() bool {
	done := int(s.at.bit / 8)
	for i := range s.markers {
		if s.markers[i] -= done; s.markers[i] < 0 {
			return false
		}
	}
	s.filled = copy(s.w.data[:], s.w.data[done:s.filled])
	s.at.bit %= 8
	return true
}

// unstuff tops the window up to about the given size.
func (s *sequential) unstuff(size int) {
	for !s.ended && s.filled < size-2 {
		written, read := copyUnstuffed(s.w.data[s.filled:size-2], s.input)
		if s.filled, s.input = s.filled+written, s.input[read:]; s.filled == size-2 {
			return
		}
		if marker, rest := nextMarker(s.input); marker == markerRST0+byte(s.restarts%8) {
			s.markers, s.restarts, s.input = append(s.markers, s.filled), s.restarts+1, rest
		} else {
			s.ended = true
		}
		s.w.data[s.filled], s.w.data[s.filled+1] = 0xff, 0xff
		s.filled += 2
	}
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
