package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/tokenizer"
)

// A profile's name is also a path segment, under /v1/profiles and /v2/models.
var validProfileName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]*$`)

// Load returns the built-in profiles and those of a YAML file: a map from name to options,
// where profile names the one to start from, and vocab and lowercase select a WordPiece vocabulary.
func Load(path string) (*Profiles, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file := profileFile{profiles: BuiltIn(), folder: filepath.Dir(path), vocabularies: map[string]vocabulary{}}
	if err := file.load(text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file.profiles, nil
}

type profileFile struct {
	profiles     *Profiles
	folder       string
	pending      map[string]yaml.Node
	vocabularies map[string]vocabulary // By profile, for those that start from it.
}

type vocabulary struct {
	path  string // Empty for the embedded one.
	cased bool
}

func (f *profileFile) load(text []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := document.Decode(&f.pending); err != nil {
			return fmt.Errorf("expected a map from each profile's name to its options: %w", err)
		}
		for _, name := range slices.Sorted(maps.Keys(f.pending)) {
			if err := f.add(name, nil); err != nil {
				return err
			}
		}
	}
}

// add defines a pending profile, after the one that it starts from. waiting are those that start from it.
func (f *profileFile) add(name string, waiting []string) error {
	node, pending := f.pending[name]
	if !pending {
		return nil
	}
	delete(f.pending, name)
	settings, err := settingsOf(&node)
	if err != nil {
		return fmt.Errorf("profile %q: %w", name, err)
	}
	waiting = append(waiting, name)
	isBase := func(other string) bool { return strings.EqualFold(other, baseName(settings)) }
	if slices.ContainsFunc(waiting, isBase) && f.profiles.Get(baseName(settings)) == nil {
		return fmt.Errorf("profile %q: profile: it starts from itself, by way of %s", name, strings.Join(waiting, ", "))
	}
	for other := range f.pending {
		if isBase(other) {
			if err := f.add(other, waiting); err != nil {
				return err
			}
		}
	}
	if err := f.define(name, settings); err != nil {
		return fmt.Errorf("profile %q: %w", name, err)
	}
	return nil
}

func (f *profileFile) define(name string, settings []option.Setting) error {
	if !validProfileName.MatchString(name) {
		return errors.New("a name has only letters, digits and . _ + -, and starts with a letter or digit")
	}
	if f.profiles.Get(name) != nil {
		return errors.New("that name is taken. Choose another, and start from the first with the key profile")
	}
	inherited := f.vocabularies[strings.ToLower(baseName(settings))]
	chosen, others, err := f.chooseVocabulary(inherited, settings)
	if err != nil {
		return err
	}
	options, err := f.profiles.Resolve(others...)
	if err != nil {
		return err
	}
	if chosen != inherited {
		loaded, err := chosen.load()
		if err != nil {
			return err
		}
		options = options.WithTokenizer(loaded)
	}
	options.Profile = name
	f.vocabularies[strings.ToLower(name)] = chosen
	f.profiles.all = append(f.profiles.all, options)
	return nil
}

// chooseVocabulary applies the two keys that only a file may set, and returns the rest.
func (f *profileFile) chooseVocabulary(v vocabulary, settings []option.Setting) (_ vocabulary, others []option.Setting, _ error) {
	keys := append(option.Images.OptionNames(), "vocab", "lowercase")
	for _, setting := range settings {
		switch {
		case !slices.Contains(keys, setting.Name):
			return v, nil, fault.At(setting.Name, fault.UnknownField, "there is no such key. %s", fault.Suggest(setting.Name, keys))
		case setting.Value == "":
		case setting.Name == "vocab":
			v.path = setting.Value
			if !filepath.IsAbs(v.path) {
				v.path = filepath.Join(f.folder, v.path)
			}
		case setting.Name == "lowercase":
			lowercase, err := option.ParseBoolean(setting.Value)
			if err != nil {
				return v, nil, fmt.Errorf("lowercase: cannot be %q: %w", setting.Value, err)
			}
			v.cased = !lowercase
		default:
			others = append(others, setting)
		}
	}
	return v, others, nil
}

func (v vocabulary) load() (*tokenizer.Tokenizer, error) {
	if v.path == "" {
		return nil, errors.New("lowercase: the embedded vocabulary has no capitals. Name a cased one with the key vocab")
	}
	text, err := os.ReadFile(v.path)
	if err != nil {
		return nil, fmt.Errorf("vocab: %w (a relative path starts at the profile file's folder)", err)
	}
	loaded, err := tokenizer.New(text, !v.cased)
	if err != nil {
		return nil, fmt.Errorf("vocab: %s: %w", v.path, err)
	}
	return loaded, nil
}

var commentedColour = regexp.MustCompile(`^#[0-9A-Fa-f]{6}\b`)

// settingsOf keeps each value as it was typed: YAML would read the colour 000123 as a number.
func settingsOf(profile *yaml.Node) (settings []option.Setting, _ error) {
	var values map[string]yaml.Node
	if err := profile.Decode(&values); err != nil {
		return nil, fmt.Errorf("expected a map of options, indented under the name: %w", err)
	}
	for _, key := range profile.Content {
		if key.Value == "background" && commentedColour.MatchString(key.LineComment) {
			return nil, fmt.Errorf("background: line %d: YAML reads # as a comment. Write the colour without it", key.Line)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		node := values[key]
		var text string
		if node.Decode(&text) != nil {
			var members []string
			if node.Decode(&members) != nil {
				return nil, fmt.Errorf("%s: line %d: expected a value or a list of values (write TENSOR:NAME without a space)", key, node.Line)
			}
			list, _ := json.Marshal(members) // Strings always encode.
			text = string(list)
		}
		settings = append(settings, option.Setting{Name: key, Value: text})
	}
	return settings, nil
}
