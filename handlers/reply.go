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

	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
)

const (
	headerExact        = "Refprep-Exact"
	headerTruncated    = "Refprep-Truncated"
	headerOriginalSize = "Refprep-Original-Size"
	headerJSONLength   = "Inference-Header-Content-Length"
)

var contentTypes = map[preprocess.Format]string{
	preprocess.JSON:        "application/json",
	preprocess.Summary:     "application/json",
	preprocess.Safetensors: "application/x-safetensors",
	preprocess.NPZ:         "application/x-npz",
	preprocess.OIP:         "application/octet-stream",
	preprocess.OIPJSON:     "application/json",
	preprocess.PNG:         "image/png",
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

// isBinary reports whether the i-th tensor is sent as its own bytes.
func (j *job) isBinary(i int) bool {
	switch j.Options().Format() {
	case preprocess.Safetensors, preprocess.NPZ, preprocess.OIP:
		return true
	case preprocess.JSON:
		return j.inference != nil && j.inference.isBinary(i)
	}
	return false
}

// replyBound returns the most bytes that the tensors take in the reply, and how many of those need a buffer of their own.
func (j *job) replyBound() (size, buffered int64) {
	switch j.Options().Format() {
	case preprocess.Summary:
		return 0, 0
	case preprocess.PNG:
		return j.PreviewBytes(), 0 // The plan's memory has its buffer.
	}
	for i, t := range j.Tensors() {
		if j.isBinary(i) {
			size += int64(t.Bytes())
		} else {
			buffered += j.TextBytes(i)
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
	format := j.Options().Format()
	r := &reply{result: result, header: map[string]string{"Content-Type": contentTypes[format]}}
	result.Meta.Records = j.records
	switch {
	case format == preprocess.JSON && j.inference != nil:
		err = j.encodeInference(ctx, r)
	case format == preprocess.OIP:
		err = j.encodeMessage(ctx, r, "inputs", map[string]any{"parameters": map[string]bool{"binary_data_output": true}})
	case format == preprocess.OIPJSON:
		err = j.encodeMessage(ctx, r, "inputs", map[string]any{})
	case format == preprocess.NPZ:
		r.body, err = tensor.EncodeNPZ(result.Tensors)
	case format == preprocess.PNG:
		var file []byte
		file, err = result.Preview()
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
	switch j.Options().Format() {
	case preprocess.Safetensors:
		return tensor.EncodeSafetensors(result.Tensors, meta)
	case preprocess.Summary:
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
		r.header["Content-Type"] = contentTypes[preprocess.OIP]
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
