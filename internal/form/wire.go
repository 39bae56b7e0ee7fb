package form

import (
	"bytes"
	"maps"
	"mime"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/jsonwalk"
	"github.com/refprep/refprep/preprocess"
)

// ReadQuery reads a request's raw query. It comes before the body, which overrides it.
func (f *Form) ReadQuery(query string) error {
	err := f.readPairs("query", query)
	f.querySettings = len(f.Settings)
	return err
}

// ReadBody reads a multipart, JSON, URL-encoded or raw body.
func (f *Form) ReadBody(contentType string, body []byte) error {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	_, takesImage := f.field(imageField.name)
	switch {
	case len(body) == 0 && !isRawImage(mediaType):
		return nil
	case mediaType == "multipart/form-data":
		return f.readMultipart(body, parameters["boundary"])
	case mediaType == "application/json" || strings.HasSuffix(mediaType, "+json"):
		return f.readJSON(body)
	case isRawImage(mediaType) && takesImage && !f.Numbered:
		return f.add(imageField, 0, value{File: preprocess.File{Data: body}})
	case mediaType == "application/x-www-form-urlencoded" && f.TextOnly() && jsonwalk.First(body) != '{':
		if err := f.memory.Grow(2 * int64(len(body))); err != nil {
			return err
		}
		return f.readPairs("form", string(body))
	}
	return f.wrongType(contentType, body)
}

func isRawImage(mediaType string) bool {
	return strings.HasPrefix(mediaType, "image/") || mediaType == "application/octet-stream"
}

// wrongType guesses what the sender meant. curl calls any data a URL-encoded form unless told otherwise.
func (f *Form) wrongType(contentType string, body []byte) error {
	problem := "the body has no Content-Type"
	if contentType != "" {
		problem = "this route cannot read this body as Content-Type " + fault.Quote(contentType)
	}
	advice := "Send multipart/form-data (with curl, -F in place of -d) or application/json"
	start := body[:min(len(body), 512)]
	switch {
	case jsonwalk.First(body) == '{':
		advice = "It looks like JSON: send Content-Type: application/json (with curl, --json in place of -d)"
	case bytes.HasPrefix(body, []byte("--")):
		advice = "It looks like multipart: let the client set Content-Type, with its boundary"
	case f.Numbered || f.TextOnly():
	case !utf8.Valid(start) || bytes.IndexByte(start, 0) >= 0:
		advice = "To send an image as the whole body, set Content-Type: application/octet-stream " +
			"(with curl, --data-binary @photo.jpg -H 'Content-Type: application/octet-stream'), or use -F image=@photo.jpg"
	default:
		advice += ", as in -F image=@photo.jpg"
	}
	return fault.New(fault.BadRequest, "%s. %s", problem, advice)
}

func (f *Form) readPairs(where, text string) error {
	pairs, err := url.ParseQuery(text)
	if err != nil {
		return fault.New(fault.BadRequest, "the %s does not parse (%s). Percent-encode each value, %% as %%25 and ; as %%3B; curl has --url-query and --data-urlencode",
			where, fault.Clip(err.Error()))
	}
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		for _, value := range pairs[name] {
			if found, _, ok := f.lookUp(name); ok && found.kind == fileField && value != "" && !found.isJSONForFile([]byte(value)) {
				return fault.At(name, fault.BadRequest, "a file cannot go in the %s, and the service never fetches a URL. With curl, add -F %s=@FILE", where, name)
			}
			if err := f.addNamed(name, preprocess.File{Data: []byte(value)}); err != nil {
				return err
			}
		}
	}
	return nil
}
