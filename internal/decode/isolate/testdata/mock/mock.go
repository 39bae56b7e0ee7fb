// Package mock is a C decoder that misbehaves to order, for the tests of package isolate.
package mock

// #include "mock.h"
import "C"

// The tasks. mock.h describes them.
const (
	Copy           = C.MOCK_COPY
	Babble         = C.MOCK_BABBLE
	Spin           = C.MOCK_SPIN
	Crash          = C.MOCK_CRASH
	Allocate       = C.MOCK_ALLOCATE
	ShowNewMemory  = C.MOCK_SHOW_NEW_MEMORY
	OpenAFile      = C.MOCK_OPEN_A_FILE
	AllocatedBytes = C.MOCK_ALLOCATED_BYTES
	ShownBytes     = C.MOCK_SHOWN_BYTES
)
