package handlers

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/preprocess"
)

// inferenceReader reads a /v2 inference request into a form.
type inferenceReader struct {
	*form
	inference
	inputs map[field]*inputTensor
	// trailer is what is left of the binary data after the JSON.
	trailer []byte
}

type inputTensor struct {
	name, datatype string
	shape          []int
	binarySize     *int
	hasData        bool
	// elements are JSON strings if hasData, else the values themselves.
	elements [][]byte
}

func (in *inferenceReader) read(r *http.Request, body []byte) error {
	if err := in.readQuery(r.URL.RawQuery); err != nil {
		return err
	}
	in.fields, in.inputs = modelInputs, map[field]*inputTensor{}
	jsonLength := len(body)
	if text := r.Header.Get(headerJSONLength); text != "" {
		n, err := strconv.Atoi(text)
		if err != nil || n < 0 || n > len(body) {
			return fault.New(fault.BadRequest, "%s is %s, and the body has %d bytes. Send the size of the JSON, before compression",
				headerJSONLength, fault.Quote(text), len(body))
		}
		if n == 0 { // The body is the one input itself.
			in.binary = true
			return in.add(imageField, 0, preprocess.File{Data: body})
		}
		jsonLength = n
	}
	in.trailer = body[jsonLength:]
	if err := readJSONObject(body[:jsonLength:jsonLength], in.readMember); err != nil {
		return err
	}
	if len(in.trailer) > 0 {
		return fault.New(fault.BadRequest, "%d bytes are left after the inputs. Each binary_data_size must count its length prefixes", len(in.trailer))
	}
	return in.pair()
}

func (in *inferenceReader) readMember(r jsonReader, name string) error {
	switch name {
	case "id":
		return readSmall(r, name, &in.id)
	case "parameters":
		return r.object(name, in.readParameter)
	case "inputs":
		return r.list(name, func(int) error { return in.readInput(r) })
	case "outputs":
		var outputs []struct {
			Name       string
			Parameters struct {
				BinaryData *bool `json:"binary_data"`
			}
		}
		err := readSmall(r, name, &outputs)
		for _, output := range outputs {
			in.outputs = append(in.outputs, requestedOutput{output.Name, output.Parameters.BinaryData})
		}
		return err
	}
	_, err := r.value() // The protocol lets a server ignore other keys.
	return err
}

// readSmall decodes a value that is never long.
func readSmall(r jsonReader, what string, into any) error {
	value, err := r.value()
	if err == nil && (len(value) > 16<<10 || json.Unmarshal(value, into) != nil) {
		return fault.At(what, fault.BadRequest, "it does not have the form that the Open Inference Protocol gives it")
	}
	return err
}

func (in *inferenceReader) readParameter(r jsonReader, name string) error {
	if name == "binary_data_output" {
		return readSmall(r, name, &in.binary)
	}
	// Clients add these for schedulers that we do not have.
	if slices.Contains([]string{"priority", "timeout", "headers", "content_type"}, name) ||
		strings.HasPrefix(name, "sequence_") || strings.HasPrefix(name, "triton_") {
		_, err := r.value()
		return err
	}
	return in.readOption(r, name)
}

func (in *inferenceReader) readInput(r jsonReader) error {
	t := &inputTensor{}
	err := r.object("each of inputs", func(r jsonReader, key string) error {
		switch key {
		case "name":
			return readSmall(r, key, &t.name)
		case "datatype":
			return readSmall(r, key, &t.datatype)
		case "shape":
			return readSmall(r, key, &t.shape)
		case "parameters":
			return readSmall(r, key, &struct {
				Size **int `json:"binary_data_size"`
			}{&t.binarySize})
		case "data":
			t.hasData = r.peek() != 'n'
			return in.readData(r, t)
		}
		_, err := r.value()
		return err
	})
	if err != nil {
		return err
	}
	to, known := in.field(t.name)
	if !known {
		return fault.New(fault.UnknownField, "there is no input %s. The inputs are image, expression and mask", fault.Quote(t.name))
	}
	if in.inputs[to] != nil {
		return fault.At(t.name, fault.BadRequest, "the input is given twice. Send one tensor with all its elements")
	}
	in.inputs[to] = t
	return fault.In(t.name, in.checkInput(t))
}

