package dataset

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/dataset/fuzzcheck"
	"github.com/refprep/refprep/internal/dataset/python"
)

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func addFiles(f *testing.F, pattern string) {
	for _, path := range must(filepath.Glob(pattern)) {
		f.Add(must(os.ReadFile(path)))
	}
}

func fuzzReferRecords(f *testing.F, format string) {
	addFiles(f, "python/testdata/"+format+"-*.bin")
	store := mount(f, kindRefer, "testdata/refer-"+format+".lmdb").(*referStore)
	for index := range store.keys.length {
		f.Add(must(io.ReadAll(must(store.db.Find(store.keys.at(index))))))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		fuzzcheck.Frugal(t, data, func() {
			if sample, _, err := decodeRefer(data); err == nil && len(sample.Expressions) == 0 {
				t.Error("accepted a record without a sentence")
			}
		})
	})
}

func FuzzReferPickle(f *testing.F)  { fuzzReferRecords(f, "pickle") }
func FuzzReferPyarrow(f *testing.F) { fuzzReferRecords(f, "pyarrow") }

// FuzzReferStore writes a patch into a sound store, mounts it and reads every record.
func FuzzReferStore(f *testing.F) {
	sound := must(os.ReadFile("testdata/refer-damaged.lmdb"))
	for _, key := range []string{"__len__", "__keys__", "sound"} {
		f.Add(uint16(bytes.Index(sound, []byte(key))+len(key)+2), []byte("J\xff\xff\xff\x7f."))
	}
	f.Fuzz(func(t *testing.T, offset uint16, patch []byte) {
		file := bytes.Clone(sound)
		copy(file[int(offset)%len(file):], patch)
		fuzzcheck.Frugal(t, file, func() {
			var store referStore
			if store.mount(sectionOf(file)) != nil {
				return
			}
			for index := range store.keys.length {
				if s, err := store.Read(t.Context(), Query{Indexes: []int{index}}); err == nil {
					s.Release()
				}
			}
		})
	})
}

// FuzzClotho also checks that skimming a record gives the tokens that reading it does.
func FuzzClotho(f *testing.F) {
	addFiles(f, "testdata/clotho/*/*_[03].npy")
	f.Fuzz(func(t *testing.T, file []byte) {
		fuzzcheck.Frugal(t, file, func() {
			words, _ := skimWords(sectionOf(file))
			pickle, err := clothoPickle(sectionOf(file))
			if err != nil {
				return
			}
			sequence, _, err := decodeClotho(must(io.ReadAll(pickle)), "words_ind", func(int64) error { return nil })
			if err != nil || len(file) > python.MaxSkimmedString {
				return
			}
			if len(sequence.Features)%sequence.Width != 0 || !slices.Equal(words, sequence.Tokens) {
				t.Errorf("read %v and skimmed %v", sequence, words)
			}
		})
	})
}

func FuzzVOC(f *testing.F) {
	f.Add(tarOf("./", untidyVOC))
	f.Add(yearsOfVOC("VOC2007", "VOC2012"))
	// The cost must not be the length of the folder's name times the number of ids.
	f.Add(tarOf(strings.Repeat("deep/", 2000), map[string]string{
		"ImageSets/Segmentation/val.txt": strings.Repeat("a\n", 5000),
	}))
	f.Fuzz(func(t *testing.T, archive []byte) {
		fuzzcheck.Frugal(t, archive, func() {
			splits, _ := indexVOC(sectionOf(archive))
			store := vocStore{splits: splits}
			for name, length := range store.Lengths() {
				for index := range min(length, 16) {
					q := Query{Indexes: []int{index}, Parameters: parameters{"split": name}}
					if s, err := store.Read(t.Context(), q); err == nil {
						s.Release()
					}
				}
			}
		})
	})
}
