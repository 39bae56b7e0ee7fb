package fast

import (
	"encoding/binary"

	"github.com/refprep/refprep/internal/decode/codec"
)

// maxScans is far more than encoders write. Each scan has memory of its own.
const maxScans = 64

// progress has, for each coefficient of each component, 0 until a scan has sent it, and then 1 more than the bits it lacks.
type progress [3][64]uint8

// add reports whether a scan is the proper next step for all its coefficients.
func (p *progress) add(s *scan) bool {
	const maxShift = 13
	dc, ac := s.last == 0, s.first > 0 && s.last < 64 && len(s.components) == 1
	if s.first > s.last || !dc && !ac || s.shift > maxShift || s.before != 0 && s.before != s.shift+1 {
		return false
	}
	expected := uint8(s.before + min(s.before, 1))
	for _, c := range s.components {
		for k := s.first; k <= s.last; k++ {
			if p[c][k] != expected || ac && p[c][0] == 0 {
				return false
			}
			p[c][k] = uint8(s.shift + 1)
		}
	}
	return true
}

func (p *progress) isComplete(components int) bool {
	for _, coefficients := range p[:components] {
		for _, state := range coefficients {
			if state != 1 {
				return false
			}
		}
	}
	return true
}

const (
	bandIndexBits   = 10 // The generator has the same value.
	bandWindowBytes = 4 << 10
	// blockLookahead is more bytes than one block, or the DC values of one MCU, can take.
	blockLookahead = 384
	// maxCoefficientBits keeps every coefficient, with its sign, within 16 bits.
	maxCoefficientBits = 14
)

// A band is what the kernels know of one scan. They number coefficients backwards: 63 minus the zigzag position.
type band struct {
	// For each slot of a block, the byte of a mask that has its bit, and that bit.
	byteOfSlot, bitOfSlot [64]uint16
	slots                 [64]uint8 // By number.

	bit, limit    int
	ended         int // Blocks that an end-of-band run still covers.
	above, lowest int // The numbers just before the band and at its end.
	mask          uint64
	scale         int64

	// entries has the short codes, indexed by the next bits, and then every symbol, indexed as in code.
	// A DC scan splits it among its components.
	entries [1<<bandIndexBits + 256]bandCode
	code    code
	chroma  [2]code
	data    [bandWindowBytes + blockLookahead]byte
}

type bandCode struct {
	length  uint8 // Of the code and the bits after it; 0 if the table lacks the symbol.
	advance uint8
	ones    uint16 // The largest value of the bits after the code.
}

func (b *band) prepareAC(s *scan) {
	for k, slot := range slots {
		number := 63 - k
		b.slots[number], b.byteOfSlot[slot], b.bitOfSlot[slot] = slot, uint16(number/8), 1<<(number%8)
	}
	b.above, b.lowest, b.scale = 64-s.first, 63-s.last, 1<<s.shift
	b.mask = 1<<b.above - 1<<b.lowest
	b.code.build(s.ac[0])
	index := 1 << bandIndexBits
	s.ac[0].eachCode(maxCodeBits, func(code, length int, symbol byte) {
		advance, size := symbol>>4+1, int(symbol&15)
		if size == 0 && symbol != 0xf0 {
			advance, size = endOfBlock, int(symbol>>4)
		} else if size+s.shift > maxCoefficientBits || s.before > 0 && size > 1 {
			advance = endOfBlock + 1 // The kernels give up at it.
		}
		b.entries[index] = bandCode{uint8(length + size), advance, 1<<size - 1}
		if length <= bandIndexBits {
			fill(b.entries[code<<(bandIndexBits-length):][:1<<(bandIndexBits-length)], b.entries[index])
		}
		index++
	})
}

// dcIndexBits lets the tables of three components share a band's entries.
const dcIndexBits = 8

func (b *band) dcCode(i int) *code {
	if i == 0 {
		return &b.code
	}
	return &b.chroma[i-1]
}

func (b *band) prepareDC(s *scan) {
	for i, spec := range s.dc {
		b.dcCode(i).build(spec)
		spec.eachCode(dcIndexBits, func(code, length int, size byte) {
			fill(b.entries[i<<dcIndexBits+code<<(dcIndexBits-length):][:1<<(dcIndexBits-length)], bandCode{length: uint8(length), advance: size})
		})
	}
}

// A scanReader is one scan's place in the file.
type scanReader struct {
	*scan
	window
	band         *band
	untilRestart int
	predictions  [3]int32
}

// progressive takes each row of MCUs through all the scans, so that only one row's coefficients are ever held.
type progressive struct {
	*Frame
	readers []scanReader
	masks   []uint64 // For each block, its AC coefficients that are not zero.
	mcuRow  int
}

func (f *Frame) masksBytes() int { return 8 * f.chunkMCUs() * f.blocksPerMCU() }

func newProgressive(f *Frame, get func(int) []byte) *progressive {
	p := &progressive{Frame: f, masks: view[uint64](get(f.masksBytes()))}
	bands := view[band](get(len(f.scans) * sizeOf[band]()))
	for i := range f.scans {
		s, b := &f.scans[i], &bands[i]
		b.bit, b.limit, b.ended = 0, -1, 0
		clear(b.entries[:])
		if s.first > 0 {
			b.prepareAC(s)
		} else if s.before == 0 {
			b.prepareDC(s)
		}
		p.readers = append(p.readers, scanReader{scan: s, window: window{data: b.data[:], input: s.data}, band: b, untilRestart: s.restartInterval})
	}
	return p
}

