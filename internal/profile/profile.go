// Package profile keeps named sets of options: the built-in ones, and those of a user's file. It runs nothing.
package profile

import (
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
)

// Profiles is a set of named options. It is safe for concurrent use.
type Profiles struct {
	all []*option.Set
}

// BuiltIn returns the profiles that reproduce the published pipelines.
func BuiltIn() *Profiles {
	profiles := &Profiles{}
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
		options.Profile = profile.name
		profiles.all = append(profiles.all, options)
	}
	return profiles
}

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
	name := baseName(settings)
	base := p.Get(name)
	if base == nil {
		return nil, fault.At("profile", fault.BadOption, "%s", fault.NoSuch("profile", name, p.Names()))
	}
	return base.With(settings...)
}

func baseName(settings []option.Setting) string {
	for _, setting := range slices.Backward(settings) {
		if name := strings.TrimSpace(setting.Value); setting.Name == "profile" && name != "" {
			return name
		}
	}
	return builtIn[0].name
}
