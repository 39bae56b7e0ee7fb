package fast

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/refprep/refprep/internal/decode/codec"
)

// JPEG markers.
const (
	markerSOF0  = 0xc0
	markerSOF1  = 0xc1
	markerSOF2  = 0xc2
	markerDHT   = 0xc4
	markerRST0  = 0xd0
	markerEOI   = 0xd9
	markerSOS   = 0xda
	markerDQT   = 0xdb
	markerDRI   = 0xdd
	markerAPP0  = 0xe0
	markerAPP14 = 0xee
	markerAPP15 = 0xef
	markerCOM   = 0xfe
)

const (
	maxSide = 65500 // libjpeg's limit.
	// maxQuant keeps the sums of the overflow check within 32 bits. Quality 1 stays below it.
	maxQuant = 1<<13 - 1
)

// A Frame is a file that the fast path can try.
type Frame struct {
	width, height int
	progressive   bool
	components    []component
	scans         []scan
	// The luma blocks across and down an MCU. Each chroma component has one.
	lumaH, lumaV int
}

type component struct {
	id, sampling, quantID byte
	quant                 []byte // As in the file, of 64 or 128 bytes.
}

type scan struct {
	components      []int
	dc, ac          []huffmanSpec // For each of components.
	first, last     int           // The band of coefficients, in zigzag order.
	before, shift   int           // The low bits that are left out, before the scan and after it.
	restartInterval int           // In MCUs; more than any scan has, if there are no restarts.
	data            []byte        // From the start of the scan to the end of the file.
}

// parser holds what segments leave in force for the scans after them.
type parser struct {
	Frame
	quant           [4][]byte
	dc, ac          [4]huffmanSpec
	restartInterval int
	jfif, notYCbCr  bool
	progress        progress
}

// Parse returns nil unless every header is plain and sound. It must accept nothing that libjpeg would complain of.
func Parse(data []byte) *Frame {
	p := &parser{}
	for data = data[2:]; ; {
		marker, rest := nextMarker(data)
		if marker == markerEOI && p.progressive && p.progress.isComplete(len(p.components)) {
			return &p.Frame
		}
		if marker == 0 || len(rest) < 2 {
			return nil
		}
		end := int(binary.BigEndian.Uint16(rest))
		if end < 2 || end > len(rest) || !p.readSegment(marker, rest[2:end]) {
			return nil
		}
		data = rest[end:]
		if marker != markerSOS {
			continue
		}
		p.scans[len(p.scans)-1].data = data
		if !p.progressive {
			return &p.Frame
		}
		data = skipScan(data)
	}
}

// skipScan returns data from its first marker that is not a restart.
func skipScan(data []byte) []byte {
	for {
		i := bytes.IndexByte(data, 0xff)
		if i < 0 || i+1 == len(data) {
			return nil
		}
		if data = data[i:]; data[1] == 0 {
			data = data[2:]
		} else if marker, rest := nextMarker(data); isRestart(marker) {
			data = rest
		} else {
			return data
		}
	}
}

func isRestart(marker byte) bool { return marker&^7 == markerRST0 }

// nextMarker reads the marker that data starts with, after any fill bytes. It returns 0 if there is none.
func nextMarker(data []byte) (marker byte, rest []byte) {
	for i, b := range data {
		if b != 0xff && i > 0 {
			return b, data[i+1:]
		} else if b != 0xff {
			break
		}
	}
	return 0, nil
}

func (p *parser) readSegment(marker byte, body []byte) bool {
	switch marker {
	case markerSOF0, markerSOF1, markerSOF2:
		p.progressive = marker == markerSOF2
		return p.readFrame(body) && (!p.progressive || hasFastBitDeposit())
	case markerDHT:
		return p.readHuffmanTables(body)
	case markerDQT:
		return p.readQuantTables(body)
	case markerDRI:
		if len(body) != 2 {
			return false
		}
		p.restartInterval = int(binary.BigEndian.Uint16(body))
	case markerSOS:
		return p.readScan(body)
	case markerAPP0:
		p.jfif = p.jfif || len(body) >= 14 && bytes.HasPrefix(body, []byte("JFIF\x00"))
	case markerAPP14:
		p.notYCbCr = p.notYCbCr || len(body) >= 12 && bytes.HasPrefix(body, []byte("Adobe")) && body[11] != 1
	default:
		return marker == markerCOM || markerAPP0 <= marker && marker <= markerAPP15
	}
	return true
}

