package profile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func loadText(t *testing.T, text string) (*Profiles, error) {
	t.Helper()
	folder := t.TempDir()
	const words = "[PAD]\n[UNK]\n[CLS]\n[SEP]\ndog\nDog\n"
	for name, content := range map[string]string{
		"profiles.yaml": text, "words.txt": words,
		"vocab.txt": words, "preprocessor_config.json": `{"processor_class": "GroundingDinoProcessor"}`,
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	profiles := BuiltIn()
	return profiles, profiles.AddFile(filepath.Join(folder, "profiles.yaml"))
}

func jsonOf(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// testdata/profiles-v1.yaml is the stored format. Every later version must read it with the same result.
func TestProfileFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	stored, err := os.ReadFile("testdata/profiles-v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	clean := string(stored)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	want, err := BuiltIn().Resolve(settings("profile=lavt&size=320x200&flip=true&mean=0.5&std=0.1,0.2,0.3&background=000120&" +
		"outputs=pixel_values:x,input_ids&max_tokens=8")...)
	if err != nil {
		t.Fatal(err)
	}
	want.Profile, want.Tokenizer = "Child", "custom"
	for name, text := range map[string]string{
		"clean": clean, "byte order mark": "\uFEFF" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16": string(wide),
		"document markers": "---\n" + clean + "---\n",
	} {
		profiles, err := loadText(t, text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := jsonOf(t, profiles.Get("child")); got != jsonOf(t, want) {
			t.Errorf("%s gave %s", name, got)
		}
		for profile, ids := range map[string][]int32{"parent": {2, 5, 3}, "child": {2, 4, 3}, "plain": {101, 3899, 102}} {
			if got, _ := profiles.Get(profile).Vocabulary().Encode(nil, "Dog", 8, false); !slices.Equal(got, ids) {
				t.Errorf("%s: %s gave the ids %v", name, profile, got)
			}
		}
	}
}

func TestWrongProfileFileNamesProfileAndKey(t *testing.T) {
	for text, mentions := range map[string][]string{
		"a:\n  sise: 3":                          {`"a"`, "sise", `"size"`},
		"a:\n  size: big":                        {`"a"`, "size", "big"},
		"a:\n  size: 1\n  size: 2":               {`"a"`, "size", "already"},
		"a: {}\na: {}":                           {`"a"`, "already"},
		"a: {}\nA: {}":                           {"taken"},
		"a:\n  mean: 128":                        {`"a"`, "mean", "rescale"},
		"a:\n  outputs: [pixels]":                {`"a"`, "outputs", "pixel_values"},
		"a:\n  outputs:\n  - pixel_values: x":    {`"a"`, "outputs", "line 2"},
		"a:\n  background: #ffffff\n  size: 3":   {`"a"`, "background", "comment"},
		"a:\n  profile: lavd":                    {`"a"`, "profile", `"lavt"`},
		"a: {profile: b}\nb: {profile: a}":       {"itself", "a, b"},
		"a:\n  vocab: none.txt":                  {`"a"`, "vocab", "none.txt"},
		"a:\n  lowercase: false":                 {`"a"`, "lowercase", "vocab"},
		"lavt:\n  size: 3":                       {`"lavt"`, "taken"},
		"a/b: {}":                                {`"a/b"`, "letters"},
		"size: 3":                                {`"size"`, "map of options"},
		"- a":                                    {"map from"},
		"a:\n\tsize: 3":                          {"line 2", "tab"},
		"a:\n\u00a0\u00a0size: 3":                {"line 2", "no-break", "U+00A0"},
		"a:\n  size:\u00a03":                     {"line 2", "no-break"},
		"# a:\u00a0b\na:\n  flip: 1\n  size: x":  {"line 4", "size"},
		"a:\n  size:3":                           {"line 2", "space after each colon"},
		"a:\n  mean: [1, x]":                     {`cannot be "1,x"`},
		"```yaml\na: {}\n```":                    {"line 1", "Markdown"},
		"a: {model: nowhere}":                    {"line 1", "model", "nowhere"},
		"a: {model: ., profile: clip}":           {"model", "Keep one"},
		"a: {model: ., backend: numpy}":          {"backend", "torchvision or pil"},
		"a: {backend: pil}":                      {"backend", "model"},
		"a: {tokenizer: custom}":                 {"tokenizer", "vocab"},
		"clip: {profile: z}\nz: {profile: clip}": {"itself"},
		"clip: {}\nCLIP: {}":                     {"taken"},
	} {
		_, err := loadText(t, text)
		for _, word := range mentions {
			if err == nil || !strings.Contains(err.Error(), word) {
				t.Errorf("%q gave %v, want a mention of %s", text, err, word)
			}
		}
	}
}

func TestStoredFileKeepsItsMeaningWhereItUsesANewName(t *testing.T) {
	for _, profile := range builtIn[reservedNames:] {
		// The children sort before and after their parent, and one is in a later document.
		text := strings.ReplaceAll("a: {profile: NAME}\nNAME: {size: 99, vocab: words.txt}\nz: {profile: NAME}\n---\nlater: {profile: NAME}",
			"NAME", strings.ToUpper(profile.name))
		profiles, err := loadText(t, text)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := BuiltIn().Resolve(settings("size=99")...)
		for _, name := range []string{"a", profile.name, "z", "later"} {
			got := profiles.Get(name)
			want.Profile, want.Tokenizer = got.Profile, "custom"
			if ids, _ := got.Vocabulary().Encode(nil, "dog", 8, false); jsonOf(t, got) != jsonOf(t, want) || !slices.Equal(ids, []int32{2, 4, 3}) {
				t.Errorf("beside %s, %s is %s with the ids %v", profile.name, name, jsonOf(t, got), ids)
			}
		}
		if len(profiles.Names()) != len(builtIn)+3 {
			t.Errorf("the names are %v", profiles.Names())
		}
	}
}

func TestProfileMayStartFromTheBuiltInOneThatItReplaces(t *testing.T) {
	profiles, err := loadText(t, "clip: {profile: clip, size: 336}")
	if err != nil {
		t.Fatal(err)
	}
	if got := profiles.Get("clip"); got.Size.Width != 336 || got.Tokenizer != "clip" {
		t.Errorf("got %s", jsonOf(t, got))
	}
}

func TestFileWithoutProfilesOpensWithAWarning(t *testing.T) {
	for text, warnings := range map[string]int{"": 1, "\ufeff# Later.\n": 1, "---\n": 1, "a:": 0} {
		if profiles, err := loadText(t, text); err != nil || len(profiles.Warnings()) != warnings {
			t.Errorf("%q gave %v and the warnings %q", text, err, profiles.Warnings())
		}
	}
}

func TestKeysOverrideAFolderWhichGivesItsRecipe(t *testing.T) {
	profiles, err := loadText(t, "dino: {model: ., backend: PIL, size: 640x480}\nchild: {profile: dino, truncate: true}")
	if err != nil {
		t.Fatal(err)
	}
	want, _ := BuiltIn().Resolve(settings("profile=grounding-dino&filter=pillow-bilinear&arithmetic=numpy&size=640x480&truncate=true")...)
	want.Profile, want.Tokenizer = "child", "custom"
	if got := jsonOf(t, profiles.Get("child")); got != jsonOf(t, want) {
		t.Errorf("got  %s\nwant %s", got, jsonOf(t, want))
	}
}
