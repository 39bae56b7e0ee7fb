package dataset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
)

var (
	// clothoFileName tells records from stray files. The number is the caption's.
	clothoFileName = regexp.MustCompile(`^clotho_file_.+_\d+\.npy$`)
	tokenFields    = map[string]string{"words_ind": "words_ind", "chars_ind": "chars_ind"}
)

// clothoStore is a folder of splits, each a folder with one file for every caption of every clip.
// It opens only names that it listed, never one that a request or a record gives.
type clothoStore struct {
	splits map[string]clothoSplit
}

type clothoSplit struct {
	folder string
	// names is sorted, which is the order of the items.
	names []string
}

type clothoRecord struct {
	FileName string `json:"file_name"`
	Caption  string `json:"caption"`
	// References has the word tokens of each of the clip's captions, and nil for one whose file is damaged.
	References [][]int64 `json:"references"`
}

func openClotho(path string) (Store, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	store := &clothoStore{map[string]clothoSplit{}}
	for _, entry := range entries {
		name := entry.Name()
		folder := filepath.Join(path, name)
		// A volume's lost+found is for root alone.
		if info, err := os.Stat(folder); err != nil || !info.IsDir() || name[0] == '.' || name == "lost+found" {
			continue
		}
		files, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		if names := recordNames(files); len(names) > 0 {
			store.splits[name] = clothoSplit{folder, names}
		}
	}
	switch {
	case len(store.splits) > 0:
		return store, nil
	case len(recordNames(entries)) > 0:
		return nil, errors.New("it is the folder of one split; name the folder above it")
	}
	return nil, errors.New("it has no folder with records, such as development/clotho_file_CLIP.wav_0.npy")
}

func recordNames(entries []os.DirEntry) []string {
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() && clothoFileName.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (s *clothoStore) Pipeline() option.Pipeline { return option.Collation }
func (s *clothoStore) Kind() string              { return kindClotho }
func (s *clothoStore) Parameters() []string      { return []string{"split", "output_field"} }
func (s *clothoStore) Close() error              { return nil }

func (s *clothoStore) Lengths() map[string]int {
	lengths := map[string]int{}
	for name, split := range s.splits {
		lengths[name] = len(split.names)
	}
	return lengths
}

func (s *clothoStore) Read(ctx context.Context, q Query) (*Selection, error) {
	split, err := choose(q, "split", "development", s.splits)
	if err != nil {
		return nil, err
	}
	tokenField, err := choose(q, "output_field", "words_ind", tokenFields)
	if err != nil {
		return nil, err
	}
	// A clip's captions are neighbours, so a batch often has several of them.
	references := map[string][][]int64{}
	return readRecords(ctx, q, len(split.names), fault.BadSequence, func(r *reading, index int) error {
		name := split.names[index]
		sequence, record, err := readClotho(r, filepath.Join(split.folder, name), tokenField)
		if err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
		clip := clipOf(name)
		if references[clip] == nil {
			references[clip] = split.references(clip)
		}
		record.References = references[clip]
		r.Sequences = append(r.Sequences, sequence)
		r.Records = append(r.Records, record)
		return nil
	})
}

// clipOf returns the start of a record's name, which the other captions of its clip share.
func clipOf(name string) string { return name[:strings.LastIndexByte(name, '_')+1] }

func (s clothoSplit) references(clip string) [][]int64 {
	var references [][]int64
	first, _ := slices.BinarySearch(s.names, clip)
	for _, name := range s.names[first:] {
		if !strings.HasPrefix(name, clip) {
			break
		}
		if clipOf(name) == clip {
			// A damaged caption fails the requests for itself, not those for its neighbours.
			words, _ := readWords(filepath.Join(s.folder, name))
			references = append(references, words)
		}
	}
	return references
}
