package convert

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/refprep/refprep/internal/decode"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/pool"
	"github.com/refprep/refprep/preprocess"
)

// reader reads one sample's files into pooled memory, within a limit on their total size.
type reader struct {
	left, limit int64
	buffers     [][]byte
}

func (r *reader) release() {
	for _, buffer := range r.buffers {
		pool.Put(buffer)
	}
}

func (r *reader) sample(s source) (sample preprocess.Sample, err error) {
	if s.err != nil {
		return sample, s.err
	}
	sample = preprocess.Sample{Expressions: s.expressions, Boxes: s.boxes}
	if sample.Image, err = r.file(s.image); err != nil {
		return sample, err
	}
	for _, mask := range s.masks {
		file := &preprocess.File{Data: mask.segmentation}
		if mask.path != "" {
			if file, err = r.file(mask.path); err != nil {
				return sample, fmt.Errorf("mask: %w", err)
			}
		}
		sample.Masks = append(sample.Masks, *file)
	}
	if s.label != "" {
		if sample.Label, err = r.file(s.label); err != nil {
			return sample, fmt.Errorf("label: %w", err)
		}
	}
	return sample, nil
}

// startsAsImage reads only a file's start, since it may be a video or an archive. An unreadable file passes, to be reported.
func startsAsImage(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 4096))
	return err != nil || decode.IsImage(start)
}

func (r *reader) file(path string) (*preprocess.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var data []byte
	size := info.Size()
	if !info.Mode().IsRegular() { // A pipe does not know its size.
		data, err = io.ReadAll(io.LimitReader(file, r.left+1))
		size = int64(len(data))
	} else if size <= r.left {
		data = pool.Get(int(size))
		r.buffers = append(r.buffers, data)
		_, err = io.ReadFull(file, data)
	}
	if r.left -= size; r.left < 0 {
		return nil, fault.New(fault.TooLarge, "the sample's files are over the limit of %s (--max-body)", fault.Size(r.limit))
	}
	return &preprocess.File{Name: filepath.Base(path), Data: data}, err
}
