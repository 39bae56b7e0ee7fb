package dataset

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/pool"
)

// choose returns the option that a parameter names in any letter case, or else fallback does.
func choose[T any](q Query, parameter, fallback string, options map[string]T) (T, error) {
	value := cmp.Or(q.Parameters[parameter], fallback)
	option, ok := options[value]
	if ok {
		return option, nil
	}
	for name, option := range options {
		if strings.EqualFold(name, value) {
			return option, nil
		}
	}
	return option, fault.At(parameter, fault.BadOption, "this dataset has no %s %.64q: use one of %s",
		parameter, value, choices(options))
}

// reading is a Selection that is being filled.
type reading struct {
	Selection
	budget func(bytes int64) error
	// refusal is the budget's error, which must not be taken for damage to a record.
	refusal error
}

// readRecords calls add for each index of q in a split of length records.
// An error from add is damage to that record, and is reported under the code damaged.
func readRecords(
	ctx context.Context, q Query, length int, damaged fault.Code, add func(r *reading, index int) error,
) (*Selection, error) {
	for _, index := range q.Indexes {
		if index < 0 || index >= length {
			return nil, fault.At("index", fault.NotFound,
				"there is no record %d: this split has %d, numbered from 0", index, length)
		}
	}
	r := &reading{budget: q.Reserve}
	for _, index := range q.Indexes {
		if err := ctx.Err(); err != nil {
			r.Release()
			return nil, err
		}
		if err := add(r, index); err != nil {
			r.Release()
			return nil, cmp.Or(r.refusal, fault.At("index", damaged, "record %d is damaged: %v", index, err))
		}
	}
	return &r.Selection, nil
}

func (r *reading) reserve(bytes int64) error {
	if r.budget != nil {
		r.refusal = r.budget(bytes)
	}
	return r.refusal
}

// load returns the bytes of section, which are valid until the selection is released.
func (r *reading) load(section *io.SectionReader) ([]byte, error) {
	if err := r.reserve(section.Size()); err != nil {
		return nil, err
	}
	buffer := pool.Get(int(section.Size()))
	r.buffers = append(r.buffers, buffer)
	if n, err := section.ReadAt(buffer, 0); n < len(buffer) {
		return nil, err
	}
	return slices.Clip(buffer), nil
}
