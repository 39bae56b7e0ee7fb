package handlers

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/preview"
	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
)

const (
	headerExact        = "Refprep-Exact"
	headerTruncated    = "Refprep-Truncated"
	headerOriginalSize = "Refprep-Original-Size"
	headerJSONLength   = "Inference-Header-Content-Length"
)

var contentTypes = map[option.Format]string{
	option.JSON:        "application/json",
	option.Summary:     "application/json",
	option.Safetensors: "application/x-safetensors",
	option.NPZ:         "application/x-npz",
	option.OIP:         "application/octet-stream",
	option.OIPJSON:     "application/json",
	option.PNG:         "image/png",
}

// reply is an encoded result, ready to send.
type reply struct {
	result *preprocess.Result
	body   *tensor.Encoded
	header map[string]string
}

func (r *reply) release() {
	if r.body != nil {
		r.body.Release()
	}
	r.result.Release()
}

// memory is a bound on what the reply holds until it is sent.
func (r *reply) memory() int64 {
	bytes := r.body.Size()
	for _, t := range r.result.Tensors {
		bytes += int64(len(t.Data))
	}
	return bytes
}

// forReply turns a request's format into what the pipeline must make for it.
func forReply(request preprocess.Request) preprocess.Request {
	switch o := *request.Options; {
	case o.Format == option.PNG:
		request.Options = preview.Options(&o)
	case o.Format.IsOIP():
		if o.RepeatImages == "auto" {
			o.RepeatImages = "true"
		}
		request.Options, request.ForModel = &o, true
	}
	return request
}

// checkFormat refuses tensors that the format cannot carry.
func (j *job) checkFormat() error {
	o := j.Options()
	hasPixels := slices.ContainsFunc(j.Tensors(), func(t tensor.Tensor) bool { return o.SourceOf(t.Name) == option.PixelValues })
	switch {
	case o.Format == option.PNG && !hasPixels:
		return fault.At("format", fault.BadOption, "png shows an image, and this request has none. Choose another format")
	case o.Format == option.OIPJSON && o.DType == tensor.Float16 && hasPixels:
		return fault.At("dtype", fault.BadOption, "model servers do not take float16 in JSON. Send format=oip, or dtype=float32")
	}
	return nil
}

// textBytes returns a bound on the size of a tensor's data as JSON.
func textBytes(t tensor.Tensor, o *option.Set) int64 {
	widest := tensor.MaxTextBytes(t.DType)
	switch source := o.SourceOf(t.Name); {
	case source == option.PixelValues && t.DType != tensor.Uint8:
		widest = tensor.TextBytes(t.DType, 0)
		for value := range o.Levels() {
			widest = max(widest, tensor.TextBytes(t.DType, float64(value)))
		}
	case source == option.Masks || source == option.PixelMask:
		widest = tensor.TextBytes(t.DType, 1)
	case source == option.Label:
		widest = tensor.TextBytes(t.DType, option.IgnoreLabel)
	}
	return int64(t.Len()) * int64(widest)
}

// isBinary reports whether the i-th tensor is sent as its own bytes.
func (j *job) isBinary(i int) bool {
	switch j.Options().Format {
	case option.Safetensors, option.NPZ, option.OIP:
		return true
	case option.JSON:
		return j.inference != nil && j.inference.isBinary(i)
	}
	return false
}

// replyBound returns the most bytes that the tensors take in the reply, and how many of those need a buffer of their own.
func (j *job) replyBound() (size, buffered int64) {
	switch j.Options().Format {
	case option.Summary:
		return 0, 0
	case option.PNG:
		canvas := preview.SizeOf(j.Tensors()[0], j.Options())
		return preview.FileBytes(canvas), preview.Memory(canvas)
	}
	for i, t := range j.Tensors() {
		if j.isBinary(i) {
			size += int64(t.Bytes())
		} else {
			buffered += textBytes(t, j.Options())
		}
	}
	size += buffered
	if j.inference != nil && j.inference.coding != "" {
		buffered += 2 * size
	}
	return size, buffered
}

