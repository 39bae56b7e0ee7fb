// Package profile keeps named sets of options: the built-in ones, those of model folders, and those of a user's file.
// It runs nothing.
package profile

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/hub"
	"github.com/refprep/refprep/internal/option"
)

// Profiles is a set of named options. Once nothing more is added, it is safe for concurrent use.
type Profiles struct {
	all []*option.Set
	// replaceable are the built-in profiles that give way to a user's of the same name.
	replaceable []*option.Set
	warnings    []string
	predictors  map[string]string
}

// BuiltIn returns the profiles that reproduce the published pipelines.
func BuiltIn() *Profiles {
	profiles := &Profiles{predictors: map[string]string{}}
	for _, profile := range builtIn {
		settings := option.RecipeOf(profile.name)
		for pair := range strings.FieldsSeq(profile.settings) {
			name, value, _ := strings.Cut(pair, "=")
			settings = append(settings, option.Setting{Name: name, Value: value})
		}
		options, err := option.Images.Defaults().With(settings...)
		if err != nil {
			panic(err)
		}
		profiles.put(profile.name, options)
	}
	profiles.replaceable = slices.Clone(profiles.all[reservedNames:])
	return profiles
}

// AddModel adds a profile that reproduces the processor in a Hugging Face model folder, with its default backend.
func (p *Profiles) AddModel(name, folder string) error {
	if err := p.checkName(name); err != nil {
		return err
	}
	options, err := modelOptions(folder, hub.Torchvision)
	if err == nil {
		p.put(name, options)
	}
	return err
}

func modelOptions(folder string, backend hub.Backend) (*option.Set, error) {
	model, err := hub.Read(folder, backend)
	if err != nil {
		return nil, err
	}
	options := option.Images.Defaults()
	if model.Tokenizer != nil {
		options = options.WithTokenizer(model.Tokenizer)
	}
	return options.With(append(option.RecipeOf(model.Family), model.Settings...)...)
}

// A profile's name is also a path segment, under /v1/profiles and /v2/models.
var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]*$`)

func (p *Profiles) checkName(name string) error {
	if !validName.MatchString(name) {
		return errors.New("a name has only letters, digits and . _ + -, and starts with a letter or digit")
	}
	if taken := p.Get(name); taken != nil && !slices.Contains(p.replaceable, taken) {
		return errors.New("that name is taken. Choose another; in a file, the key profile starts from the first")
	}
	return nil
}

func (p *Profiles) put(name string, options *option.Set) {
	options.Profile = name
	replaced := p.Get(name)
	p.all = append(slices.DeleteFunc(p.all, func(o *option.Set) bool { return o == replaced }), options)
}

// Warnings tells of what was added without fault, and is probably not what its author meant.
func (p *Profiles) Warnings() []string { return p.warnings }

// Predictors returns, by profile, the URLs that a file gave with the key predictor. They are no options, since callers see those.
func (p *Profiles) Predictors() map[string]string { return maps.Clone(p.predictors) }

// Names returns the profiles' names, the built-in ones first.
func (p *Profiles) Names() []string {
	var names []string
	for _, options := range p.all {
		names = append(names, options.Profile)
	}
	return names
}

// Get returns the profile of that name in any letter case, or nil.
func (p *Profiles) Get(name string) *option.Set {
	if i := slices.IndexFunc(p.all, func(o *option.Set) bool { return strings.EqualFold(o.Profile, name) }); i >= 0 {
		return p.all[i]
	}
	return nil
}

// Resolve returns the options of the profile that the settings name, changed by the other settings.
// A later setting overrides an earlier one, and an empty value counts as absent.
func (p *Profiles) Resolve(settings ...option.Setting) (*option.Set, error) {
	base, err := p.base(settings)
	if err != nil {
		return nil, err
	}
	return base.With(settings...)
}

func (p *Profiles) base(settings []option.Setting) (*option.Set, error) {
	name := baseName(settings)
	if base := p.Get(name); base != nil {
		return base, nil
	}
	return nil, fault.At("profile", fault.BadOption, "%s", fault.NoSuch("profile", name, p.Names()))
}

func baseName(settings []option.Setting) string {
	for _, setting := range slices.Backward(settings) {
		if name := strings.TrimSpace(setting.Value); setting.Name == "profile" && name != "" {
			return name
		}
	}
	return builtIn[0].name
}
