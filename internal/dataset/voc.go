package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/preprocess"
)

const (
	vocLists = "/ImageSets/Segmentation/"
	// maxListBytes has room for 80,000 ids; VOC2012 has 2,913.
	maxListBytes = 1 << 20
)

// paddleModes maps the modes of Paddle's loader to the lists that it reads for them.
var paddleModes = map[string]string{"train": "trainval", "test": "train", "valid": "val"}

// vocStore is the segmentation part of a Pascal VOC tar.
type vocStore struct {
	io.Closer
	splits map[string]*vocSplit
}

type vocSplit struct {
	name  string
	items []vocItem
}

// vocItem is a line of a list. A file that the tar lacks is nil.
type vocItem struct {
	id           string
	image, label *io.SectionReader
}

type vocRecord struct {
	Name string `json:"name"`
}

func openVOC(path string) (Store, error) {
	file, err := openFile(path)
	if errors.Is(err, errNotAFile) {
		return nil, fmt.Errorf("%w; name the tar, or make one with: tar cf voc.tar VOCdevkit", err)
	}
	if err != nil {
		return nil, err
	}
	splits, err := indexVOC(file.whole())
	if err != nil {
		file.Close()
		return nil, err
	}
	return &vocStore{file, splits}, nil
}

func indexVOC(archive *io.SectionReader) (map[string]*vocSplit, error) {
	index, err := indexTar(archive)
	if err != nil {
		return nil, err
	}
	root, err := vocRoot(index)
	if err != nil {
		return nil, err
	}
	images := index.filesByStem(archive, root+"/JPEGImages/", ".jpg")
	labels := index.filesByStem(archive, root+"/SegmentationClass/", ".png")
	splits := map[string]*vocSplit{}
	for name := range maps.Values(paddleModes) {
		list := index.find(archive, root+vocLists+name+".txt")
		if list == nil {
			continue
		}
		ids, err := readList(list)
		if err != nil {
			return nil, fmt.Errorf("%s.txt: %w", name, err)
		}
		split := &vocSplit{name, make([]vocItem, len(ids))}
		for i, id := range ids {
			split.items[i] = vocItem{id, images[id], labels[id]}
		}
		splits[name] = split
	}
	for _, split := range splits {
		if slices.ContainsFunc(split.items, func(item vocItem) bool { return item.image != nil && item.label != nil }) {
			return splits, nil
		}
	}
	return nil, errors.New("no id in trainval.txt, train.txt or val.txt has both " +
		"JPEGImages/ID.jpg and SegmentationClass/ID.png")
}

// vocRoot returns the folder that holds the lists: VOC2012, or else the only one that does.
func vocRoot(index tarIndex) (string, error) {
	roots := map[string]bool{}
	for name := range index {
		// macOS archivers mirror every folder under __MACOSX.
		if root, _, ok := strings.Cut(name, vocLists); ok && !strings.Contains(root, "/__MACOSX") {
			roots[root] = true
		}
	}
	if len(roots) == 0 {
		return "", errors.New("the tar has no folder VOCdevkit/VOC2012" + vocLists)
	}
	found := slices.Sorted(maps.Keys(roots))
	if len(found) > 1 {
		found = slices.DeleteFunc(found, func(root string) bool { return path.Base(root) != "VOC2012" })
	}
	if len(found) != 1 {
		return "", fmt.Errorf("the tar holds several datasets (%.200s); make a tar of one", choices(roots))
	}
	return found[0], nil
}

// readList returns the lines of list that are not blank.
func readList(list *io.SectionReader) ([]string, error) {
	if list.Size() > maxListBytes {
		return nil, fmt.Errorf("%d bytes are too many for a list of ids; the limit is %d", list.Size(), maxListBytes)
	}
	text, err := io.ReadAll(list)
	if err != nil {
		return nil, err
	}
	var ids []string
	for line := range strings.Lines(string(text)) {
		if id := strings.TrimSpace(line); id != "" {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func (s *vocStore) Pipeline() option.Pipeline { return option.Images }
func (s *vocStore) Kind() string              { return kindVOC }
func (s *vocStore) Parameters() []string      { return []string{"split", "mode"} }

func (s *vocStore) Lengths() map[string]int {
	lengths := map[string]int{}
	for name, split := range s.splits {
		lengths[name] = len(split.items)
	}
	return lengths
}

func (s *vocStore) Read(ctx context.Context, q Query) (*Selection, error) {
	split, err := s.splitOf(q)
	if err != nil {
		return nil, err
	}
	return readRecords(ctx, q, len(split.items), fault.CorruptImage, func(r *reading, index int) error {
		id := split.items[index].id
		image, err := loadMember(r, id+".jpg", split.items[index].image)
		if err != nil {
			return err
		}
		label, err := loadMember(r, id+".png", split.items[index].label)
		if err != nil {
			return err
		}
		r.Profile = "voc"
		r.Samples = append(r.Samples, preprocess.Sample{Image: image, Label: label})
		r.Records = append(r.Records, vocRecord{id})
		return nil
	})
}

func (s *vocStore) splitOf(q Query) (*vocSplit, error) {
	implied, err := choose(q, "mode", "train", paddleModes)
	if err != nil {
		return nil, err
	}
	split, err := choose(q, "split", implied, s.splits)
	if err != nil {
		return nil, err
	}
	if mode := q.Parameters["mode"]; mode != "" && split.name != implied {
		return nil, fault.At("mode", fault.BadOption,
			"mode=%s means split=%s, not %s: send either mode or split", mode, implied, split.name)
	}
	return split, nil
}

func loadMember(r *reading, name string, member *io.SectionReader) (*preprocess.File, error) {
	if member == nil {
		return nil, fmt.Errorf("the tar lacks %.200q", name)
	}
	data, err := r.load(member)
	if err != nil {
		return nil, fmt.Errorf("%.200q: %w", name, err)
	}
	return &preprocess.File{Name: name, Data: data}, nil
}
