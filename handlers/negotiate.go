package handlers

import (
	"mime"
	"slices"
	"strconv"
	"strings"

	"github.com/refprep/refprep/preprocess"
)

var formatOfType = map[string]preprocess.Format{
	"application/json":          preprocess.JSON,
	"application/x-safetensors": preprocess.Safetensors,
	"application/octet-stream":  preprocess.Safetensors,
	"application/x-npz":         preprocess.NPZ,
	"image/png":                 preprocess.PNG,
}

// options resolves a form's settings, and lets Accept choose the format if neither they nor their profile do.
func (x *exchange) options(f *form) (*preprocess.Options, error) {
	resolve := x.server.config.Profiles.Resolve
	if f.pipeline == preprocess.Collation {
		resolve = preprocess.CollationOptions
	}
	options, err := resolve(f.settings...)
	accepted := f.acceptedFormat(strings.Join(x.r.Header.Values("Accept"), ","))
	if err != nil || options.Format() != preprocess.JSON || accepted == preprocess.JSON {
		return options, err
	}
	return resolve(slices.Insert(f.settings, 0, preprocess.Setting{Name: "format", Value: string(accepted)})...)
}

// acceptedFormat returns the format of the named type with the highest quality, the first among equals.
func (s *schema) acceptedFormat(accept string) preprocess.Format {
	best, bestQuality := preprocess.JSON, 0.0
	for entry := range strings.SplitSeq(accept, ",") {
		mediaType, parameters, _ := mime.ParseMediaType(entry)
		quality, err := strconv.ParseFloat(parameters["q"], 64)
		if err != nil {
			quality = 1
		}
		format, ok := formatOfType[mediaType]
		if format == preprocess.PNG { // Browsers name it whatever they ask for.
			ok = s.pipeline == preprocess.Images && !s.textOnly()
		}
		if ok && quality > bestQuality {
			best, bestQuality = format, quality
		}
	}
	return best
}
