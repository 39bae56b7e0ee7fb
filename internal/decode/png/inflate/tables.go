package inflate

import (
	"math/bits"
	"slices"
)

const (
	longestCode     = 15
	endOfBlock      = 256
	literalSymbols  = 288 // With the lengths of matches, and two that never occur.
	distanceSymbols = 32

	// The bits that index each table. A longer code leads to a subtable, which its remaining bits index.
	literalBits  = 11
	distanceBits = 8
	lengthBits   = 7 // Of the code in which a block's header gives the lengths of the other two.
)

// table maps the coming bits to an entry. Each subtable holds at least two codes.
type table [1<<literalBits + literalSymbols/2<<(longestCode-literalBits)]entry

// entry says what a code means. From its lowest bit up it has:
//
//	 6 bits: how many bits to take, the extra bits of a length or distance included
//	 2 bits: how many literals it stands for, 0 to 2
//	 6 bits: the length of the code alone
//	 2 bits: one of the kinds below, or none
//	16 bits: the literals, the base of a length or distance, or the start of a subtable
type entry uint32

const (
	oneLiteral, anyLiterals entry = 1 << 6, 3 << 6

	subtable, blockEnd, invalid entry = 1 << 14, 2 << 14, 3 << 14
	anyKind                           = invalid
)

func (e entry) size() uint64 { return uint64(e) & 63 }

func (e entry) value() uint64 { return uint64(e >> 16) }

// withExtraBits returns the length or distance that the coming bits spell.
func (e entry) withExtraBits(coming uint64) uint64 {
	return e.value() + coming&(1<<e.size()-1)>>(e>>8&63)
}

// The entries of each symbol, before the length of its code is added.
var literalMeanings, distanceMeanings = meanings()

func meanings() (literals [literalSymbols]entry, distances [distanceSymbols]entry) {
	for i := range entry(endOfBlock) {
		literals[i] = i<<16 | oneLiteral
	}
	// The symbols come in groups, each with one extra bit more than the group before.
	ranges := func(entries []entry, base entry, group int) {
		for i := range entries {
			extra := entry(max(i/group-1, 0))
			entries[i], base = base<<16|extra, base+1<<extra
		}
	}
	ranges(literals[257:285], 3, 4)
	ranges(distances[:30], 1, 2)
	literals[endOfBlock], literals[285] = blockEnd, 258<<16
	literals[286], literals[287], distances[30], distances[31] = invalid, invalid, invalid, invalid
	return literals, distances
}

var fixedLengths = slices.Concat(slices.Repeat([]uint8{8}, 144), slices.Repeat([]uint8{9}, 112),
	slices.Repeat([]uint8{7}, 24), slices.Repeat([]uint8{8}, 8), slices.Repeat([]uint8{5}, distanceSymbols))

// readTables reads the header of a block that has codes of its own.
func (r *Reader) readTables() error {
	literals, distances, given := 257+int(r.take(5)), 1+int(r.take(5)), 4+r.take(4)
	var header [19]uint8
	for _, symbol := range []uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:given] {
		header[symbol] = uint8(r.take(3))
	}
	lengthCode := &r.distances // It is free until the lengths are known.
	if literals > 286 || distances > 30 || !lengthCode.build(header[:], literalMeanings[:], lengthBits, false) {
		return ErrCorrupt
	}
	var buffer [literalSymbols + distanceSymbols]uint8
	lengths := buffer[:0]
	for len(lengths) < literals+distances {
		e := lengthCode[r.peek()%(1<<lengthBits)]
		r.take(e.size())
		length, times := uint8(e.value()), uint64(1)
		switch {
		case e&anyKind != 0, length == 16 && len(lengths) == 0:
			return ErrCorrupt
		case length == 16:
			length, times = lengths[len(lengths)-1], 3+r.take(2)
		case length == 17:
			length, times = 0, 3+r.take(3)
		case length == 18:
			length, times = 0, 11+r.take(7)
		}
		for range times {
			lengths = append(lengths, length)
		}
	}
	if len(lengths) > literals+distances || lengths[endOfBlock] == 0 {
		return ErrCorrupt
	}
	return r.buildTables(lengths[:literals], lengths[literals:])
}

