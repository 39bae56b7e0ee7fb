package coco

import (
	"iter"
	"math/bits"
)

// Bitmap is a mask with one bit for each pixel, so that it can be made row by row and then encoded by columns.
type Bitmap struct {
	Width, Height int
	// Words holds Height rows of RowWords(Width), with the leftmost pixel in the lowest bit. Bits past Width are ignored.
	Words []uint64
}

// RowWords returns the number of words in a row of a Bitmap.
func RowWords(width int) int { return (width + 63) / 64 }

// Row returns the words of one row.
func (b Bitmap) Row(y int) []uint64 {
	n := RowWords(b.Width)
	return b.Words[y*n : (y+1)*n]
}

// changes yields, row by row, each pixel that differs from the one before it in the order of the runs.
func (b Bitmap) changes() iter.Seq2[int, int] {
	return func(yield func(x, y int) bool) {
		// The top of a column follows the bottom of the column to its left.
		before := make([]uint64, RowWords(b.Width))
		var carry uint64
		for i, word := range b.Row(b.Height - 1) {
			before[i], carry = word<<1|carry, word>>63
		}
		for y := range b.Height {
			row := b.Row(y)
			for i, word := range row {
				for differing := word ^ before[i]; differing != 0; differing &= differing - 1 {
					if x := 64*i + bits.TrailingZeros64(differing); x < b.Width && !yield(x, y) {
						return
					}
				}
			}
			before = row
		}
	}
}

// Encode returns the bitmap's runs. Before it allocates them it gives their number to allow, which may refuse.
func (b Bitmap) Encode(allow func(runs int) error) (RLE, error) {
	// A counting sort by column puts the changes in order.
	next, runs := make([]uint32, b.Width+1), 1
	for x := range b.changes() {
		next[x+1]++
		runs++
	}
	if err := allow(runs); err != nil {
		return RLE{}, err
	}
	for x := range b.Width {
		next[x+1] += next[x]
	}
	counts := make([]uint32, runs)
	for x, y := range b.changes() {
		counts[next[x]] = uint32(x*b.Height + y)
		next[x]++
	}
	counts[runs-1] = uint32(b.Width * b.Height)
	for i := runs - 1; i > 0; i-- {
		counts[i] -= counts[i-1]
	}
	return RLE{b.Width, b.Height, counts}, nil
}