// readData collects the elements of flat or nested data.
func (in *inferenceReader) readData(r jsonReader, t *inputTensor) error {
	return r.list("data", func(int) error {
		if r.peek() == '[' {
			return in.readData(r, t)
		}
		value, err := r.value()
		if err != nil {
			return err
		}
		if value.Kind() != '"' {
			return fault.New(fault.BadRequest, "an input's data is not strings. Every input is BYTES: an expression's text, or a file as base64")
		}
		return in.collect(t, value)
	})
}

// collect stops at a count that no input may reach; the form applies the limit of each.
func (in *inferenceReader) collect(t *inputTensor, element []byte) error {
	t.elements = append(t.elements, element)
	if most := max(in.limits.Samples, in.limits.Masks, in.limits.Expressions); len(t.elements) > most {
		return fault.New(fault.TooLarge, "an input has over %d elements, more than --max-samples, --max-masks or --max-expressions allows. Send fewer", most)
	}
	return nil
}

func (in *inferenceReader) checkInput(t *inputTensor) error {
	if t.datatype != "BYTES" {
		return fault.New(fault.BadRequest, "its datatype is %s. Send BYTES: the file as it is stored, or the text", fault.Quote(t.datatype))
	}
	if t.hasData == (t.binarySize != nil) {
		return fault.New(fault.BadRequest, "an input needs either data or the parameter binary_data_size")
	}
	if !t.hasData {
		if err := in.readBinary(t); err != nil {
			return err
		}
	}
	count := len(t.elements)
	if !slices.Equal(t.shape, []int{count}) && !slices.Equal(t.shape, []int{count, 1}) {
		return fault.New(fault.BadRequest, "its shape is %s, and it has %d elements. Send [%d] or [%d,1]: a shape counts files or texts, not bytes",
			fault.Clip(strings.ReplaceAll(fmt.Sprint(t.shape), " ", ",")), count, count, count)
	}
	return nil
}

func (in *inferenceReader) readBinary(t *inputTensor) error {
	size := *t.binarySize
	if size < 0 || size > len(in.trailer) {
		return fault.New(fault.BadRequest, "binary_data_size is %d, and %d bytes are left after the JSON. Check it and the %s header",
			size, len(in.trailer), headerJSONLength)
	}
	data := in.trailer[:size]
	in.trailer = in.trailer[size:]
	for len(data) > 0 {
		if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
			return fault.New(fault.BadRequest, "an element is longer than the tensor. Put each one's length before it, as a little-endian uint32")
		}
		end := 4 + int(binary.LittleEndian.Uint32(data))
		if err := in.collect(t, data[4:end:end]); err != nil {
			return err
		}
		data = data[end:]
	}
	return nil
}

// pair gives every expression and mask to the one image, or one to each of several.
func (in *inferenceReader) pair() error {
	if in.inputs[imageField] == nil || len(in.inputs[imageField].elements) == 0 {
		return fault.At(imageField.name, fault.MissingField, "the input is missing. Send a BYTES tensor of that name, with the file as its element")
	}
	images := len(in.inputs[imageField].elements)
	in.numbered = images > 1
	for _, to := range modelInputs {
		t := in.inputs[to]
		if t == nil || len(t.elements) == 0 {
			continue
		}
		if images > 1 && len(t.elements) != images {
			return fault.At(to.name, fault.BadRequest, "there are %d for %d images. With several images, send one for each", len(t.elements), images)
		}
		for i, element := range t.elements {
			if err := in.addElement(to, min(i, images-1), element, t.hasData); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *inferenceReader) addElement(to field, sample int, element []byte, isJSON bool) error {
	if isJSON {
		return in.addJSON(to, sample, jsontext.Value(element))
	}
	return in.add(to, sample, preprocess.File{Data: element})
}
