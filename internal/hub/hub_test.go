package hub_test

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/refprep/refprep/internal/hub"
)

type files = map[string]string

var (
	blip = files{
		"config.json":              `{"model_type": "blip"}`,
		"preprocessor_config.json": "{\n  \"size\": 64\n}\n",
		"vocab.txt":                "[PAD]\n[UNK]\n[CLS]\n[SEP]\ndog\n",
	}
	clip = files{
		"config.json":              `{"model_type": "clip"}`,
		"preprocessor_config.json": `{}`,
		"vocab.json":               `{"a": 0, "b</w>": 1, "ab</w>": 2, "<|startoftext|>": 3, "<|endoftext|>": 4}`,
		"merges.txt":               "#version: 0.2\na b</w>\n",
	}
)

// with returns a folder with one file changed, or without it if text is "-".
func with(folder files, name, text string) files {
	changed := maps.Clone(folder)
	if changed[name] = text; text == "-" {
		delete(changed, name)
	}
	return changed
}

func checkRefused(t *testing.T, dir string, mentions ...string) {
	t.Helper()
	_, err := hub.Read(dir, hub.Torchvision)
	for _, word := range mentions {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want a mention of %s", err, word)
		}
	}
}

func TestWhatCannotBeReproducedIsNamed(t *testing.T) {
	const images, text, steps = "preprocessor_config.json", "tokenizer_config.json", "tokenizer.json"
	const model = `"model": {"type": "WordPiece", "vocab": {"[UNK]": 0}}`
	for _, c := range [][3]string{
		{"config.json", `{"model_type": "siglip"}`, `"siglip"`},
		{"config.json", `{"model_type": "blip", "auto_map": {"AutoProcessor": "code.Processor"}}`, "auto_map.AutoProcessor"},
		{"config.json", `{"model_type": "blip", "text_config": {"max_position_embeddings": 2048}}`, "max_position_embeddings"},
		{"processor_config.json", `{"processor_class": "Florence2Processor"}`, "Florence2Processor"},
		{"processor_config.json", `{"num_query_tokens": 32}`, "num_query_tokens"},
		{images, `{"processor_class": "Owlv2Processor"}`, "Owlv2Processor"},
		{images, `{"image_processor_type": "Qwen2VLImageProcessor"}`, "Qwen2VLImageProcessor"},
		{images, `{"resample": 1}`, "resample"},
		{images, `{"resample": null}`, "resample"},
		{images, `{"do_flip_channel_order": true}`, "do_flip_channel_order"},
		{images, `{"device": "cuda"}`, "cuda"},
		{images, `{"size": {"min_pixels": 9, "max_pixels": 99}}`, "min_pixels"},
		{images, `{"size": {"longest_edge": 99}}`, "longest_edge"},
		{images, `{"size": -3}`, "size is -3"},
		{images, `{"size": "big"}`, `size is "big"`},
		{images, `{"do_center_crop": true}`, "crop_size"},
		{images, `{"do_resize": "yes"}`, "true or false"},
		{images, `{"image_mean": [0.5, 0.5]}`, "image_mean"},
		{images, `{"image_mean": [0.5, null, 0.5]}`, "image_mean"},
		{text, `{"tokenizer_class": "T5Tokenizer"}`, "T5Tokenizer"},
		{text, `{"padding_side": "left"}`, "padding_side"},
		{text, `{"split_special_tokens": true}`, "split_special_tokens"},
		{text, `{"pad_token": null}`, "pad_token"},
		{text, `{"model_max_length": 1024}`, "model_max_length"},
		{text, `{"added_tokens_decoder": {"5": {"content": "x", "single_word": true}}}`, "single_word"},
		{steps, `{"model": {"type": "Unigram"}}`, "Unigram"},
		{steps, `{"model": {"type": "WordPiece", "continuing_subword_prefix": "@@"}}`, "continuing_subword_prefix"},
		{steps, `{"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}]}, ` + model + `}`, "NFKC"},
		{steps, `{"pre_tokenizer": {"type": "Metaspace"}, ` + model + `}`, "Metaspace"},
		{steps, `{"truncation": {"direction": "Left"}, ` + model + `}`, "Left"},
	} {
		checkRefused(t, writeFolder(t, with(blip, c[0], c[1])), c[0], c[2])
	}
}

