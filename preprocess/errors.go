package preprocess

import (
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
