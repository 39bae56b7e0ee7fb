package form

import (
	"bytes"
	"mime"
	"slices"
	"strconv"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/output"
)

const originalSize = "original_size"

// Outputs is the schema of the route that takes a model's outputs.
var Outputs = Schema{Parameters: []string{originalSize}, Lists: []string{originalSize}, AnyFile: true}

func isNPY(file []byte) bool { return bytes.HasPrefix(file, []byte("\x93NUMPY")) }

// ReadOutputs reads a body of .npy parts, of one .npy file, or of an inference response with its oip.LengthHeader.
// Options may stand beside the parts, or beside the response's own keys.
func (f *Form) ReadOutputs(contentType, jsonLength string, body []byte) (outputs []output.Output, err error) {
	switch mediaType, _, _ := mime.ParseMediaType(contentType); {
	case len(body) == 0:
		return nil, nil
	case mediaType == "multipart/form-data":
		if err := f.ReadBody(contentType, body); err != nil {
			return nil, err
		}
		return f.outputParts()
	case isNPY(body):
		only, err := output.FromNPY(option.Logits, body)
		return []output.Output{only}, err
	case bytes.HasPrefix(body, []byte("--")):
		return nil, f.wrongType(contentType, body)
	}
	if err := checkNotUTF16(body); err != nil {
		return nil, err
	}
	outputs, otherKeys, err := output.FromResponse(body, jsonLength)
	for _, key := range otherKeys {
		if err == nil && f.isSetting(key.Name) {
			err = f.setJSON(key.Name, key.Value)
		}
	}
	return outputs, err
}

func (f *Form) outputParts() (outputs []output.Output, _ error) {
	for _, file := range f.Files {
		// A misspelt option must not pass for an output that nothing reads.
		if !isNPY(file.Data) && !slices.Contains(option.RecipeOutputs, file.Name) && len(file.Data) <= longestSetting {
			return nil, f.unknown(file.Name)
		}
		part, err := output.FromNPY(file.Name, file.Data)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, part)
	}
	return outputs, nil
}

// TakeSizes removes original_size from the settings, and returns its sizes.
func (f *Form) TakeSizes() (sizes []geometry.Size, _ error) {
	text := f.TakeParameter(originalSize)
	if text == "" {
		return nil, fault.At(originalSize, fault.MissingField,
			"the photo's size is missing. Send WIDTHxHEIGHT, as the header Refprep-Original-Size gave it")
	}
	for _, member := range option.SplitList(text) {
		first, second, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(member), "×", "x"), "x")
		width, widthErr := strconv.ParseUint(strings.TrimSpace(first), 10, 62)
		height, heightErr := strconv.ParseUint(strings.TrimSpace(second), 10, 62)
		if widthErr != nil || heightErr != nil {
			return nil, fault.At(originalSize, fault.BadOption,
				"cannot be %s: send WIDTHxHEIGHT, such as 640x427, once for all rows or once for each, with commas between", fault.Quote(member))
		}
		sizes = append(sizes, geometry.Size{Width: int(width), Height: int(height)})
	}
	return sizes, nil
}
