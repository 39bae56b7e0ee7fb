package preprocess

import (
	"cmp"
	"errors"
	"slices"

	"github.com/refprep/refprep/internal/fault"
)

// Error is a refusal of bad input. It has a Code to branch on, the Field at fault, and a Message for people.
// For a batch, Samples has the index and the Error of every sample at fault.
type Error = fault.Error

// Code names a kind of refusal. The values are those of the HTTP API.
type Code = fault.Code

// The codes that this package gives.
const (
	MissingField      = fault.MissingField
	UnknownField      = fault.UnknownField
	BadOption         = fault.BadOption
	TooLarge          = fault.TooLarge
	UnsupportedFormat = fault.UnsupportedFormat
	CorruptImage      = fault.CorruptImage
	BadText           = fault.BadText
	BadMask           = fault.BadMask
	BadLabel          = fault.BadLabel
	BadBoxes          = fault.BadBoxes
	BadSequence       = fault.BadSequence
)

// sampleFaults collects the refusals of a batch's samples, in the order in which they were found.
type sampleFaults []fault.SampleError

// add keeps err if it is a sample's first refusal, and reports whether it is a refusal at all.
func (f *sampleFaults) add(sample int, err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	if ok && !slices.ContainsFunc(*f, func(known fault.SampleError) bool { return known.Sample == sample }) {
		*f = append(*f, fault.SampleError{Sample: sample, Error: refusal})
	}
	return ok
}

// err returns the first refusal with the list of them all, or nil.
func (f sampleFaults) err() error {
	if len(f) == 0 {
		return nil
	}
	first := *f[0].Error
	first.Samples = slices.SortedFunc(slices.Values(f), func(a, b fault.SampleError) int { return cmp.Compare(a.Sample, b.Sample) })
	return &first
}
