package dataset

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/refprep/refprep/internal/fault"
)

// secondRain is item 2 of the development split, and the second caption of the clip of item 1.
const secondRain = "development/clotho_file_rain.wav_1.npy"

func TestClothoOutputField(t *testing.T) {
	store, want := mount(t, kindClotho, "testdata/clotho"), expected(t, "evaluation")[1]
	s := read(t, store, parameters{"split": "Evaluation", "output_field": "CHARS_IND"}, 1)
	if got := s.Sequences[0].Tokens; !slices.Equal(got, want.Tokens["chars_ind"]) {
		t.Errorf("got the tokens %v", got)
	}
	if got := s.Records[0].(clothoRecord).References[1]; !slices.Equal(got, want.Tokens["words_ind"]) {
		t.Errorf("got the reference %v", got)
	}
	refused(t, store, parameters{"output_field": "caption"}, 0, fault.BadOption, "output_field", "chars_ind, words_ind")
}

func TestClothoIgnoresStrayFiles(t *testing.T) {
	root := scratchCopy(t, "clotho")
	for _, name := range []string{
		"words_list.p", "logs/run.txt", ".trash/clotho_file_a.wav_0.npy",
		"development/.DS_Store", "development/._clotho_file_rain.wav_0.npy", "development/mean.npy",
		"development/clotho_file_rain.wav_0.npy.bak", "development/clotho_file_folder.wav_0.npy/x",
	} {
		path := filepath.Join(root, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte("stray"), 0o600))
	}
	check(t, os.Symlink("evaluation", filepath.Join(root, "test")))
	want := map[string]int{"development": 8, "evaluation": 5, "test": 5}
	if got := mount(t, kindClotho, root).Lengths(); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestClothoDamageStaysLocal(t *testing.T) {
	root := scratchCopy(t, "clotho")
	store, path := mount(t, kindClotho, root), filepath.Join(root, secondRain)
	sound := must(os.ReadFile(path))
	replace := func(old, with string) []byte { return bytes.ReplaceAll(sound, []byte(old), []byte(with)) }
	for cause, data := range map[string][]byte{
		"not a .npy":        {},
		"cut short":         sound[:len(sound)/2],
		"record array":      replace("_reconstruct", "_reconstrukt"),
		"features: it is":   replace("features", "feathers"),
		"shape [3 65]":      replace("K\x03K\x40", "K\x03K\x41"),
		"shape [3 0]":       replace("K\x03K\x40", "K\x03K\x00"),
		"words_ind: it has": replace("\x02i8", "\x02f8"),
		"file_name":         replace("file_name", "file_nome"),
	} {
		check(t, os.WriteFile(path, data, 0o600))
		refused(t, store, nil, 2, fault.BadSequence, "index", cause)
	}
	check(t, os.Remove(path))
	refused(t, store, nil, 2, fault.BadSequence, "index", `record 2 is damaged: "clotho_file_rain.wav_1.npy"`)

	references := read(t, store, nil, 1).Records[0].(clothoRecord).References
	if len(references) != 5 || references[0] == nil || references[1] != nil {
		t.Errorf("got the references %v, want the second of five to be nil", references)
	}
}

func TestClothoNeverOpensTheNameInARecord(t *testing.T) {
	root := scratchCopy(t, "clotho")
	path := filepath.Join(root, secondRain)
	check(t, os.WriteFile(path, bytes.ReplaceAll(must(os.ReadFile(path)), []byte("rain.wav"), []byte("Wind.wav")), 0o600))
	record := read(t, mount(t, kindClotho, root), nil, 2).Records[0].(clothoRecord)
	if record.FileName != "Wind.wav" || len(record.References) != 5 {
		t.Errorf("got %v, want the five references of rain.wav", record)
	}
}
