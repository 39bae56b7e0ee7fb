package dataset

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/refprep/refprep/internal/dataset/lmdb"
	"github.com/refprep/refprep/internal/dataset/python"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/preprocess"
)

const (
	// maxRecordSteps bounds the work of decoding a record. A usual one takes fewer than 200 steps.
	maxRecordSteps = 1 << 16
	// maxRepeatedText is how far a record's sentences may outgrow it by naming one string many times.
	maxRepeatedText = 64 << 10
)

type referMode int

const (
	everySentence referMode = iota
	lastSentence
	randomSentence
)

var referModes = map[string]referMode{"test": everySentence, "val": lastSentence, "train": randomSentence}

// referStore is one split of RefCOCO or its kin, as the CRIS and CGFormer tools write it.
type referStore struct {
	io.Closer
	db   *lmdb.DB
	keys keyList
}

type referRecord struct {
	// SegID is an integer or a string.
	SegID     any      `json:"seg_id,omitempty"`
	ImageName string   `json:"img_name,omitempty"`
	Sentences []string `json:"sents"`
}

func openRefer(path string) (Store, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "data.mdb")
		if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
			return nil, errors.New("the folder has no data.mdb; name the LMDB of one split, such as val.lmdb")
		}
	}
	file, err := openFile(path)
	if err != nil {
		return nil, err
	}
	store := &referStore{Closer: file}
	if err := store.mount(file.whole()); err != nil {
		file.Close()
		return nil, err
	}
	return store, nil
}

func (s *referStore) mount(file *io.SectionReader) (err error) {
	if s.db, err = lmdb.Open(file); err != nil {
		return err
	}
	s.keys, err = readKeys(s.db)
	return err
}

func (s *referStore) Pipeline() option.Pipeline { return option.Images }
func (s *referStore) Kind() string              { return kindRefer }
func (s *referStore) Lengths() map[string]int   { return map[string]int{"all": s.keys.length} }

// Parameters has split so that a client can treat the splits of every kind alike.
func (s *referStore) Parameters() []string { return []string{"split", "mode", "seed"} }

func (s *referStore) Read(ctx context.Context, q Query) (*Selection, error) {
	length, err := choose(q, "split", "all", s.Lengths())
	if err != nil {
		return nil, err
	}
	mode, err := choose(q, "mode", "test", referModes)
	if err != nil {
		return nil, err
	}
	pick, err := sentencePicker(q.Parameters["seed"])
	if err != nil {
		return nil, err
	}
	return readRecords(ctx, q, length, fault.CorruptImage, func(r *reading, index int) error {
		sample, record, err := s.readRecord(r, index)
		if err != nil {
			return err
		}
		if count := len(record.Sentences); mode != everySentence {
			chosen := count - 1
			if mode == randomSentence {
				chosen = pick(index, count)
			}
			sample.Expressions = []string{record.Sentences[chosen]}
			r.Settings = []preprocess.Setting{{Name: "resize_mask", Value: "true"}}
		}
		r.Samples = append(r.Samples, sample)
		r.Records = append(r.Records, record)
		return nil
	})
}

// sentencePicker returns a function that draws one of a record's count sentences.
// With a seed, the draw depends on the record's index but not on what else is in the batch.
func sentencePicker(seed string) (func(index, count int) int, error) {
	if seed == "" {
		return func(_, count int) int { return rand.IntN(count) }, nil
	}
	number, err := strconv.ParseUint(seed, 10, 64)
	if err != nil {
		return nil, fault.At("seed", fault.BadOption, "%.64q is not a seed: send a whole number from 0 to 2^64-1", seed)
	}
	return func(index, count int) int { return rand.New(rand.NewPCG(number, uint64(index))).IntN(count) }, nil
}

func (s *referStore) readRecord(r *reading, index int) (preprocess.Sample, referRecord, error) {
	key := s.keys.at(index)
	section, err := s.db.Find(key)
	if err != nil {
		return preprocess.Sample{}, referRecord{}, fmt.Errorf("key %.64q: %w", key, err)
	}
	data, err := r.load(section)
	if err != nil {
		return preprocess.Sample{}, referRecord{}, err
	}
	// Pickle protocol 2 stores files as text, so they are decoded into memory of their own.
	if bytes.HasPrefix(data, []byte("\x80\x02")) {
		if err := r.reserve(section.Size()); err != nil {
			return preprocess.Sample{}, referRecord{}, err
		}
	}
	return decodeRefer(data)
}

// decodeRefer returns a sample with every sentence. Its files may point into data.
func decodeRefer(data []byte) (sample preprocess.Sample, record referRecord, err error) {
	fields, err := python.Decode(data, maxRecordSteps)
	if err != nil {
		return sample, record, err
	}
	image, ok := python.Bytes(python.Field(fields, "img"))
	if !ok {
		return sample, record, errors.New(`it has no "img" of type bytes`)
	}
	mask, ok := python.Bytes(python.Field(fields, "mask"))
	if !ok {
		return sample, record, errors.New(`it has no "mask" of type bytes`)
	}
	if record.Sentences, err = sentencesOf(python.Field(fields, "sents"), len(data)+maxRepeatedText); err != nil {
		return sample, record, err
	}
	record.ImageName, _ = python.Text(python.Field(fields, "img_name"))
	if id, ok := python.Int(python.Field(fields, "seg_id")); ok {
		record.SegID = id
	} else if id, ok := python.Text(python.Field(fields, "seg_id")); ok {
		record.SegID = id
	}
	return preprocess.Sample{
		Image:       &preprocess.File{Name: record.ImageName, Data: image},
		Masks:       []preprocess.File{{Data: mask}},
		Expressions: record.Sentences,
	}, record, nil
}

func sentencesOf(v python.Value, maxBytes int) ([]string, error) {
	items, _ := python.List(v)
	if len(items) == 0 {
		return nil, errors.New(`it has no sentences in a list "sents"`)
	}
	sentences := make([]string, len(items))
	for i, item := range items {
		var ok bool
		if sentences[i], ok = python.Text(item); !ok {
			return nil, fmt.Errorf("sentence %d is not a valid str", i)
		}
		if maxBytes -= len(sentences[i]); maxBytes < 0 {
			return nil, errors.New("its sentences repeat to far more than its own size")
		}
	}
	return sentences, nil
}
