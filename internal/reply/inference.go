package reply

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/refprep/refprep/internal/limit"
	"github.com/refprep/refprep/internal/oip"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
)

// Inference is what a /v2 request says about its response.
type Inference struct {
	Request        *oip.Message
	Model, Version string
	// Coding is gzip or deflate to compress the response, or else empty.
	Coding string
}

// isBinary reports whether the i-th tensor is sent as its own bytes.
func (e Encoder) isBinary(i int) bool {
	switch format := e.Options.Format; {
	case format != option.JSON || e.Inference == nil:
		return format == option.Safetensors || format == option.NPZ || format == option.OIP
	case i < len(e.Inference.Request.Outputs) && e.Inference.Request.Outputs[i].Parameters.BinaryData != nil:
		return *e.Inference.Request.Outputs[i].Parameters.BinaryData
	}
	return e.Inference.Request.BinaryOutput
}

// Defer lets a plan leave its largest tensors to be made while they are written, if the reply has them all as bytes.
func (e Encoder) Defer(plan *preprocess.Plan) {
	for i := range plan.Tensors() {
		if !e.isBinary(i) {
			return
		}
	}
	plan.Defer()
}

func (e Encoder) compresses() bool {
	return e.Options.Format == option.JSON && e.Inference != nil && e.Inference.Coding != ""
}

// encodeMessage encodes an inference response, or in the two oip formats the request for the next model.
func (e Encoder) encodeMessage(ctx context.Context, r *Reply) error {
	envelope, key := map[string]any{}, "inputs"
	switch e.Options.Format {
	case option.OIP:
		envelope["parameters"] = map[string]bool{"binary_data_output": true}
	case option.JSON:
		envelope["model_name"], envelope["model_version"], key = e.Inference.Model, e.Inference.Version, "outputs"
	}
	if e.Inference != nil && e.Inference.Request.ID != "" {
		envelope["id"] = e.Inference.Request.ID
	}
	binary := make([]bool, len(r.tensors))
	for i := range binary {
		binary[i] = e.isBinary(i)
	}
	body, jsonLength, err := tensor.EncodeOIP(ctx, envelope, key, r.tensors, binary)
	if r.Body = body; slices.Contains(binary, true) {
		r.ContentType, r.JSONLength = ContentTypes[option.OIP], jsonLength
	}
	if err != nil || !e.compresses() {
		return err
	}
	defer body.Release()
	r.ContentEncoding = e.Inference.Coding
	r.Body, err = compress(ctx, body, r.ContentEncoding)
	return err
}

func compress(ctx context.Context, body *tensor.Encoded, coding string) (*tensor.Encoded, error) {
	var compressed bytes.Buffer
	var compressor io.WriteCloser
	if coding == "gzip" {
		compressor, _ = gzip.NewWriterLevel(&compressed, gzip.BestSpeed) // Only a wrong level fails.
	} else {
		compressor, _ = zlib.NewWriterLevel(&compressed, zlib.BestSpeed)
	}
	if _, err := body.WriteTo(limit.UntilDone(ctx, compressor)); err != nil {
		return nil, err
	}
	err := compressor.Close()
	return tensor.Raw(compressed.Bytes()), err
}