func (p *parser) readFrame(body []byte) bool {
	if p.components != nil || len(body) != 6+3 && len(body) != 6+3*3 || len(body) != 6+3*int(body[5]) || body[0] != 8 {
		return false
	}
	p.height, p.width = int(binary.BigEndian.Uint16(body[1:])), int(binary.BigEndian.Uint16(body[3:]))
	for c := range slices.Chunk(body[6:], 3) {
		if c[2] > 3 || p.indexOf(c[0]) >= 0 || p.components != nil && c[1] != 0x11 {
			return false
		}
		p.components = append(p.components, component{id: c[0], sampling: c[1], quantID: c[2]})
	}
	p.lumaH, p.lumaV = int(p.components[0].sampling>>4), int(p.components[0].sampling&15)
	if min(p.lumaH, p.lumaV) < 1 || max(p.lumaH, p.lumaV) > 2 {
		return false
	}
	if len(p.components) == 1 {
		p.lumaH, p.lumaV = 1, 1 // Alone, a component's factors mean nothing.
	}
	return min(p.width, p.height) > 0 && max(p.width, p.height) <= maxSide
}

func (f *Frame) indexOf(id byte) int {
	return slices.IndexFunc(f.components, func(c component) bool { return c.id == id })
}

func (p *parser) readQuantTables(body []byte) bool {
	for len(body) > 0 {
		size, id := 64<<(body[0]>>4), body[0]&15
		if size > 128 || id > 3 || len(body) <= size || p.scans != nil {
			return false
		}
		p.quant[id], body = body[1:][:size], body[1+size:]
	}
	return true
}

func (p *parser) readHuffmanTables(body []byte) bool {
	for len(body) > 0 {
		class, id := body[0]>>4, body[0]&15
		spec := cutHuffmanSpec(body[1:])
		if class > 1 || id > 3 || spec == nil {
			return false
		}
		if class == 0 {
			p.dc[id] = spec
		} else {
			p.ac[id] = spec
		}
		body = body[1+len(spec):]
	}
	return true
}

func (p *parser) readScan(body []byte) bool {
	if len(body) < 6 || len(body) != 4+2*int(body[0]) || p.scans == nil && !p.settleColours() {
		return false
	}
	for id := 0; id < len(standardDC) && !p.progressive; id++ { // Some releases of libjpeg supply them to no progressive file.
		p.dc[id], p.ac[id] = p.dc[id].or(standardDC[id]), p.ac[id].or(standardAC[id])
	}
	band := body[len(body)-3:]
	s := scan{first: int(band[0]), last: int(band[1]), before: int(band[2] >> 4), shift: int(band[2] & 15), restartInterval: cmp.Or(p.restartInterval, math.MaxInt)}
	for c := range slices.Chunk(body[1:len(body)-3], 2) {
		index, dc, ac := p.indexOf(c[0]), c[1]>>4, c[1]&15
		if index < 0 || len(body) > 6 && index != len(s.components) || max(dc, ac) > 3 {
			return false
		}
		s.components = append(s.components, index)
		s.dc, s.ac = append(s.dc, p.dc[dc]), append(s.ac, p.ac[ac])
	}
	p.scans = append(p.scans, s)
	if p.progressive {
		return len(p.scans) <= maxScans && p.progress.add(&s) &&
			(s.first > 0 && allSound(s.ac, 255) || s.first == 0 && (s.before > 0 || allSound(s.dc, 15)))
	}
	// Like libjpeg, a sequential scan ignores its band, which some cameras leave as zeros.
	return len(s.components) == len(p.components) && allSound(s.dc, 15) && allSound(s.ac, 255)
}

// settleColours checks what libjpeg settles at the first scan: that three components are YCbCr, and how each is quantised.
func (p *parser) settleColours() bool {
	for i := range p.components {
		c := &p.components[i]
		if c.quant = p.quant[c.quantID]; c.quant == nil {
			return false
		}
		for k := range 64 {
			if c.quantAt(k) > maxQuant {
				return false
			}
		}
		if c.quantAt(0) == 0 { // The overflow check would be blind to the DC value.
			return false
		}
	}
	if len(p.components) == 3 && !p.jfif {
		return !p.notYCbCr && p.components[0].id != 'R'
	}
	return p.components != nil
}

// quantAt returns the step of the coefficient at zigzag position k.
func (c *component) quantAt(k int) int {
	if len(c.quant) == 64 {
		return int(c.quant[k])
	}
	return int(binary.BigEndian.Uint16(c.quant[2*k:]))
}

// Planes is 1 for a grey file and 3 for a coloured one.
func (f *Frame) Planes() int { return len(f.components) }

func (f *Frame) blocksPerMCU() int { return f.lumaH*f.lumaV + len(f.components) - 1 }

func (f *Frame) mcusAcross() int { return codec.CeilDiv(f.width, 8*f.lumaH) }

func (f *Frame) mcusDown() int { return codec.CeilDiv(f.height, 8*f.lumaV) }

// blocksOf returns where a component's blocks lie in an MCU.
func (f *Frame) blocksOf(component int) (first, count int) {
	if component == 0 {
		return 0, f.lumaH * f.lumaV
	}
	return f.lumaH*f.lumaV + component - 1, 1
}

func roundUp(n, step int) int { return codec.CeilDiv(n, step) * step }
