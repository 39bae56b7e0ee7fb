// Package reply turns the format option into what the pipeline must make, bounds a reply's size, and encodes it.
// It knows no connection and no file, so that the server and the command line share it.
package reply

import (
	"context"
	"encoding/json"

	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/preview"
	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
)

// ContentTypes has each format's media type.
var ContentTypes = map[option.Format]string{
	option.JSON:        "application/json",
	option.Summary:     "application/json",
	option.Safetensors: "application/x-safetensors",
	option.NPZ:         "application/x-npz",
	option.OIP:         "application/octet-stream",
	option.OIPJSON:     "application/json",
	option.PNG:         "image/png",
}

// Reply is an encoded document. Release it once it is written.
type Reply struct {
	Body        *tensor.Encoded
	ContentType string
	// ContentEncoding is set if Body is compressed.
	ContentEncoding string
	// JSONLength is the value of oip.LengthHeader, or 0 if the reply needs none.
	JSONLength int64

	// tensors are those that Body may refer to.
	tensors []tensor.Tensor
	result  *preprocess.Result
}

// Raw returns the reply that consists of data.
func Raw(contentType string, data []byte) *Reply {
	return &Reply{Body: tensor.Raw(data), ContentType: contentType}
}

// Release recycles the reply's buffers.
func (r *Reply) Release() {
	r.Body.Release()
	if r.result != nil {
		r.result.Release()
	}
}

// Memory returns a bound on what the reply holds until it is released.
func (r *Reply) Memory() int64 {
	bytes := r.Body.Size()
	for _, t := range r.tensors {
		bytes += int64(len(t.Data))
		if t.Deferred != nil { // It is made from a byte for each element.
			bytes += int64(t.Len())
		}
	}
	return bytes
}

// Encoder encodes in the format of its options, which are those of the plan.
type Encoder struct {
	Options *option.Set
	// Inference is set under /v2, where the format json means an inference response.
	Inference *Inference
}

// Encode takes over the result: it is released with the reply, or at once on failure.
func (e Encoder) Encode(ctx context.Context, result *preprocess.Result) (r *Reply, err error) {
	if e.Options.Format == option.PNG {
		var file []byte
		shape := result.Meta.Images[0].ResizedShape
		file, err = preview.Input(ctx, result.Tensors, e.Options, geometry.Size{Width: shape[1], Height: shape[0]})
		r = Raw(ContentTypes[option.PNG], file)
	} else {
		r, err = e.EncodeTensors(ctx, result.Tensors, &result.Meta)
	}
	if err != nil {
		result.Release()
		return nil, err
	}
	r.tensors, r.result = result.Tensors, result
	return r, nil
}

// EncodeTensors encodes in any format but png. The tensors' data must not change until the reply is written.
func (e Encoder) EncodeTensors(ctx context.Context, tensors []tensor.Tensor, meta any) (_ *Reply, err error) {
	format := e.Options.Format
	r := &Reply{ContentType: ContentTypes[format], tensors: tensors}
	switch {
	case format.IsOIP() || format == option.JSON && e.Inference != nil:
		err = e.encodeMessage(ctx, r)
	case format == option.NPZ:
		r.Body, err = tensor.EncodeNPZ(tensors)
	default:
		r.Body, err = e.encodeWithMeta(ctx, tensors, meta)
	}
	return r, err
}

func (e Encoder) encodeWithMeta(ctx context.Context, tensors []tensor.Tensor, meta any) (*tensor.Encoded, error) {
	metaText, err := json.Marshal(meta)
	if err != nil {
		return nil, err
	}
	switch e.Options.Format {
	case option.Safetensors:
		return tensor.EncodeSafetensors(tensors, metaText)
	case option.Summary:
		options, err := e.Options.MarshalJSON()
		if err != nil {
			return nil, err
		}
		return tensor.EncodeSummary(ctx, tensors, metaText, options)
	}
	return tensor.EncodeJSON(ctx, tensors, metaText)
}
