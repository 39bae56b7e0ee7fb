// Package dataset reads the stores that training code reads, in place, as samples for the pipeline.
package dataset

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/pool"
	"github.com/refprep/refprep/preprocess"
)

// Store is a mounted dataset. It is read-only and safe for concurrent use.
type Store interface {
	Kind() string
	// Pipeline says whether the records are samples of images or sequences to collate.
	Pipeline() option.Pipeline
	// Lengths returns the number of records in each split.
	Lengths() map[string]int
	// Parameters names the query parameters of this kind, besides index and the pipeline's options.
	Parameters() []string
	// Read returns the records that q selects. The caller must release them.
	Read(ctx context.Context, q Query) (*Selection, error)
	Close() error
}

// Query selects records of a store.
type Query struct {
	Indexes []int
	// Parameters holds only names from Store.Parameters, and no empty value.
	Parameters map[string]string
	// Reserve, if set, is asked before memory is taken for a record. Read returns its error as it is.
	Reserve func(bytes int64) error
}

// Selection is the records of a query, in its order.
type Selection struct {
	// A store of images fills Samples, and one of sequences fills Sequences.
	Samples   []preprocess.Sample
	Sequences []preprocess.Sequence
	// Profile is the default profile, or "" if the store has none.
	Profile string
	// Settings are what the mode implies. The request's own options override them.
	Settings []preprocess.Setting
	// Records has each record's small fields, for encoding as JSON. They outlive Release.
	Records []any

	buffers [][]byte
}

// Release recycles the memory of Samples and Sequences, which must not be used again.
func (s *Selection) Release() {
	for _, buffer := range s.buffers {
		pool.Put(buffer)
	}
	s.buffers, s.Samples, s.Sequences = nil, nil, nil
}

const (
	kindRefer  = "refer-lmdb"
	kindVOC    = "voc"
	kindClotho = "clotho"
)

var openers = map[string]func(path string) (Store, error){
	kindRefer:  openRefer,
	kindClotho: openClotho,
	kindVOC:    openVOC,
}

// Open mounts the store at path. Its errors are for the operator, and name the path.
func Open(kind, path string) (Store, error) {
	open, ok := openers[strings.ToLower(kind)]
	if !ok {
		return nil, fmt.Errorf("unknown dataset kind %q: use one of %s", kind, choices(openers))
	}
	store, err := open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s as a %s dataset: %w", path, kind, err)
	}
	return store, nil
}

// choices lists the names in options for a message.
func choices[T any](options map[string]T) string {
	return strings.Join(slices.Sorted(maps.Keys(options)), ", ")
}
