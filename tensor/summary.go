package tensor

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync"
)

const (
	// maxListed is the most elements that a summary lists in full.
	maxListed = 512
	// summaryBlockBytes is little enough to stay in the CPU's cache between hashing and measuring.
	summaryBlockBytes = 32 << 10
)

// EncodeSummary encodes the document of EncodeJSON for people to read: indented, with options and with each tensor's
// "sha256". A tensor of over 512 elements has "min", "max" and "mean" in place of "data".
func EncodeSummary(ctx context.Context, tensors []Tensor, meta, options json.RawMessage) (*Encoded, error) {
	if err := validate(tensors); err != nil {
		return nil, err
	}
	x := newText(nil, len(meta)+len(options))
	defer x.discard()
	if err := x.document(tensors, meta, options, func(t Tensor) error { return x.summary(ctx, t) }); err != nil {
		return nil, err
	}
	compact := x.finish()
	defer compact.Release()
	var indented bytes.Buffer
	if err := json.Indent(&indented, bytes.Join(compact.pooled, nil), "", "  "); err != nil {
		return nil, fmt.Errorf("meta or options is not JSON: %w", err)
	}
	return Raw(append(joinFlatLists(indented.Bytes()), '\n')), nil
}

// joinFlatLists puts on one line each list of json.Indent's output that has one line for each item.
func joinFlatLists(indented []byte) []byte {
	out := make([]byte, 0, len(indented)+1)
	var joined []byte
	itemsStart := 0 // In out, while the innermost list is flat so far.
	for line := range bytes.Lines(indented) {
		switch item := bytes.TrimSpace(line); {
		case bytes.HasSuffix(item, []byte("[")):
			itemsStart, joined = len(out)+len(line), joined[:0]
		case bytes.HasSuffix(item, []byte("{")):
			itemsStart = 0
		case itemsStart > 0 && item[0] == ']':
			// The slice bounds drop the line break after "[" and the space before the first item.
			out, line, itemsStart = append(out[:itemsStart-1], joined[1:]...), bytes.TrimLeft(line, " "), 0
		case itemsStart > 0:
			joined = append(append(joined, ' '), item...)
		}
		out = append(out, line...)
	}
	return out
}

func (x *text) summary(ctx context.Context, t Tensor) error {
	if t.Len() <= maxListed || t.Deferred != nil { // The second is refused there.
		x.printf(`"sha256":"%x","data":`, sha256.Sum256(t.Data))
		return x.data(ctx, t)
	}
	switch t.DType {
	case Uint8:
		return writeStatistics(ctx, x, t, View[uint8])
	case Int32:
		return writeStatistics(ctx, x, t, View[int32])
	case Int64:
		return writeStatistics(ctx, x, t, View[int64])
	case Float16:
		values, widened := halfValues(), make([]float32, summaryBlockBytes/2)
		return writeStatistics(ctx, x, t, func(block []byte) []float32 {
			for i, bits := range View[uint16](block) {
				widened[i] = values[bits]
			}
			return widened[:len(block)/2]
		})
	default:
		return writeStatistics(ctx, x, t, View[float32])
	}
}

var halfValues = sync.OnceValue(func() *[1 << 16]float32 {
	values := new([1 << 16]float32)
	for bits := range values {
		values[bits] = halfValue(uint16(bits))
	}
	return values
})

func writeStatistics[T Element](ctx context.Context, x *text, t Tensor, view func([]byte) []T) error {
	hash := sha256.New()
	first := view(t.Data[:t.DType.Size()])[0]
	low, high, total := first, first, 0.0
	for block := range slices.Chunk(t.Data, summaryBlockBytes) {
		if err := ctx.Err(); err != nil {
			return err
		}
		hash.Write(block)
		var sum float64
		low, high, sum = measure(view(block), low, high)
		total += sum
	}
	if !isFinite(total) {
		return fmt.Errorf("tensor %q: %w", t.Name, ErrNotFinite)
	}
	x.printf(`"sha256":"%x","min":%s,"max":%s,"mean":%v`, hash.Sum(nil), numberText(low), numberText(high), total/float64(t.Len()))
	return nil
}

// measure widens the range from low to high to cover values, and sums them.
func measure[T Element](values []T, low, high T) (T, T, float64) {
	sum := 0.0
	for _, v := range values {
		// This branch is rarely taken, and far cheaper than min and max on floats.
		if v < low || v > high {
			low, high = min(low, v), max(high, v)
		}
		sum += float64(v)
	}
	return low, high, sum
}

func numberText[T Element](v T) []byte {
	if float, ok := any(v).(float32); ok {
		return appendFloat(nil, float)
	}
	return strconv.AppendInt(nil, int64(v), 10)
}
