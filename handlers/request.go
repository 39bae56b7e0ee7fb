package handlers

import (
	"mime"
	"slices"
	"strconv"
	"strings"

	"github.com/refprep/refprep/internal/form"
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

// readQuery returns a form that has read the request's query.
func (x *exchange) readQuery(schema form.Schema) (*form.Form, error) {
	f := form.New(schema, &x.server.config.Limits, x.memory)
	return f, f.ReadQuery(x.r.URL.RawQuery)
}

// readForm returns a form that has read the request's query and body. It needs a worker.
func (x *exchange) readForm(schema form.Schema) (*form.Form, error) {
	f, err := x.readQuery(schema)
	if err != nil {
		return nil, err
	}
	return f, f.ReadBody(x.r.Header.Get("Content-Type"), x.body)
}

// readRequest is readForm and options, for a route without parameters of its own.
func (x *exchange) readRequest(schema form.Schema) (*form.Form, *preprocess.Options, error) {
	f, err := x.readForm(schema)
	if err != nil {
		return nil, nil, err
	}
	options, err := x.options(f)
	return f, options, err
}

// options resolves a form's settings, and lets Accept choose the format if neither they nor their profile do.
func (x *exchange) options(f *form.Form) (*preprocess.Options, error) {
	resolve := x.server.config.Profiles.Resolve
	if f.Pipeline == option.Collation {
		resolve = preprocess.CollationOptions
	}
	options, err := resolve(f.Settings...)
	if err != nil {
		return nil, err
	}
	chosen := slices.ContainsFunc(f.Settings, func(s option.Setting) bool { return s.Name == "format" })
	if !chosen && options.Format == option.JSON {
		options.Format = acceptedFormat(strings.Join(x.r.Header.Values("Accept"), ","), f.Pipeline == option.Images && !f.TextOnly())
	}
	return options, nil
}

// acceptedFormat returns the format of the named type with the highest quality, the first among equals.
func acceptedFormat(accept string, hasImage bool) option.Format {
	best, bestQuality := option.JSON, 0.0
	for entry := range strings.SplitSeq(accept, ",") {
		mediaType, parameters, _ := mime.ParseMediaType(entry)
		quality, err := strconv.ParseFloat(parameters["q"], 64)
		if err != nil {
			quality = 1
		}
		format, ok := formatOfType[mediaType]
		if format == option.PNG { // Browsers name it whatever they ask for.
			ok = hasImage
		}
		if ok && quality > bestQuality {
			best, bestQuality = format, quality
		}
	}
	return best
}
