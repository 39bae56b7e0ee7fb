package handlers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/refprep/refprep/internal/oip"
	"github.com/refprep/refprep/internal/reply"
	"github.com/refprep/refprep/preprocess"
)

const (
	headerExact        = "Refprep-Exact"
	headerTruncated    = "Refprep-Truncated"
	headerOriginalSize = "Refprep-Original-Size"
	headerWarnings     = "Refprep-Warnings"
)

// describe puts the gist of a result's meta into the reply's headers, since some formats carry none, and into the metrics.
func (x *exchange) describe(meta *preprocess.Meta) {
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
	header := x.Header()
	header.Set(headerExact, strconv.FormatBool(exact))
	header.Set(headerTruncated, strconv.Itoa(truncated))
	if len(sizes) > 0 {
		header.Set(headerOriginalSize, strings.Join(sizes, ","))
	}
	var codes []string
	for _, warning := range meta.Warnings {
		x.server.metrics.warnings.WithLabelValues(warning.Code).Inc()
		if !slices.Contains(codes, warning.Code) {
			codes = append(codes, warning.Code)
		}
	}
	if len(codes) > 0 {
		header.Set(headerWarnings, strings.Join(codes, ","))
	}
}

func (x *exchange) sendReply(r *reply.Reply) {
	header := x.Header()
	header.Set("Content-Type", r.ContentType)
	header.Set("Content-Length", strconv.FormatInt(r.Body.Size(), 10))
	if r.ContentEncoding != "" {
		header.Set("Content-Encoding", r.ContentEncoding)
	}
	if r.JSONLength > 0 {
		header.Set(oip.LengthHeader, strconv.FormatInt(r.JSONLength, 10))
	}
	header.Add("Vary", "Accept")
	header.Set("Server-Timing", x.serverTiming())
	x.WriteHeader(http.StatusOK)
	if _, err := r.Body.WriteTo(x); err != nil {
		x.status = statusClientLeft
	}
	x.lap("write")
}

func indentedJSON(document any) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(document)
	return body.Bytes(), err
}

func (x *exchange) sendJSON(status int, document any) error {
	body, err := indentedJSON(document)
	if err == nil {
		x.send(status, "application/json", body)
	}
	return err
}

func (x *exchange) ok(document any) error {
	return x.sendJSON(http.StatusOK, document)
}

func (x *exchange) send(status int, contentType string, body []byte) {
	x.Header().Set("Content-Type", contentType)
	x.Header().Set("Content-Length", strconv.Itoa(len(body)))
	x.WriteHeader(status)
	_, _ = x.Write(body) // A client who left needs no answer.
}