func TestDamagedFileIsNamedWithItsCause(t *testing.T) {
	for _, c := range []struct {
		folder            files
		name, text, cause string
	}{
		{blip, "preprocessor_config.json", "-", "has no"},
		{blip, "preprocessor_config.json", "", "empty"},
		{blip, "preprocessor_config.json", "{\n  \"size\": 64,\n}", "line 3"},
		{blip, "preprocessor_config.json", "[]", "an object"},
		{blip, "config.json", "-", "model_type"},
		{blip, "config.json", "\xff\xd8\xff", "UTF-8"},
		{blip, "vocab.txt", "-", "has no"},
		{blip, "vocab.txt", "dog\n", "[UNK]"},
		{blip, "tokenizer.json", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
		{blip, "tokenizer.json", `{"model": {"vocab": {"[UNK]": 0, "do`, "not JSON"},
		{blip, "tokenizer.json", `{}`, "model is missing"},
		{blip, "tokenizer.json", `{"model": {"vocab": {"[UNK]": 2000000000}}}`, "2000000000"},
		{blip, "tokenizer.json", `{"model": {"vocab": {"[UNK]": 0, "a": 0}}}`, "both have"},
		{clip, "merges.txt", "-", "has no"},
		{clip, "merges.txt", "a b</w>\na\n", "line 2"},
		{clip, "merges.txt", "a c\n", "lacks"},
		{clip, "vocab.json", `{"a": "b"}`, "whole number"},
		{clip, "tokenizer.json", `{"model": {"vocab": {"a": 0}, "merges": [["a"]]}}`, "merges.0"},
	} {
		checkRefused(t, writeFolder(t, with(c.folder, c.name, c.text)), c.name, c.cause)
	}
}

func TestFileThatCannotBeReadIsRefusedAtOnce(t *testing.T) {
	for cause, create := range map[string]func(path string) error{
		"not a regular file": func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"regular file":       func(path string) error { return os.Mkdir(path, 0o700) },
		"is a link":          func(path string) error { return os.Symlink("../blobs/1234", path) },
		"larger than 32 MiB": func(path string) error {
			file := must(os.Create(path))
			defer file.Close()
			return file.Truncate(1 << 33)
		},
	} {
		dir := writeFolder(t, blip)
		if err := create(filepath.Join(dir, "tokenizer.json")); err != nil {
			t.Fatal(err)
		}
		checkRefused(t, dir, "tokenizer.json", cause)
	}
	checkRefused(t, filepath.Join(t.TempDir(), "openai/clip"), "downloads nothing")
	checkRefused(t, filepath.Join(writeFolder(t, blip), "config.json"), "Give the folder")
}

func TestFolderReadsTheSameHoweverItIsSaved(t *testing.T) {
	for _, folder := range []files{blip, clip, with(clip, "merges.txt", "#version: 0.2\ra b</w>\r")} {
		clean := writeFolder(t, folder)
		want := must(hub.Read(clean, hub.PIL))
		wantIDs, _ := want.Tokenizer.Encode(nil, "ab dog", 9, true)
		if folder["merges.txt"] != "" && wantIDs[1] != 2 {
			t.Errorf("the ids are %v", wantIDs)
		}
		links, marked, wide := t.TempDir(), files{}, files{}
		for name, text := range folder {
			if err := os.Symlink(filepath.Join(clean, name), filepath.Join(links, name)); err != nil {
				t.Fatal(err)
			}
			marked[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
			wide[name] = must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
		}
		for _, dir := range []string{links, writeFolder(t, marked), writeFolder(t, wide)} {
			got := must(hub.Read(dir, hub.PIL))
			if ids, _ := got.Tokenizer.Encode(nil, "ab dog", 9, true); !slices.Equal(ids, wantIDs) || !reflect.DeepEqual(got.Settings, want.Settings) {
				t.Errorf("got %v and %v, want %v and %v", ids, got.Settings, wantIDs, want.Settings)
			}
		}
	}
}

func TestIdleKeysOfPublishedFoldersAreAccepted(t *testing.T) {
	folder := with(blip, "preprocessor_config.json", `{"size": 64, "size_divisor": 32, "do_pad": true, "_valid_processor_keys": ["images"],
		"data_format": "channels_first", "device": null, "do_reduce_labels": false, "processor_class": "BlipProcessor"}`)
	folder["tokenizer_config.json"] = `{"name_or_path": "bert", "do_basic_tokenize": true, "never_split": null, "model_max_length": 1e30,
		"special_tokens_map_file": null, "clean_up_tokenization_spaces": true, "extra_special_tokens": {}, "processor_class": "BlipProcessor"}`
	if _, err := hub.Read(writeFolder(t, folder), hub.Torchvision); err != nil {
		t.Error(err)
	}
}
