package handlers

import (
	"mime"
	"slices"
	"strconv"
	"strings"

	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/preprocess"
)

var formatOfType = map[string]option.Format{
	"application/json":          option.JSON,
	"application/x-safetensors": option.Safetensors,
	"application/octet-stream":  option.Safetensors,
	"application/x-npz":         option.NPZ,
	"image/png":                 option.PNG,
}

// options resolves a form's settings, and lets Accept choose the format if neither they nor their profile do.
func (x *exchange) options(f *form) (*preprocess.Options, error) {
	resolve := x.server.config.Profiles.Resolve
	if f.pipeline == option.Collation {
		resolve = preprocess.CollationOptions
	}
	options, err := resolve(f.settings...)
	if err != nil {
		return nil, err
	}
	chosen := slices.ContainsFunc(f.settings, func(s option.Setting) bool { return s.Name == "format" && strings.TrimSpace(s.Value) != "" })
	if !chosen && options.Format == option.JSON {
		options.Format = f.acceptedFormat(strings.Join(x.r.Header.Values("Accept"), ","))
	}
	return options, nil
}

// acceptedFormat returns the format of the named type with the highest quality, the first among equals.
func (s *schema) acceptedFormat(accept string) option.Format {
	best, bestQuality := option.JSON, 0.0
	for entry := range strings.SplitSeq(accept, ",") {
		mediaType, parameters, _ := mime.ParseMediaType(entry)
		quality, err := strconv.ParseFloat(parameters["q"], 64)
		if err != nil {
			quality = 1
		}
		format, ok := formatOfType[mediaType]
		if format == option.PNG { // Browsers name it whatever they ask for.
			ok = s.pipeline == option.Images && !s.textOnly()
		}
		if ok && quality > bestQuality {
			best, bestQuality = format, quality
		}
	}
	return best
}
