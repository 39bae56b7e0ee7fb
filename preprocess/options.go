package preprocess

import (
	"github.com/refprep/refprep/internal/limit"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/profile"
)

// Setting is the Name of an option of the HTTP API, and its Value as a query spells it.
type Setting = option.Setting

// Options holds a checked value for every option, each in a field named after it, such as MaxTokens.
// They come from Profiles.Resolve or CollationOptions, and their method With returns a changed copy.
type Options = option.Set

// Profiles is a set of named options. Its method Resolve returns the options of
// the profile that its settings name, changed by the other settings. Names lists the profiles.
// AddModel(name, folder) adds the profile of a Hugging Face model folder, and AddFile(path) those of a profile file.
// Once nothing more is added, it is safe for concurrent use.
type Profiles = profile.Profiles

// BuiltInProfiles returns the profiles that reproduce the published pipelines.
func BuiltInProfiles() *Profiles { return profile.BuiltIn() }

// LoadProfiles returns the built-in profiles and those of a profile file.
func LoadProfiles(path string) (*Profiles, error) {
	profiles := profile.BuiltIn()
	if err := profiles.AddFile(path); err != nil {
		return nil, err
	}
	return profiles, nil
}

// CollationOptions returns the options of a collation. A later setting overrides an earlier one.
func CollationOptions(settings ...Setting) (*Options, error) {
	return option.Collation.Defaults().With(settings...)
}

// Limits bounds what one request may ask for, with fields such as ImagePixels, Samples and Memory. Start from DefaultLimits.
type Limits = limit.Limits

// DefaultLimits returns the server's default limits.
func DefaultLimits() Limits { return limit.Default() }
