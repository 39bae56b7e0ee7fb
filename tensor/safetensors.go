package tensor

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const (
	safetensorsMetadata  = "__metadata__"
	maxSafetensorsHeader = 100_000_000
)

// EncodeSafetensors encodes a safetensors file, with meta (unless it is empty) as a string at __metadata__.meta.
// The header lists the tensors in order. Their data comes widest type first, so each is aligned for a typed array.
func EncodeSafetensors(tensors []Tensor, meta json.RawMessage) (*Encoded, error) {
	if err := validate(tensors); err != nil {
		return nil, err
	}
	parts := make([]part, 1, 1+len(tensors))
	offsets := make(map[string]int, len(tensors))
	end := 0
	for _, t := range slices.SortedStableFunc(slices.Values(tensors), func(a, b Tensor) int { return b.DType.Size() - a.DType.Size() }) {
		offsets[t.Name] = end
		end += t.Bytes()
		parts = append(parts, t.part())
	}

	var entries []string
	if len(meta) > 0 {
		entries = append(entries, `"`+safetensorsMetadata+`":{"meta":`+quote(string(meta))+"}")
	}
	for _, t := range tensors {
		if t.Name == safetensorsMetadata {
			return nil, fmt.Errorf("%w: safetensors reserves %q; choose another", ErrName, t.Name)
		}
		entries = append(entries, fmt.Sprintf(`%s:{"dtype":"%s","shape":[%s],"data_offsets":[%d,%d]}`,
			quote(t.Name), dtypes[t.DType].safetensors, sides(t.Shape), offsets[t.Name], offsets[t.Name]+t.Bytes()))
	}
	header := "{" + strings.Join(entries, ",") + "}"
	padding := strings.Repeat(" ", -len(header)&7)
	size := len(header) + len(padding)
	if size > maxSafetensorsHeader {
		return nil, fmt.Errorf("the safetensors header takes %d bytes, and readers accept %d", size, maxSafetensorsHeader)
	}
	start := binary.LittleEndian.AppendUint64(make([]byte, 0, 8+size), uint64(size))
	parts[0] = partOf(append(append(start, header...), padding...))
	return &Encoded{parts: parts}, nil
}
