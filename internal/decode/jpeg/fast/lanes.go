package fast

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// The generator has the same values for the first three.
const (
	laneCount = 5
	indexBits = 11
	// shortBits is the most that a symbol of the short table may take, with its value.
	shortBits = 15

	batchTokens = 48 // Lanes leave a mark after each batch. It is a multiple of the symbols for each refill.
	maxBatches  = 170
	maxTokens   = batchTokens * maxBatches

	// windowBytes is the most data that lanes start in. An offset into it fits a token's value.
	windowBytes = 56 << 10
	// overrunBytes is as far as a lane could go past that: no token takes four bytes.
	overrunBytes = 4*maxTokens + 64

	maxTables       = 6
	maxBlocksPerMCU = 6
	statesPerBlock  = 128
	endOfBlock      = 64 // An advance that leaves any block.
)

const (
	// placeDC is the place of a DC difference: the start of the next block.
	placeDC = blockBytes
	// placeBreak is the token for bits that are no code. A restart marker is turned into such bits.
	// Its value is the offset of the next whole byte, where it skips two, or midMCU.
	placeBreak = 0xff
	midMCU     = -1
)

// workspace is all that the lanes touch, in one piece so that one register reaches it.
// Whatever the data holds, every index stays within its array.
type workspace struct {
	short  [maxTables << indexBits]shortCode
	states [maxBlocksPerMCU * statesPerBlock]state
	codes  [maxTables]code
	// marks[b] is where each lane stood after b batches.
	marks  [maxBatches + 1][laneCount]mark
	tokens [laneCount]tokens
	data   [windowBytes + overrunBytes]byte
}

// A shortCode decodes a symbol and its value at once. Its index includes the value's first bit, and so its sign.
type shortCode struct {
	length  uint8 // Of the code and the value; 0 if the table lacks the symbol.
	advance uint8 // For a symbol that the table lacks, a length that its code exceeds.
	bias    int16 // Adding it to those bits gives the value.
}

// A state is numbered by the block in the MCU, times statesPerBlock, plus the zigzag position after a symbol.
type state struct {
	table uint32 // Where the table for the next symbol starts in short.
	next  uint16 // This state, or the start of the next block if this one is full.
	place uint8  // The offset in its block of the coefficient that led here.
}

// A mark is all that decides how decoding goes on. Lanes with equal marks agree from there on.
type mark struct{ bit, state uint32 }

// tokens lists a lane's symbols, each as a value and its place. Its size spreads the lanes over the cache's sets.
type tokens struct {
	places [maxTokens + 160]uint8
	values [maxTokens + 160]int16
}

// prepare builds the tables for a sequential scan.
func (w *workspace) prepare(f *Frame, s *scan) {
	var specs [2][]huffmanSpec
	tableFor := func(spec huffmanSpec, class int) uint32 {
		i := slices.IndexFunc(specs[class], func(other huffmanSpec) bool { return bytes.Equal(spec, other) })
		if i < 0 {
			i, specs[class] = len(specs[class]), append(specs[class], spec)
			w.buildTable(2*i+class, spec, class == 0)
		}
		return uint32(2*i+class) << indexBits
	}
	var blocks [][2]uint32
	for c := range s.components {
		_, count := f.blocksOf(c)
		blocks = append(blocks, slices.Repeat([][2]uint32{{tableFor(s.dc[c], 0), tableFor(s.ac[c], 1)}}, count)...)
	}
	if len(specs[0]) == 1 && len(specs[1]) == 1 {
		blocks = blocks[:1] // Nothing in the data would tell a lane which block it is in.
	}

	for b, tables := range blocks {
		states, following := w.states[b*statesPerBlock:][:statesPerBlock], (b+1)%len(blocks)
		states[0] = state{table: tables[0], next: uint16(b * statesPerBlock)}
		for k := 1; k < 64; k++ {
			states[k] = state{tables[1], uint16(b*statesPerBlock + k), 2 * slots[k-1]}
		}
		states[1].place = placeDC
		// As in libjpeg, a run that overshoots lands on the last coefficient. An end of block puts its 0 there.
		for k := 64; k < statesPerBlock; k++ {
			states[k] = state{blocks[following][0], uint16(following * statesPerBlock), 2 * slots[63]}
		}
	}
}

func (w *workspace) buildTable(table int, spec huffmanSpec, dc bool) {
	advance := func(symbol byte) uint8 {
		if !dc && symbol&15 == 0 && symbol != 0xf0 {
			return endOfBlock
		}
		return symbol>>4 + 1
	}
	c := &w.codes[table]
	c.build(spec)
	for i, symbol := range spec[maxCodeBits:] {
		c.advances[i] = advance(symbol)
	}

	short := w.short[table<<indexBits:][:1<<indexBits]
	fill(short[c.limits[indexBits-1]>>(maxCodeBits-indexBits):], shortCode{advance: indexBits})
	spec.eachCode(indexBits, func(code, length int, symbol byte) {
		size := int(symbol & 15)
		entries := short[code<<(indexBits-length):][:1<<(indexBits-length)]
		if length+size > shortBits || length == indexBits && size > 0 {
			fill(entries, shortCode{advance: uint8(length - 1)})
			return
		}
		entry := shortCode{uint8(length + size), advance(symbol), int16(-code << size)}
		fill(entries[len(entries)/2:], entry)
		entry.bias -= 1<<size - 1
		fill(entries[:len(entries)/2], entry)
	})
}

