package tensor

import (
	"bytes"
	"errors"
	"io"
	"testing"
)

func deferring(t Tensor, step int) Tensor {
	data := t.Data
	t.Data, t.Deferred = nil, &Deferred{step, func(dst []byte, offset int) {
		if offset%step != 0 || len(dst)%step != 0 {
			panic("the piece is not in whole steps")
		}
		copy(dst, data[offset:])
	}}
	return t
}

func TestDeferredTensorIsEncodedLikeItsData(t *testing.T) {
	for name, encode := range map[string]func(Tensor) (*Encoded, error){
		"safetensors": func(x Tensor) (*Encoded, error) { return EncodeSafetensors([]Tensor{x}, nil) },
		"npz":         func(x Tensor) (*Encoded, error) { return EncodeNPZ([]Tensor{x}) },
		"oip": func(x Tensor) (*Encoded, error) {
			e, _, err := EncodeOIP(t.Context(), nil, "inputs", []Tensor{x}, []bool{true})
			return e, err
		},
	} {
		for _, c := range []struct{ values, step int }{{0, 4}, {3, 4}, {600_000, 1200}, {600_000, 1_200_000}} {
			whole := generate(Int32, c.values, func(i int) int32 { return int32(i) })
			if !bytes.Equal(written(encode(deferring(whole, c.step))), written(encode(whole))) {
				t.Errorf("%s, %+v: the bytes differ", name, c)
			}
			if read := must(io.ReadAll(must(encode(deferring(whole, c.step))).NewReader())); !bytes.Equal(read, written(encode(whole))) {
				t.Errorf("%s, %+v: the bytes that are read differ", name, c)
			}
		}
	}
}

func TestTextRefusesADeferredTensor(t *testing.T) {
	tensors := []Tensor{deferring(generate(Int32, 1000, func(int) int32 { return 1 }), 4)}
	_, jsonErr := EncodeJSON(t.Context(), tensors, nil)
	_, summaryErr := EncodeSummary(t.Context(), tensors, nil, nil)
	if !errors.Is(jsonErr, errDeferred) || !errors.Is(summaryErr, errDeferred) {
		t.Errorf("got %v and %v", jsonErr, summaryErr)
	}
}

func TestFailedWriteEndsADeferredTensor(t *testing.T) {
	pieces := 0
	reader, writer := io.Pipe()
	_ = reader.Close()
	_, err := part{deferred: &Deferred{4, func([]byte, int) { pieces++ }}, size: 8 * pieceBytes}.writeTo(writer)
	if !errors.Is(err, io.ErrClosedPipe) || pieces != 1 {
		t.Errorf("got %v after %d pieces", err, pieces)
	}
}
