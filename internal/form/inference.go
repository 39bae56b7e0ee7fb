package form

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/oip"
	"github.com/refprep/refprep/preprocess"
)

var inferenceFields = []field{imageField, expressionField, maskField}

// ReadInference reads the body of an Open Inference Protocol request, given its oip.LengthHeader, into a form of
// the zero Schema. It returns the message for what that says of the reply.
func (f *Form) ReadInference(body []byte, jsonLength string) (*oip.Message, error) {
	if jsonLength != "0" {
		if err := checkNotUTF16(body); err != nil {
			return nil, err
		}
	}
	// No input may reach this count. add applies the limit of each.
	most := max(f.limits.Samples, f.limits.Masks, f.limits.Expressions)
	message, err := oip.Read(body, jsonLength, len(inferenceFields)*most)
	if err == nil {
		err = f.addMessage(message, most)
	}
	if errors.Is(err, oip.ErrTooMany) {
		err = fault.New(fault.TooLarge, "an input has over %d elements, more than --max-samples, --max-masks or --max-expressions allows. Send fewer", most)
	}
	return message, explain(err, fault.BadRequest, "")
}

func (f *Form) addMessage(message *oip.Message, most int) error {
	f.fields = inferenceFields
	if message.Raw {
		return f.add(imageField, 0, value{File: preprocess.File{Data: message.Inputs[0].Binary}})
	}
	for _, parameter := range message.Parameters {
		if isForScheduler(parameter.Name) {
			continue
		}
		if err := f.setJSON(parameter.Name, parameter.Value); err != nil {
			return err
		}
	}
	for _, t := range slices.Concat(message.Inputs, message.Outputs) {
		if err := checkExtensions(t.Parameters); err != nil {
			return fault.In(fault.Clip(t.Name), err)
		}
	}
	inputs := map[field][]value{}
	for _, t := range message.Inputs {
		to, known := f.field(t.Name)
		if !known {
			return fault.New(fault.UnknownField, "there is no input %s. The inputs are image, expression and mask", fault.Quote(t.Name))
		}
		if _, twice := inputs[to]; twice {
			return fault.At(t.Name, fault.BadRequest, "the input is given twice. Send one tensor with all its elements")
		}
		var err error
		if inputs[to], err = elementsOf(t, most); err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
	}
	return f.pair(inputs)
}

// checkExtensions refuses what a client would otherwise take for done, and so misread the reply.
func checkExtensions(parameters oip.TensorParameters) error {
	switch {
	case parameters.Classification != 0:
		return fault.New(fault.BadRequest, "the classification extension is not supported, since these tensors are not scores. Leave classification (class_count) out")
	case parameters.SharedMemoryRegion != nil:
		return fault.New(fault.BadRequest, "shared memory is not supported. Leave shared_memory_region out, and let the body carry the data")
	}
	return nil
}

// isForScheduler is true of the parameters that clients add for schedulers that refprep does not have.
func isForScheduler(name string) bool {
	return slices.Contains([]string{"priority", "timeout", "headers", "content_type"}, name) ||
		strings.HasPrefix(name, "sequence_") || strings.HasPrefix(name, "triton_")
}

func elementsOf(t oip.Tensor, most int) (values []value, err error) {
	elements, encoded := t.Strings, jsonValue
	switch {
	case t.Datatype != "BYTES":
		return nil, fmt.Errorf("its datatype is %s. Send BYTES: the file as it is stored, or the text", fault.Quote(t.Datatype))
	case t.Parameters.BinaryDataSize != nil:
		encoded = plain
		if elements, err = oip.SplitBytes(t.Binary, most); err != nil {
			return nil, err
		}
	case t.JSON == nil && t.Strings == nil:
		return nil, errors.New("an input needs either data or the parameter binary_data_size")
	case slices.ContainsFunc(t.JSON, func(c byte) bool { return !strings.ContainsRune("[], \t\r\n", rune(c)) }):
		return nil, errors.New("its data is not strings. Every input is BYTES: an expression's text, or a file as base64")
	}
	if count := len(elements); !slices.Equal(t.Shape, []int{count}) && !slices.Equal(t.Shape, []int{count, 1}) {
		return nil, fmt.Errorf("its shape is %s, and it has %d elements. Send [%d] or [%d,1]: a shape counts files or texts, not bytes",
			fault.Shape(t.Shape), count, count, count)
	}
	for _, element := range elements {
		values = append(values, value{preprocess.File{Data: element}, encoded})
	}
	return values, nil
}

// pair gives every expression and mask to the one image, or one to each of several.
func (f *Form) pair(inputs map[field][]value) error {
	images := len(inputs[imageField])
	if images == 0 {
		return fault.At(imageField.name, fault.MissingField, "the input is missing. Send a BYTES tensor of that name, with the file as its element")
	}
	f.Numbered = images > 1
	for _, to := range inferenceFields {
		if count := len(inputs[to]); images > 1 && count > 0 && count != images {
			return fault.At(to.name, fault.BadRequest, "there are %d for %d images. With several images, send one for each", count, images)
		}
		for i, element := range inputs[to] {
			if err := f.add(to, min(i, images-1), element); err != nil {
				return err
			}
		}
	}
	return nil
}
