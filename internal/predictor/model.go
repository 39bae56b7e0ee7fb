package predictor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/oip"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/tensor"
)

// Model is what a model declares. KServe's Python server declares no inputs and no outputs unless its author lists them.
// Then the options decide alone.
type Model struct {
	declared oip.ModelMetadata
	binary   bool
}

// SameAs reports whether a request that suits one of the models suits the other.
func (m *Model) SameAs(other *Model) bool { return fmt.Sprint(m) == fmt.Sprint(other) }

// OutputNames returns the names of the declared outputs.
func (m *Model) OutputNames() (names []string) {
	for _, output := range m.declared.Outputs {
		names = append(names, output.Name)
	}
	return names
}

// TakesOneRow reports whether the model was exported with a batch of 1.
func (m *Model) TakesOneRow() bool {
	return len(m.declared.Inputs) > 0 && !slices.ContainsFunc(m.declared.Inputs, func(input oip.TensorMetadata) bool {
		return len(input.Shape) == 0 || input.Shape[0] != 1
	})
}

// Options returns the options with which the pipeline makes the declared inputs and no others, in rows as the model pairs them.
func (m *Model) Options(asked *option.Set, hasExpression bool) (*option.Set, error) {
	o := *asked
	if o.Format = option.OIPJSON; m.binary {
		o.Format = option.OIP
	}
	if o.RepeatImages == "auto" {
		o.RepeatImages = fmt.Sprint(!o.Recipe.PairsTogether())
	}
	if len(m.declared.Inputs) == 0 {
		return &o, nil
	}
	o.Outputs = nil
	for _, input := range m.declared.Inputs {
		source := asked.SourceOf(input.Name)
		if !slices.ContainsFunc(option.TensorKinds, func(kind option.TensorKind) bool { return kind.Name == source }) {
			return nil, m.unknownInput(input.Name, asked)
		}
		if option.KindOf(source).Needs == option.AnExpression && !hasExpression {
			return nil, fault.At("expression", fault.MissingField, "the model takes %s. Send an expression", source)
		}
		// Between floats the pipeline converts at no cost. To or from uint8 the option would change the values, not only their type.
		if dtype := dtypeOf(input); source == option.PixelValues && isFloat(o.DType) && isFloat(dtype) {
			o.DType = dtype
		}
		o.Outputs = append(o.Outputs, option.Output{Source: source, Name: input.Name})
	}
	return &o, nil
}

func (m *Model) unknownInput(name string, o *option.Set) error {
	var declared, offered []string
	for _, input := range m.declared.Inputs[:min(len(m.declared.Inputs), 12)] {
		declared = append(declared, fmt.Sprintf("%s %s", fault.Quote(input.Name), fault.Shape(input.Shape)))
	}
	for _, t := range option.Describe(o) {
		offered = append(offered, t.Name)
	}
	return failed("the model takes the input %s, and no tensor has that name. Its inputs are %s, and the profile gives %s. "+
		"Rename tensors with the option outputs, as in outputs=TENSOR:%s", fault.Quote(name), strings.Join(declared, ", "), strings.Join(offered, ", "), fault.Clip(name))
}

// Check refuses planned tensors that the model cannot take. It returns them in the model's types, and the memory to convert them.
func (m *Model) Check(planned []tensor.Tensor) (converted []tensor.Tensor, memory int64, _ error) {
	converted = slices.Clone(planned)
	for i, input := range m.declared.Inputs {
		t, dtype := &converted[i], dtypeOf(input)
		switch {
		case !slices.EqualFunc(t.Shape, input.Shape, func(have, want int) bool { return have == want || want == -1 }):
			return nil, 0, failed("the model takes the input %s with the shape %s, and the request makes it %s. "+
				"Match it with options such as size, layout, max_tokens and pad_to, or give it another tensor with outputs",
				fault.Quote(input.Name), fault.Shape(input.Shape), fault.Shape(t.Shape))
		case dtype == "":
			return nil, 0, failed("the model takes the input %s as %s. refprep sends FP32, FP16, INT64, INT32, UINT8 and BOOL",
				fault.Quote(input.Name), fault.Quote(input.Datatype))
		case isFloat(t.DType) && !isFloat(dtype):
			return nil, 0, failed("the model takes the input %s as %s, and the request makes it floats. For pixels that are not normalised, set dtype=uint8",
				fault.Quote(input.Name), input.Datatype)
		case dtype != t.DType:
			t.DType = dtype
			memory += int64(t.Bytes() + t.Len()) // A deferred tensor has a byte for each element besides.
		}
	}
	for _, t := range converted {
		if t.DType == tensor.Float16 && !m.binary {
			return nil, 0, failed("the input %s is FP16, which JSON cannot carry, and the model server does not list the extension %s",
				fault.Quote(t.Name), oip.BinaryExtension)
		}
	}
	return converted, memory, nil
}

// Request is an encoded inference request. It refers to its tensors' data.
type Request struct {
	Body       *tensor.Encoded
	id         string
	jsonLength int64
}

// Encode makes the request for tensors that have passed Check. It asks for the named outputs, or for all if there are none.
func (m *Model) Encode(ctx context.Context, requestID string, tensors []tensor.Tensor, outputs []string) (_ *Request, err error) {
	tensors = slices.Clone(tensors)
	for i, input := range m.declared.Inputs {
		if tensors[i], err = convert(tensors[i], dtypeOf(input)); err != nil {
			return nil, err
		}
	}
	envelope := map[string]any{"id": requestID}
	var listed []map[string]any
	for _, name := range outputs {
		output := map[string]any{"name": name}
		if m.binary { // Triton applies binary_data_output only to outputs that are not listed.
			output["parameters"] = map[string]bool{"binary_data": true}
		}
		listed = append(listed, output)
	}
	if listed != nil {
		envelope["outputs"] = listed
	}
	if m.binary {
		envelope["parameters"] = map[string]bool{"binary_data_output": true}
	}
	r := &Request{id: requestID}
	r.Body, r.jsonLength, err = tensor.EncodeOIP(ctx, envelope, "inputs", tensors, slices.Repeat([]bool{m.binary}, len(tensors)))
	if !m.binary {
		r.jsonLength = 0
	}
	return r, err
}
