package profile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/hub"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/tokenizer"
)

// fileKeys are those that a file may set besides the options. They name files and servers, which a request may not do.
var fileKeys = []string{"model", "backend", "vocab", "lowercase", "predictor"}

// AddFile adds the profiles of a YAML file: a map from name to options. The key profile names the one to start from,
// or else model a Hugging Face folder, with its backend. vocab and lowercase select a WordPiece vocabulary,
// and predictor is the URL of the profile's model.
func (p *Profiles) AddFile(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	file := profileFile{profiles: p, folder: filepath.Dir(path), vocabularies: map[string]vocabulary{}}
	if err := file.load(text); err != nil {
		return fmt.Errorf("%s: %w", path, blameTyping(text, err))
	}
	if len(file.vocabularies) == 0 {
		p.warnings = append(p.warnings, path+" defines no profile: it is empty, or has only comments")
	}
	return nil
}

type profileFile struct {
	profiles     *Profiles
	folder       string
	pending      map[string]yaml.Node
	vocabularies map[string]vocabulary // Of each profile so far, for those that start from it.
}

type vocabulary struct {
	path  string // Empty if no key vocab gave it.
	cased bool
}

func (f *profileFile) load(text []byte) error {
	for profiles, err := range documents(text) {
		if err != nil {
			return err
		}
		f.pending = profiles
		for _, name := range slices.Sorted(maps.Keys(f.pending)) {
			if err := f.add(name, nil); err != nil {
				return err
			}
		}
	}
	return nil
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
		return inProfile(name, &node, err)
	}
	isBase := func(other string) bool { return strings.EqualFold(other, baseName(settings)) }
	// A profile may start from the built-in one that it replaces.
	if slices.ContainsFunc(waiting, isBase) || isBase(name) && f.profiles.Get(name) == nil {
		return inProfile(name, &node, errKey("profile", "it starts from itself, by way of %s", strings.Join(append(waiting, name), ", ")))
	}
	for other := range f.pending {
		if isBase(other) {
			if err := f.add(other, append(waiting, name)); err != nil {
				return err
			}
		}
	}
	return inProfile(name, &node, f.define(name, settings))
}

func (f *profileFile) define(name string, settings []option.Setting) error {
	if err := f.profiles.checkName(name); err != nil {
		return err
	}
	files, options, err := splitSettings(settings)
	if err != nil {
		return err
	}
	base, err := f.base(files, options)
	if err != nil {
		return err
	}
	inherited := f.vocabularies[strings.ToLower(base.Profile)]
	chosen, err := f.chooseVocabulary(inherited, files)
	if err != nil {
		return err
	}
	if chosen != inherited {
		loaded, err := chosen.load()
		if err != nil {
			return err
		}
		base = base.WithTokenizer(loaded)
	}
	changed, err := base.With(options...)
	if err != nil {
		return err
	}
	f.vocabularies[strings.ToLower(name)] = chosen
	if url := cmp.Or(files["predictor"], f.profiles.predictors[base.Profile]); url != "" {
		f.profiles.predictors[name] = url
	}
	f.profiles.put(name, changed)
	return nil
}

// splitSettings parts the fileKeys from the options. An empty value counts as absent.
func splitSettings(settings []option.Setting) (files map[string]string, options []option.Setting, _ error) {
	files = map[string]string{}
	keys := append(option.Images.OptionNames(), fileKeys...)
	for _, setting := range settings {
		switch {
		case !slices.Contains(keys, setting.Name):
			return nil, nil, errKey(setting.Name, "there is no such key. %s", fault.Suggest(setting.Name, keys))
		case setting.Value == "":
		case slices.Contains(fileKeys, setting.Name):
			files[setting.Name] = setting.Value
		default:
			options = append(options, setting)
		}
	}
	return files, options, nil
}

// base returns the options that a profile starts from.
func (f *profileFile) base(files map[string]string, options []option.Setting) (*option.Set, error) {
	folder, backend := files["model"], hub.Backend(strings.ToLower(strings.TrimSpace(files["backend"])))
	switch {
	case folder == "" && backend != "":
		return nil, errKey("backend", "it says how to read a model folder. Name one with the key model, in the same profile")
	case folder == "":
		return f.profiles.base(options)
	case slices.ContainsFunc(options, func(s option.Setting) bool { return s.Name == "profile" }):
		return nil, errKey("model", "both this key and profile say where to start. Keep one")
	case backend == "":
		backend = hub.Torchvision
	case backend != hub.Torchvision && backend != hub.PIL:
		return nil, errKey("backend", "cannot be %s: write %s or %s", fault.Quote(string(backend)), hub.Torchvision, hub.PIL)
	}
	base, err := modelOptions(f.resolve(folder), backend)
	if errors.Is(err, os.ErrNotExist) {
		return nil, errKey("model", "%v. A relative path starts at the profile file's folder", err)
	} else if err != nil {
		return nil, errKey("model", "%s: %v", f.resolve(folder), err)
	}
	return base, nil
}

func (f *profileFile) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.folder, path)
}

func (f *profileFile) chooseVocabulary(v vocabulary, files map[string]string) (vocabulary, error) {
	if path, given := files["vocab"]; given {
		v.path = f.resolve(path)
	}
	if text, given := files["lowercase"]; given {
		lowercase, err := option.ParseBoolean(strings.TrimSpace(text))
		if err != nil {
			return v, errKey("lowercase", "cannot be %s: %v", fault.Quote(text), err)
		}
		v.cased = !lowercase
	}
	return v, nil
}

func (v vocabulary) load() (*tokenizer.Tokenizer, error) {
	if v.path == "" {
		return nil, errKey("lowercase", "it applies to the vocabulary that the key vocab names. Name a cased one there")
	}
	text, err := os.ReadFile(v.path)
	if err != nil {
		return nil, errKey("vocab", "%v (a relative path starts at the profile file's folder)", err)
	}
	loaded, err := tokenizer.New(text, !v.cased)
	if err != nil {
		return nil, errKey("vocab", "%s: %v", v.path, err)
	}
	return loaded, nil
}

func errKey(key, format string, args ...any) error {
	return fault.At(key, fault.BadOption, format, args...)
}
