// Package oip reads the messages of the Open Inference Protocol (KServe's v2, Triton's HTTP API) with its binary extension,
// requests and responses alike. It knows no model's inputs, and nothing of HTTP but a header's name. Package tensor writes them.
package oip

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/jsonwalk"
)

// LengthHeader gives the size of a message's JSON, which its binary tensors follow.
const LengthHeader = "Inference-Header-Content-Length"

// Message is an inference request or response. It refers to the body that it was read from.
type Message struct {
	ID string
	// BinaryOutput is the parameter binary_data_output, which is not among Parameters.
	BinaryOutput    bool
	Parameters      []Parameter
	Inputs, Outputs []Tensor
	// OtherKeys are the members that none of these fields holds. The protocol allows any.
	OtherKeys []Parameter
	// Raw is set if the body has no JSON, and is itself the data of a model's one input.
	Raw bool
}

// Parameter is a name and its value as JSON.
type Parameter struct {
	Name  string
	Value []byte
}

// Tensor is an input, an output, or a request for an output. At most one of JSON, Strings and Binary is not nil.
type Tensor struct {
	Name, Datatype string
	Shape          []int
	Parameters     TensorParameters
	// JSON is the flat or nested data, unless that is strings.
	JSON []byte
	// Strings are the elements of data that is strings, each still in its quotes.
	Strings [][]byte
	// Binary is the tensor's part of what follows the JSON.
	Binary []byte
}

// TensorParameters are those that the protocol's extensions define.
type TensorParameters struct {
	BinaryDataSize *int  `json:"binary_data_size"`
	BinaryData     *bool `json:"binary_data"`
	// Classification asks for that many best classes in place of the tensor.
	Classification int `json:"classification"`
	// SharedMemoryRegion names where the data is, or is to go.
	SharedMemoryRegion *string `json:"shared_memory_region"`
}

// ErrTooMany means that the tensors have more strings than the caller allows.
var ErrTooMany = errors.New("the tensors have too many strings")

type reader struct {
	jsonwalk.Reader
	Message
	// trailer is what is left of the binary data.
	trailer     []byte
	stringsLeft int
}

// Read parses a body, given the value of its LengthHeader or "". mostStrings bounds the strings of all its tensors together.
// Its errors are plain sentences, which the caller gives a code.
func Read(body []byte, jsonLength string, mostStrings int) (*Message, error) {
	n := len(body)
	if jsonLength != "" {
		var err error
		if n, err = strconv.Atoi(jsonLength); err != nil || n < 0 || n > len(body) {
			return nil, fmt.Errorf("%s is %s, and the body has %d bytes. It must be the size of the JSON, before compression",
				LengthHeader, fault.Quote(jsonLength), len(body))
		}
		if n == 0 {
			return &Message{Raw: true, BinaryOutput: true, Inputs: []Tensor{{Binary: body}}}, nil
		}
	}
	r := &reader{trailer: body[n:], stringsLeft: mostStrings}
	err := jsonwalk.Walk(body[:n], "the body", func(document jsonwalk.Reader) error {
		r.Reader = document
		return r.Object("a JSON object", r.readMember)
	})
	if err == nil && len(r.trailer) > 0 {
		err = fmt.Errorf("%d bytes are left after the tensors. Each binary_data_size must count its length prefixes", len(r.trailer))
	}
	return &r.Message, err
}

func (r *reader) readMember(name string) error {
	if r.Null() {
		return nil
	}
	switch name {
	case "id":
		return r.readSmall(name, &r.ID)
	case "parameters":
		return r.Object("an object of parameters", r.readParameter)
	case "inputs":
		return r.readTensors(&r.Inputs)
	case "outputs":
		return r.readTensors(&r.Outputs)
	}
	value, err := r.Value()
	r.OtherKeys = append(r.OtherKeys, Parameter{name, value})
	return err
}

// readSmall decodes a value that is never long.
func (r *reader) readSmall(key string, into any) error {
	value, err := r.Value()
	if err == nil && (len(value) > 16<<10 || json.Unmarshal(value, into) != nil) {
		return fmt.Errorf("%s: it does not have the form that the Open Inference Protocol gives it", key)
	}
	return err
}

func (r *reader) readParameter(name string) error {
	if name == "binary_data_output" {
		return r.readSmall(name, &r.BinaryOutput)
	}
	value, err := r.Value()
	r.Parameters = append(r.Parameters, Parameter{name, value})
	return err
}

func (r *reader) readTensors(into *[]Tensor) error {
	const mostTensors = 256
	return r.List("a list of tensors", func(i int) error {
		if i == mostTensors {
			return fmt.Errorf("there are over %d tensors", mostTensors)
		}
		*into = append(*into, Tensor{})
		t := &(*into)[i]
		if err := r.Object("a tensor's object", func(key string) error { return r.readTensorMember(t, key) }); err != nil {
			return err
		}
		return r.takeBinary(t)
	})
}

func (r *reader) readTensorMember(t *Tensor, key string) (err error) {
	if r.Null() {
		return nil
	}
	switch key {
	case "name":
		return r.readSmall(key, &t.Name)
	case "datatype":
		return r.readSmall(key, &t.Datatype)
	case "shape":
		return r.readSmall(key, &t.Shape)
	case "parameters":
		return r.readSmall(key, &t.Parameters)
	case "data":
		if _, first := r.Nesting(); first == '"' {
			return r.readStrings(t)
		}
		t.JSON, err = r.Value()
		return err
	}
	return r.Skip()
}

func (r *reader) readStrings(t *Tensor) error {
	return r.List("a list of strings", func(int) error {
		if r.Peek() != '"' {
			return r.readStrings(t)
		}
		if r.stringsLeft--; r.stringsLeft < 0 {
			return ErrTooMany
		}
		value, err := r.Value()
		t.Strings = append(t.Strings, value)
		return err
	})
}

func (r *reader) takeBinary(t *Tensor) error {
	size := t.Parameters.BinaryDataSize
	switch {
	case size == nil:
		return nil
	case t.JSON != nil || t.Strings != nil:
		return fmt.Errorf("%s: it has both data and the parameter binary_data_size", fault.Clip(t.Name))
	case *size < 0 || *size > len(r.trailer):
		return fmt.Errorf("%s: binary_data_size is %d, and %d bytes are left after the JSON. Check it and the %s header",
			fault.Clip(t.Name), *size, len(r.trailer), LengthHeader)
	}
	t.Binary, r.trailer = r.trailer[:*size:*size], r.trailer[*size:]
	return nil
}

// SplitBytes returns the elements of a BYTES tensor's binary data.
func SplitBytes(data []byte, most int) (elements [][]byte, _ error) {
	for len(data) > 0 {
		if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
			return nil, errors.New("an element is longer than the tensor. Put each one's length before it, as a little-endian uint32")
		}
		if len(elements) == most {
			return nil, ErrTooMany
		}
		end := 4 + int(binary.LittleEndian.Uint32(data))
		elements, data = append(elements, data[4:end:end]), data[end:]
	}
	return elements, nil
}
