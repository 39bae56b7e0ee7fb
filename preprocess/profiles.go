package preprocess

import (
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/fault"
)

// builtIn lists how each profile differs from the declared defaults. The first is the default profile.
var builtIn = []struct {
	name     string
	settings []Setting
}{
	{"cgformer", nil},
	{"lavt", []Setting{{"resize_mask", "true"}}},
	{"caris", []Setting{{"size", "448"}, {"resize_mask", "true"}}},
	{"rela", []Setting{{"dtype", "uint8"}, {"resize_mask", "true"}}},
	{"mmdet", []Setting{
		{"size", "1333x800"}, {"keep_ratio", "true"}, {"filter", "opencv-linear"}, {"rescale", "false"},
		{"mean", "123.675,116.28,103.53"}, {"std", "58.395,57.12,57.375"}, {"pad_multiple", "32"},
		{"resize_mask", "true"}, {"mask_dtype", "uint8"},
	}},
	{"voc", []Setting{
		{"size", "none"}, {"rescale", "false"}, {"mean", "0"}, {"std", "1"}, {"layout", "hwc"},
		{"auto_orient", "false"}, {"mask_dtype", "float32"},
	}},
}

// Profiles is a set of named options. It is safe for concurrent use.
type Profiles struct {
	all []*Options
}

// BuiltInProfiles returns the profiles that reproduce the published pipelines.
func BuiltInProfiles() *Profiles {
	profiles := &Profiles{}
	for _, profile := range builtIn {
		options, err := Images.defaults().with(profile.settings)
		if err != nil {
			panic(err)
		}
		options.profile = profile.name
		profiles.all = append(profiles.all, options)
	}
	return profiles
}

// Names returns the profiles' names, the built-in ones first.
func (p *Profiles) Names() []string {
	var names []string
	for _, options := range p.all {
		names = append(names, options.profile)
	}
	return names
}

// Get returns the profile of that name in any letter case, or nil.
func (p *Profiles) Get(name string) *Options {
	if i := slices.IndexFunc(p.all, func(o *Options) bool { return strings.EqualFold(o.profile, name) }); i >= 0 {
		return p.all[i]
	}
	return nil
}

// Resolve returns the options of the profile that the settings name, changed by the other settings.
// A later setting overrides an earlier one, and an empty value counts as absent.
func (p *Profiles) Resolve(settings ...Setting) (*Options, error) {
	name := baseName(settings)
	base := p.Get(name)
	if base == nil {
		return nil, fault.At("profile", fault.BadOption, "there is no profile %s. %s The profiles are %s",
			fault.Quote(name), fault.Suggest(name, p.Names()), strings.Join(p.Names(), ", "))
	}
	return base.with(settings)
}

func baseName(settings []Setting) string {
	for _, setting := range slices.Backward(settings) {
		if name := strings.TrimSpace(setting.Value); setting.Name == "profile" && name != "" {
			return name
		}
	}
	return builtIn[0].name
}