// encode takes over the result, and releases it on failure.
func (j *job) encode(ctx context.Context, result *preprocess.Result) (_ *reply, err error) {
	format := j.Options().Format
	r := &reply{result: result, header: map[string]string{"Content-Type": contentTypes[format]}}
	result.Meta.Records = j.records
	switch {
	case format == option.JSON && j.inference != nil:
		err = j.encodeInference(ctx, r)
	case format == option.OIP:
		err = j.encodeMessage(ctx, r, "inputs", map[string]any{"parameters": map[string]bool{"binary_data_output": true}})
	case format == option.OIPJSON:
		err = j.encodeMessage(ctx, r, "inputs", map[string]any{})
	case format == option.NPZ:
		r.body, err = tensor.EncodeNPZ(result.Tensors)
	case format == option.PNG:
		var file []byte
		shape := result.Meta.Images[0].ResizedShape
		file, err = preview.Input(ctx, result.Tensors, j.Options(), geometry.Size{Width: shape[1], Height: shape[0]})
		r.body = tensor.Raw(file)
	default:
		r.body, err = j.encodeWithMeta(ctx, result)
	}
	if err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

func (j *job) encodeWithMeta(ctx context.Context, result *preprocess.Result) (*tensor.Encoded, error) {
	meta, err := json.Marshal(&result.Meta)
	if err != nil {
		return nil, err
	}
	switch j.Options().Format {
	case option.Safetensors:
		return tensor.EncodeSafetensors(result.Tensors, meta)
	case option.Summary:
		options, err := json.Marshal(j.Options())
		if err != nil {
			return nil, err
		}
		return tensor.EncodeSummary(ctx, result.Tensors, meta, options)
	}
	return tensor.EncodeJSON(ctx, result.Tensors, meta)
}

// encodeMessage encodes an Open Inference Protocol message that lists the tensors under key.
func (j *job) encodeMessage(ctx context.Context, r *reply, key string, envelope map[string]any) error {
	if j.inference != nil && j.inference.id != "" {
		envelope["id"] = j.inference.id
	}
	binary := make([]bool, len(r.result.Tensors))
	for i := range binary {
		binary[i] = j.isBinary(i)
	}
	body, jsonLength, err := tensor.EncodeOIP(ctx, envelope, key, r.result.Tensors, binary)
	r.body = body
	if slices.Contains(binary, true) {
		r.header["Content-Type"] = contentTypes[option.OIP]
		r.header[headerJSONLength] = strconv.FormatInt(jsonLength, 10)
	}
	return err
}

func (x *exchange) sendReply(r *reply) {
	header, meta := x.Header(), &r.result.Meta
	for name, value := range r.header {
		header.Set(name, value)
	}
	exact, truncated := true, 0
	var sizes []string
	for _, image := range meta.Images {
		exact = exact && image.Exact
		sizes = append(sizes, fmt.Sprintf("%dx%d", image.UprightShape[1], image.UprightShape[0]))
	}
	for _, expression := range meta.Expressions {
		if expression.Truncated {
			truncated++
		}
	}
	x.server.metrics.expressions.Add(float64(len(meta.Expressions)))
	x.server.metrics.truncated.Add(float64(truncated))
	header.Set(headerExact, strconv.FormatBool(exact))
	header.Set(headerTruncated, strconv.Itoa(truncated))
	if len(sizes) > 0 {
		header.Set(headerOriginalSize, strings.Join(sizes, ","))
	}
	header.Add("Vary", "Accept")
	header.Set("Server-Timing", x.serverTiming())
	header.Set("Content-Length", strconv.FormatInt(r.body.Size(), 10))
	x.WriteHeader(http.StatusOK)
	if _, err := r.body.WriteTo(x); err != nil {
		x.status = statusClientLeft
	}
	x.lap("write")
}

func (x *exchange) sendJSON(status int, contentType string, document any) error {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	x.send(status, contentType, body.Bytes())
	return nil
}

func (x *exchange) ok(document any) error {
	return x.sendJSON(http.StatusOK, "application/json", document)
}

func (x *exchange) send(status int, contentType string, body []byte) {
	x.Header().Set("Content-Type", contentType)
	x.Header().Set("Content-Length", strconv.Itoa(len(body)))
	x.WriteHeader(status)
	_, _ = x.Write(body) // A client who left needs no answer.
}
