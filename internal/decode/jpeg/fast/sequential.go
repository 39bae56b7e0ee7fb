package fast

import (
	"bytes"
	"math"
)

// sequential decodes the one scan of a baseline file, a window at a time.
type sequential struct {
	frame *Frame
	w     *workspace

	window

	at      mark // After the tokens that have been decoded.
	spacing int  // Bits from one lane's start to the next.
	// After a window in which most lanes did not join, one lane does the next few alone: more each time that it happens again.
	alone, patience int

	spans  []span
	span   int // The one being read.
	token  int // The next to read.
	runEnd int // The first break at or after it, or the end of the span.

	untilRestart int // In MCUs.
	predictions  [3]int16
}

func newSequential(f *Frame, memory []byte) *sequential {
	s := &sequential{frame: f, w: &view[workspace](memory)[0]}
	s.window = window{data: s.w.data[:], input: f.scans[0].data}
	s.w.prepare(f, &f.scans[0])
	s.spacing = 5 * targetTokens
	s.spans = make([]span, 1, laneCount)
	s.untilRestart = f.scans[0].restartInterval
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
			return left == 0 && s.at.state%statesPerBlock == 0 && int(s.at.bit) <= s.limit(0)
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
	if !s.hasToken() || s.token != s.runEnd || !s.passMarker(int(uint16(s.w.tokens[s.spans[s.span].lane].values[s.token]))) {
		return false
	}
	s.untilRestart, s.predictions = s.frame.scans[0].restartInterval, [3]int16{}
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
	marker, _ := nextMarker(s.input)
	return s.endsAt(int(at.bit)) && (marker == markerEOI || len(s.input) == 0)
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

const mostAlone = 31

func (s *sequential) nextWindow() bool {
	if s.ended && int(s.at.bit) >= s.limit(0) || !s.slide(int(s.at.bit/8)) {
		return false
	}
	s.topUp(min((laneCount+1)*s.spacing/8+marginBits, windowBytes))
	start, limit := mark{s.at.bit % 8, s.at.state}, s.limit(lookahead)
	spacing := min(s.spacing, max(limit-int(start.bit), 0)/laneCount)
	if s.alone > 0 || spacing < marginBits {
		spacing = 0
	}
	s.spans, s.at = s.w.decodeWindow(start, uint32(spacing), uint32(limit), s.spans[:0])
	s.span = 0
	switch {
	case spacing == 0:
		s.alone--
	case len(s.spans) <= laneCount/2:
		s.alone, s.patience = s.patience, min(2*s.patience+1, mostAlone)
	default:
		s.patience /= 4
	}

	count := 0
	for _, span := range s.spans {
		count += span.to - span.from
	}
	s.spacing = targetTokens * int(s.at.bit-start.bit) / max(count, 1)
	return true
}