func fill[T any](s []T, value T) {
	const fewest = 8 // For which copying pays.
	for i := range s[:min(len(s), fewest)] {
		s[i] = value
	}
	for n := fewest; n < len(s); n *= 2 {
		copy(s[n:], s[:n])
	}
}

// stepTo decodes one lane, from the given token on, until it reaches a bit or is full. It is the twin of decodeLanes.
func (w *workspace) stepTo(bit uint32, at mark, t *tokens, token, full int) (mark, int) {
	for ; at.bit < bit && token < full; token++ {
		bits := binary.BigEndian.Uint64(w.data[at.bit/8:]) << (at.bit % 8)
		table := w.states[at.state].table
		entry := w.short[table+uint32(bits>>(64-indexBits))]
		value := int16(bits>>(-entry.length&63)) + entry.bias
		if entry.length == 0 {
			c := &w.codes[table>>indexBits]
			length, index := c.find(bits, entry.advance)
			if length == 0 {
				offset := (at.bit + 7) / 8
				t.places[token], t.values[token] = placeBreak, int16(offset)
				if at.state != 0 {
					t.values[token] = midMCU
				}
				at = mark{bit: 8 * (offset + 2)}
				continue
			}
			size := uint(c.symbols[index] & 15)
			entry, value = shortCode{length: uint8(length + size), advance: c.advances[index]}, extend(bits<<length, size)
		}
		reached := &w.states[at.state+uint32(entry.advance)]
		t.places[token], t.values[token] = reached.place, value
		at = mark{at.bit + uint32(entry.length), uint32(reached.next)}
	}
	return at, token
}

// A span is a stretch of one lane's tokens that is known to be true.
type span struct {
	lane, from, to int
	lastMark       int // The last of the lane's marks that lies within it.
}

const (
	// A lane has about this many tokens to decode: enough to make joining cheap, with room for a denser stretch.
	targetTokens = maxTokens / 2
	// A lane rarely needs more than this many bits to fall into step.
	marginBits = 1024
	// joinAttempts is at how many marks two lanes may disagree, before the later one is given up.
	joinAttempts = 12
)

// decodeWindow decodes from start towards limit, with lanes that start spacing bits apart, or with one if that is 0.
// It returns the true tokens, and the mark after them, which lies past the limit by less than a token at most.
func (w *workspace) decodeWindow(start mark, spacing, limit uint32, spans []span) ([]span, mark) {
	goals := []uint32{limit}
	if spacing > 0 {
		goals = make([]uint32, laneCount)
		for i := range uint32(laneCount) {
			w.marks[0][i] = mark{bit: start.bit + i*spacing}
			goals[i] = min(start.bit+(i+1)*spacing+marginBits, limit)
		}
	}
	w.marks[0][0] = start
	batches := w.runLanes(goals)

	// lastWithin leaves out what a lane made of the bytes past the limit.
	lastWithin := func(lane int) int {
		b := batches
		for w.marks[b][lane].bit > limit {
			b--
		}
		return b
	}
	for lane, from := 0, 0; ; {
		last := lastWithin(lane)
		at, token, t := w.marks[last][lane], last*batchTokens, &w.tokens[lane]
		next := lane + 1
		for next < len(goals) && w.marks[batches][next].bit < at.bit {
			next++ // This lane has overtaken it.
		}
		joined := -1
		if last < batches {
			at, token = w.stepTo(limit, at, t, token, len(t.places))
		} else if next < len(goals) {
			b := 0
			for w.marks[b][next].bit < at.bit {
				b++
			}
			for end := min(b+joinAttempts, batches+1); b < end && joined < 0; b++ {
				if at, token = w.stepTo(min(w.marks[b][next].bit, limit), at, t, token, len(t.places)); at == w.marks[b][next] && at.bit <= limit {
					joined = b
				}
			}
		}
		spans = append(spans, span{lane, from, token, last})
		if joined < 0 {
			return spans, at
		}
		lane, from = next, joined*batchTokens
	}
}

// runLanes runs all lanes until each has reached its goal or they are full, and returns how many batches that took.
func (w *workspace) runLanes(goals []uint32) int {
	batches := 0
	for more := 1; more > 0 && batches < maxBatches; {
		more = min(more, maxBatches-batches)
		if from, to := batches*batchTokens, (batches+more)*batchTokens; len(goals) == 1 {
			decodeAlone(w, &w.marks[batches], from, to)
		} else {
			decodeLanes(w, &w.marks[batches], from, to)
		}
		batches += more

		more = 0
		for lane, goal := range goals {
			if bit := w.marks[batches][lane].bit; bit < goal {
				// Half of what is left at the lane's pace so far, since the pace changes.
				left := int(goal-bit) * batches / int(bit-w.marks[0][lane].bit)
				more = max(more, min(left/2+1, 4*batches))
			}
		}
	}
	return batches
}
