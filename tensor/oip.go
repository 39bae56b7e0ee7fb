package tensor

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// EncodeOIP encodes a message of the Open Inference Protocol: the members of envelope, and the tensors listed under
// key, which is "inputs" or "outputs". Tensor i follows the JSON as raw bytes if binary[i] is true.
// headerLength is the size of the JSON, for the Inference-Header-Content-Length header.
func EncodeOIP(ctx context.Context, envelope map[string]any, key string, tensors []Tensor, binary []bool) (e *Encoded, headerLength int64, err error) {
	if err := validate(tensors); err != nil {
		return nil, 0, err
	}
	if len(binary) != len(tensors) {
		return nil, 0, fmt.Errorf("%d binary flags for %d tensors", len(binary), len(tensors))
	}
	if _, taken := envelope[key]; taken {
		return nil, 0, fmt.Errorf("the envelope already has %q", key)
	}
	var listed []Tensor
	var raw []part
	for i, t := range tensors {
		if binary[i] {
			raw = append(raw, t.part())
		} else {
			listed = append(listed, t)
		}
	}

	x := newText(listed, 0)
	defer x.discard()
	x.printf("{")
	for _, name := range slices.Sorted(maps.Keys(envelope)) {
		value, err := json.Marshal(envelope[name])
		if err != nil {
			return nil, 0, fmt.Errorf("envelope member %q: %w", name, err)
		}
		x.printf("%s:%s,", quote(name), value)
	}
	x.printf("%s:[", quote(key))
	for i, t := range tensors {
		x.comma(i)
		if err := x.oipTensor(ctx, t, binary[i]); err != nil {
			return nil, 0, err
		}
	}
	x.printf("]}")

	e = x.finish()
	headerLength = e.Size()
	e.parts = slices.Concat(e.parts, raw)
	return e, headerLength, nil
}

func (x *text) oipTensor(ctx context.Context, t Tensor, binary bool) error {
	x.printf(`{"name":%s,"shape":[%s],"datatype":"%s",`, quote(t.Name), sides(t.Shape), t.DType.OIP())
	if binary {
		x.printf(`"parameters":{"binary_data_size":%d}}`, t.Bytes())
		return nil
	}
	x.printf(`"data":`)
	err := x.data(ctx, t)
	x.printf("}")
	return err
}
