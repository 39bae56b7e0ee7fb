// Package coco reads and writes COCO's masks, polygons and run-length encodings, with pycocotools' pixels.
// It knows nothing of images, options or models.
package coco

import (
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"image"
	"iter"
)

// RLE is a mask as the lengths of its runs. They go down each column in turn,
// and alternate between background and foreground. Only the first, of background, may be empty.
type RLE struct {
	Width, Height int
	Counts        []uint32
}

// A segment is the foreground of column x from row top to just above row bottom.
type segment struct{ x, top, bottom int }

// segments yields the foreground runs, cut where they pass into the next column.
func (m RLE) segments() iter.Seq[segment] {
	return func(yield func(segment) bool) {
		x, y := 0, 0
		for i, count := range m.Counts {
			top := y
			for y += int(count); y >= m.Height; x, y, top = x+1, y-m.Height, 0 {
				if i%2 == 1 && !yield(segment{x, top, m.Height}) {
					return
				}
			}
			if i%2 == 1 && y > top && !yield(segment{x, top, y}) {
				return
			}
		}
	}
}

// Area returns the number of foreground pixels.
func (m RLE) Area() (area int) {
	for i := 1; i < len(m.Counts); i += 2 {
		area += int(m.Counts[i])
	}
	return area
}

// Bounds returns the smallest rectangle that holds the foreground.
func (m RLE) Bounds() image.Rectangle {
	if len(m.Counts) < 2 {
		return image.Rectangle{}
	}
	left, top, right, bottom := m.Width, m.Height, 0, 0
	for s := range m.segments() {
		left, top, right, bottom = min(left, s.x), min(top, s.top), s.x+1, max(bottom, s.bottom)
	}
	return image.Rect(left, top, right, bottom)
}

// Draw fills pixels, which are Height rows of Width, with 1 for foreground and 0 for background.
func (m RLE) Draw(pixels []uint8) {
	pixels = pixels[:m.Width*m.Height]
	clear(pixels)
	// Marking where each column changes, and carrying the marks down row by row, avoids writing across rows.
	for s := range m.segments() {
		pixels[s.top*m.Width+s.x] = 1
		if s.bottom < m.Height {
			pixels[s.bottom*m.Width+s.x] = 1
		}
	}
	for at := m.Width; at < len(pixels); at += m.Width {
		row := pixels[at : at+m.Width]
		subtle.XORBytes(row, row, pixels[at-m.Width:at])
	}
}

// In the compressed form a count is a signed number in groups of five bits, lowest first, one character for each.
// From the fourth on, it is the difference from the count two before, which is alike in the next column.
const (
	firstCharacter = '0'
	groupBits      = 5
	groupMask      = 1<<groupBits - 1
	signBit        = 1 << (groupBits - 1)
	continuesBit   = 1 << groupBits
	firstRelative  = 3
)

// Compressed returns the counts as the text that pycocotools writes.
func (m RLE) Compressed() string {
	text := make([]byte, 0, 2*len(m.Counts))
	for i, count := range m.Counts {
		value := int64(count)
		if i >= firstRelative {
			value -= int64(m.Counts[i-2])
		}
		for ; value < -signBit || value >= signBit; value >>= groupBits {
			text = append(text, firstCharacter+byte(value&groupMask|continuesBit))
		}
		text = append(text, firstCharacter+byte(value&groupMask))
	}
	return string(text)
}

// MarshalJSON writes the mask as COCO does, with its height first and its counts compressed.
func (m RLE) MarshalJSON() ([]byte, error) {
	counts, err := json.Marshal(m.Compressed())
	return fmt.Appendf(nil, `{"size":[%d,%d],"counts":%s}`, m.Height, m.Width, counts), err
}

// A builder makes an RLE from stretches of foreground, given as positions counted down each column in turn.
type builder struct {
	RLE
	end int // Of the last stretch.
}

// add takes stretches in the order of their starts. They may touch or overlap.
func (b *builder) add(start, end int) {
	switch {
	case end <= max(start, b.end):
		return
	case start <= b.end && len(b.Counts) > 0:
		b.Counts[len(b.Counts)-1] += uint32(end - b.end)
	default:
		b.Counts = append(b.Counts, uint32(start-b.end), uint32(end-start))
	}
	b.end = end
}

func (b *builder) finish() RLE {
	if rest := b.Width*b.Height - b.end; rest > 0 {
		b.Counts = append(b.Counts, uint32(rest))
	}
	return b.RLE
}