func (r *Reader) buildTables(literalLengths, distanceLengths []uint8) error {
	if !r.literals.build(literalLengths, literalMeanings[:], literalBits, true) ||
		!r.distances.build(distanceLengths, distanceMeanings[:], distanceBits, false) {
		return ErrCorrupt
	}
	return nil
}

// code is a symbol's bits, in the order in which they come, and its entry.
type code struct {
	bits  uint32
	entry entry
}

// codeBook lists codes by their length, and within a length by their symbol.
type codeBook struct {
	codes        [literalSymbols]code
	starts, ends [longestCode + 1]uint32
}

func (b *codeBook) ofLength(length uint) []code { return b.codes[b.starts[length]:b.ends[length]] }

// assign gives each symbol its code, and reports whether there is a Huffman code with these lengths.
func (b *codeBook) assign(lengths []uint8, meanings []entry) bool {
	var count, next [longestCode + 1]uint32
	for _, length := range lengths {
		count[length&longestCode]++
	}
	var taken, used uint32
	for length := 1; length <= longestCode; length++ {
		next[length], b.starts[length], b.ends[length] = taken<<1, used, used
		taken, used = next[length]+count[length], used+count[length]
	}
	// Like zlib, allow a code to have gaps only if it has no symbol, or one of one bit.
	if taken != 1<<longestCode && (used > 1 || used != count[1]) {
		return false
	}
	for symbol, length := range lengths {
		if length &= longestCode; length > 0 {
			first := bits.Reverse16(uint16(next[length] << (16 - length)))
			b.codes[b.ends[length]] = code{uint32(first), meanings[symbol] + entry(length)<<8 + entry(length)}
			next[length]++
			b.ends[length]++
		}
	}
	return true
}

// build fills the table for the Huffman code with these lengths, and reports whether there is such a code.
// It writes every entry that can be reached, so that nothing of an earlier stream stays.
func (t *table) build(lengths []uint8, meanings []entry, indexBits uint, pairs bool) bool {
	var book codeBook
	if !book.assign(lengths, meanings) {
		return false
	}
	// The table grows by one bit at a time. The shorter codes ignore that bit, so both halves start equal.
	t[0] = invalid
	for length := uint(1); length <= indexBits; length++ {
		copy(t[1<<(length-1):], t[:1<<(length-1)])
		for _, c := range book.ofLength(length) {
			t[c.bits] = c.entry
		}
		for first := uint(1); pairs && first < length; first++ {
			t.addPairs(book.ofLength(first), book.ofLength(length-first))
		}
	}
	free, subtableSize := entry(1)<<indexBits, uint32(1)<<(longestCode-indexBits)
	for length := indexBits + 1; length <= longestCode; length++ {
		for _, c := range book.ofLength(length) {
			link := &t[c.bits&(1<<indexBits-1)]
			if *link == invalid {
				*link, free = free<<16|subtable, free+entry(subtableSize)
			}
			for index := c.bits >> indexBits; index < subtableSize; index += 1 << (length - indexBits) {
				t[uint32(link.value())+index] = c.entry
			}
		}
	}
	return true
}

// addPairs gives one entry to two literals in a row, since a photo's stream is mostly literals.
func (t *table) addPairs(firsts, seconds []code) {
	for _, second := range seconds {
		for _, first := range firsts {
			if first.entry&second.entry&oneLiteral == 0 {
				break // Literals are the lowest symbols.
			}
			t[first.bits|second.bits<<first.entry.size()] = first.entry + second.entry&0xff + second.entry>>16<<24
		}
	}
}

// follow returns the entry in the subtable that e leads to, or e if it leads to none.
func (t *table) follow(e entry, coming uint64, indexBits uint) entry {
	if e&anyKind != subtable {
		return e
	}
	return t[e.value()+coming%(1<<longestCode)>>indexBits]
}
