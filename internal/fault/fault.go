// Package fault defines the refusals that clients can act on. It knows nothing of HTTP.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Code is the stable name of a kind of refusal.
type Code string

// The codes of openapi.yaml.
const (
	BadRequest        Code = "bad_request"
	MissingField      Code = "missing_field"
	UnknownField      Code = "unknown_field"
	BadOption         Code = "bad_option"
	Unauthorized      Code = "unauthorized"
	NotFound          Code = "not_found"
	MethodNotAllowed  Code = "method_not_allowed"
	Timeout           Code = "timeout"
	TooLarge          Code = "too_large"
	UnsupportedFormat Code = "unsupported_format"
	CorruptImage      Code = "corrupt_image"
	BadText           Code = "bad_text"
	BadMask           Code = "bad_mask"
	BadLabel          Code = "bad_label"
	BadBoxes          Code = "bad_boxes"
	BadSequence       Code = "bad_sequence"
	BadOutput         Code = "bad_output"
	PredictorFailed   Code = "predictor_failed"
	PredictorTimeout  Code = "predictor_timeout"
	Overloaded        Code = "overloaded"
	Internal          Code = "internal"
	Deadline          Code = "deadline"
)

// Error is a refusal. Clients branch on Code; Message may be reworded.
type Error struct {
	Code Code
	// Field is the request's field or option at fault, if there is one.
	Field string
	// Message says what was wrong and what to send instead.
	Message string
	// Samples lists the first fault of each sample at fault, in order, if the request was a batch.
	Samples []SampleError
}

// SampleError is the refusal of one sample of a batch.
type SampleError struct {
	Sample int
	*Error
}

// Batch collects the refusals of a batch's samples, in the order in which they were found.
type Batch []SampleError

// Add keeps err if it is a sample's first refusal, and reports whether it is a refusal at all.
func (b *Batch) Add(sample int, err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	if ok && !slices.ContainsFunc(*b, func(known SampleError) bool { return known.Sample == sample }) {
		*b = append(*b, SampleError{Sample: sample, Error: refusal})
	}
	return ok
}

// Err returns the first refusal with the list of them all, or nil.
func (b Batch) Err() error {
	if len(b) == 0 {
		return nil
	}
	first := *b[0].Error
	first.Samples = slices.SortedFunc(slices.Values(b), func(a, b SampleError) int { return cmp.Compare(a.Sample, b.Sample) })
	return &first
}

// SamplesOf returns the samples that a batch's refusal lists, and nil for any other error.
func SamplesOf(err error) Batch {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Samples
	}
	return nil
}

// Numbered returns the name of a field in a batch, such as image.2.
func Numbered(field string, sample int) string { return field + "." + strconv.Itoa(sample) }

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

// New returns a refusal with a formatted message.
func New(code Code, format string, args ...any) error {
	return At("", code, format, args...)
}

// At returns a refusal that blames field.
func At(field string, code Code, format string, args ...any) error {
	return &Error{Code: code, Field: field, Message: strings.TrimSpace(fmt.Sprintf(format, args...))}
}

// In blames field for a refusal that names none yet. Other errors, and nil, pass through.
func In(field string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok && e.Field == "" {
		return &Error{Code: e.Code, Field: field, Message: e.Message}
	}
	return err
}

// CodeOf returns the code of a refusal, Internal for any other error, and "" for nil.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	if err != nil {
		return Internal
	}
	return ""
}