// decode does a whole row of MCUs. The blocks of each of a component's rows lie together.
func (p *progressive) decode(blocks []block, _ int) bool {
	clear(p.masks)
	for i := range p.readers {
		r := &p.readers[i]
		if len(r.components) > 1 && !p.readMCUs(r, blocks[1:]) || len(r.components) == 1 && !p.readComponent(r, blocks[1:]) {
			return false
		}
	}
	p.mcuRow++
	return true
}

// readMCUs reads a DC scan of several components.
func (p *progressive) readMCUs(r *scanReader, blocks []block) bool {
	chunk := p.chunkMCUs()
	for x := range p.mcusAcross() {
		if !r.startUnit() {
			return false
		}
		sound := true
		for y := range p.lumaV {
			for i := range p.lumaH {
				sound = r.readDC(0, &blocks[(y*chunk+x)*p.lumaH+i]) && sound
			}
		}
		for c := 1; c < len(r.components); c++ {
			sound = r.readDC(c, &blocks[(p.lumaH*p.lumaV+c-1)*chunk+x]) && sound
		}
		if r.untilRestart--; !sound {
			return false
		}
	}
	return r.band.bit <= r.limit(0)
}

// readComponent reads a scan of one component, which leaves out the blocks that only fill up an MCU.
func (p *progressive) readComponent(r *scanReader, blocks []block) bool {
	layout := p.planeLayout(r.components[0], 1)
	first, count := p.blocksOf(r.components[0])
	rows := layout.rowsIn / 8
	for y := range min(rows, codec.CeilDiv(layout.height, 8)-p.mcuRow*rows) {
		start := (first + y*count/rows) * p.chunkMCUs()
		for x, end := start, start+codec.CeilDiv(layout.width, 8); x < end; {
			if !r.startUnit() {
				return false
			}
			n := r.readBlocks(blocks[x:][:min(end-x, r.untilRestart)], p.masks[x:end])
			if n == 0 {
				return false
			}
			x, r.untilRestart = x+n, r.untilRestart-n
		}
	}
	return r.band.bit <= r.limit(0)
}

// readBlocks returns how many blocks it read: at least one, unless they are unusual.
func (r *scanReader) readBlocks(blocks []block, masks []uint64) int {
	var left int
	switch {
	case r.first == 0:
		for i := range blocks {
			if !r.readDC(0, &blocks[i]) {
				return 0
			}
			if r.band.bit > r.band.limit {
				return i + 1
			}
		}
	case r.before == 0:
		left = readBand(r.band, &blocks[0], &masks[0], len(blocks))
	default:
		left = refineBand(r.band, &blocks[0], &masks[0], len(blocks))
	}
	if left < 0 {
		return 0
	}
	return len(blocks) - left
}

// startUnit passes a restart marker if one is due, and sees that the window holds all of the next block or MCU.
func (r *scanReader) startUnit() bool {
	if r.untilRestart == 0 {
		offset := codec.CeilDiv(r.band.bit, 8)
		if r.band.ended != 0 || !r.passMarker(offset) {
			return false
		}
		r.band.bit, r.untilRestart, r.predictions = 8*(offset+2), r.restartInterval, [3]int32{}
	}
	return r.band.bit <= r.band.limit || r.moveWindow()
}

func (r *scanReader) moveWindow() bool {
	if r.ended || !r.slide(r.band.bit/8) {
		return false
	}
	r.topUp(bandWindowBytes)
	r.band.bit, r.band.limit = r.band.bit%8, r.limit(blockLookahead)
	return r.band.bit <= r.band.limit
}

// readDC reads the DC value of a block of the scan's component i, or one more bit of it.
func (r *scanReader) readDC(i int, into *block) bool {
	b := r.band
	bits := binary.BigEndian.Uint64(b.data[b.bit>>3:]) << (b.bit & 7)
	if r.before > 0 {
		into[0] |= int16(bits>>63) << (r.shift & 15)
		b.bit++
		return true
	}
	entry := b.entries[i<<dcIndexBits+int(bits>>(64-dcIndexBits))]
	length, size := uint(entry.length), uint(entry.advance)
	if length == 0 {
		var index uint8
		if length, index = b.dcCode(i).find(bits, dcIndexBits); length == 0 {
			return false
		}
		size = uint(b.dcCode(i).symbols[index])
	}
	b.bit += int(length + size)
	r.predictions[i] += int32(extend(bits<<(length&63), size))
	value := r.predictions[i] << (r.shift & 15)
	into[0] = int16(value)
	return -1<<maxCoefficientBits < value && value < 1<<maxCoefficientBits
}

func (p *progressive) finish() bool {
	for i := range p.readers {
		r := &p.readers[i]
		if marker, _ := nextMarker(r.input); r.band.ended != 0 || !r.endsAt(r.band.bit) || isRestart(marker) {
			return false
		}
	}
	return true
}
