package tensor

import (
	"context"
	"encoding/json"
)

// EncodeJSON encodes {"tensors": {NAME: {"dtype", "shape", "data"}}, "meta": meta}, with the tensors in order.
// Data is flat and reads back to the same bits. meta must be valid JSON, or empty to leave it out.
func EncodeJSON(ctx context.Context, tensors []Tensor, meta json.RawMessage) (*Encoded, error) {
	if err := validate(tensors); err != nil {
		return nil, err
	}
	x := newText(tensors, len(meta))
	defer x.discard()
	err := x.document(tensors, meta, nil, func(t Tensor) error {
		x.printf(`"data":`)
		return x.data(ctx, t)
	})
	if err != nil {
		return nil, err
	}
	return x.finish(), nil
}

// document writes what the full form and the summary share. contents ends each tensor's object.
func (x *text) document(tensors []Tensor, meta, options json.RawMessage, contents func(Tensor) error) error {
	x.printf(`{"tensors":{`)
	for i, t := range tensors {
		x.comma(i)
		x.printf(`%s:{"dtype":"%s","shape":[%s],`, quote(t.Name), t.DType, sides(t.Shape))
		if err := contents(t); err != nil {
			return err
		}
		x.printf("}")
	}
	x.printf("}")
	x.optionalMember("meta", meta)
	x.optionalMember("options", options)
	x.printf("}")
	return nil
}

func (x *text) optionalMember(key string, value json.RawMessage) {
	if len(value) > 0 {
		x.printf(",%s:", quote(key))
		x.write(value)
	}
}
