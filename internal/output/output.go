// Package output reads a model's outputs, from .npy files or an inference response, into the tensors that package postprocess takes.
// It knows no recipe, and nothing of where the bytes came from.
package output

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/oip"
	"github.com/refprep/refprep/tensor"
)

// Output is a model's output as it came. It refers to the bytes that it was found in, and has not read its values yet.
type Output struct {
	Name   string
	header tensor.NPYHeader
	data   []byte
	isJSON bool
	// problem is reported only if the output is wanted.
	problem error
}

// bfloat16 is Triton's type, for which NumPy has no name.
const bfloat16 = "bfloat16"

var npyTypes = map[string]string{
	"BOOL": "|b1", "UINT8": "|u1", "UINT16": "<u2", "UINT32": "<u4", "UINT64": "<u8", "INT8": "|i1", "INT16": "<i2", "INT32": "<i4", "INT64": "<i8",
	"FP16": "<f2", "FP32": "<f4", "FP64": "<f8", "BF16": bfloat16,
}

// usableTypes need no conversion.
var usableTypes = map[string]tensor.DType{"<f4": tensor.Float32, "<f2": tensor.Float16, "|b1": tensor.Uint8, "|u1": tensor.Uint8}

// FromNPY returns the output in a .npy file.
func FromNPY(name string, file []byte) (Output, error) {
	header, data, err := tensor.ParseNPY(file)
	if err != nil {
		return Output{}, fault.At(name, fault.BadOutput, "%v", err)
	}
	return Output{Name: name, header: header, data: data}, nil
}

// FromResponse returns the outputs of an inference response, given its oip.LengthHeader, and the response's keys that
// the protocol does not define. It may change the body.
func FromResponse(body []byte, jsonLength string) (outputs []Output, otherKeys []oip.Parameter, _ error) {
	text := body
	if n, err := strconv.Atoi(jsonLength); err == nil && n >= 0 && n <= len(body) {
		text = body[:n]
	}
	respellNonFinite(text)
	const mostStrings = 1 << 16 // A model may have outputs of text beside those of numbers.
	message, err := oip.Read(body, jsonLength, mostStrings)
	if err != nil {
		if jsonLength == "" && bytes.Contains(body[:min(len(body), 4096)], []byte(`"binary_data_size"`)) {
			return nil, nil, fault.New(fault.BadRequest, "the response has binary tensors, so it needs its header %s", oip.LengthHeader)
		}
		return nil, nil, fault.New(fault.BadRequest, "this is not an inference response: %v", err)
	}
	for _, key := range message.OtherKeys {
		if key.Name == "error" && message.Outputs == nil {
			return nil, nil, fault.New(fault.BadOutput, "the response is an error: %.300s", strings.ToValidUTF8(string(key.Value[:min(len(key.Value), 1200)]), "?"))
		}
	}
	for _, t := range message.Outputs {
		o := Output{Name: t.Name, header: tensor.NPYHeader{Descr: npyTypes[t.Datatype], Shape: t.Shape}, data: t.Binary}
		switch {
		case o.header.Descr == "" || t.Strings != nil:
			o.problem = fmt.Errorf("its datatype is %s, and its data must be numbers", fault.Quote(t.Datatype))
		case t.JSON != nil:
			o.data, o.isJSON = t.JSON, true
		case t.Parameters.BinaryDataSize == nil:
			o.problem = errors.New("it has neither data nor the parameter binary_data_size")
		}
		outputs = append(outputs, o)
	}
	return outputs, message.OtherKeys, nil
}

// Names returns the outputs' names.
func Names(outputs []Output) (names []string) {
	for _, o := range outputs {
		names = append(names, o.Name)
	}
	return names
}

// Tensors reads the outputs that have one of the wanted names. Floats become float32 or stay float16.
// Whole numbers become uint8, with 2 for all but 0 and 1. reserve is asked before memory is taken.
func Tensors(ctx context.Context, outputs []Output, wanted []string, reserve func(bytes int64) error) (tensors []tensor.Tensor, _ error) {
	for _, o := range outputs {
		if !slices.Contains(wanted, o.Name) {
			continue
		}
		t, err := o.read(ctx, reserve)
		if fault.CodeOf(err) == fault.Internal && ctx.Err() == nil {
			err = fault.At(fault.Clip(o.Name), fault.BadOutput, "%v", err)
		}
		if err != nil {
			return nil, err
		}
		tensors = append(tensors, t)
	}
	return tensors, nil
}

func (o Output) read(ctx context.Context, reserve func(int64) error) (t tensor.Tensor, err error) {
	t = tensor.Tensor{Name: o.Name, DType: usableTypes[o.header.Descr], Shape: o.header.Shape, Data: o.data}
	if o.problem != nil || t.DType != "" && !o.isJSON && !o.header.Fortran {
		return t, o.problem
	}
	count := 1.0 // The product of a hostile shape overflows any integer.
	for _, side := range t.Shape {
		count *= float64(side)
	}
	if !(count >= 0 && count <= float64(len(o.data))) {
		return t, fmt.Errorf("its shape has %g values, and its data only %d bytes", count, len(o.data))
	}
	if err := reserve(int64(count) * o.bytesToConvert()); err != nil {
		return t, err
	}
	var values []float32
	switch {
	case o.isJSON:
		values, err = parseNumbers(ctx, o.data, int(count))
	case o.header.Descr == bfloat16:
		values = widenBFloat16(o.data[:min(len(o.data), 2*int(count)+2)]) // One too many is enough to be refused.
	default:
		values, err = o.header.Float32s(o.data)
	}
	if t.DType, t.Data = tensor.Float32, tensor.Bytes(values); !strings.Contains(o.header.Descr, "f") {
		t.DType, t.Data = tensor.Uint8, narrow(values)
	}
	return t, err
}

// bytesToConvert is for each value: a float32, another to transpose it, and a byte to narrow it.
func (o Output) bytesToConvert() int64 {
	if o.header.Fortran {
		return 9
	}
	return 5
}

func widenBFloat16(data []byte) []float32 {
	values := make([]float32, len(data)/2)
	wide := tensor.Bytes(values)
	for i := range values {
		binary.LittleEndian.PutUint16(wide[4*i+2:], binary.LittleEndian.Uint16(data[2*i:]))
	}
	return values
}

func narrow(values []float32) []uint8 {
	narrowed := make([]uint8, len(values))
	for i, value := range values {
		if narrowed[i] = 2; value == 0 || value == 1 {
			narrowed[i] = uint8(value)
		}
	}
	return narrowed
}
