package handlers

import (
	"bytes"
	"encoding/base64"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/preprocess"
)

func (f *form) readJSON(body []byte) error {
	return readJSONObject(body, func(r jsonReader, name string) error {
		if name == "samples" && f.numbered {
			return r.list("samples", func(i int) error { return f.readSample(r, i) })
		}
		if found, sample, ok := f.lookUp(name); ok {
			return f.readField(r, found, sample)
		}
		return f.readOption(r, name)
	})
}

func (f *form) readSample(r jsonReader, sample int) error {
	if err := f.reach(sample); err != nil {
		return err
	}
	return r.object("each of samples", func(r jsonReader, name string) error {
		if found, ok := f.field(name); ok {
			return f.readField(r, found, sample)
		}
		advice := f.suggest(name, nil, func(own field) string { return own.name })
		if f.pipeline.Option(name) != nil {
			advice = `Options hold for all samples: put it beside "samples"`
		}
		return fault.At(fault.Numbered(fault.Clip(name), sample), fault.UnknownField, "a sample has no such field. %s", advice)
	})
}

func (f *form) readOption(r jsonReader, name string) error {
	value, err := r.value()
	if err != nil {
		return err
	}
	switch value.Kind() {
	case 'n':
		value = nil
	case '"':
		if value, err = unquote(value, f.memory); err != nil {
			return fault.In(fault.Clip(name), err)
		}
	}
	return f.set(name, value)
}

func (f *form) readField(r jsonReader, to field, sample int) error {
	if r.peek() == '[' && (to.kind == fileField || to.kind == textField) {
		// An empty member of a list is never absent, since the later ones would move up.
		return r.list(to.name, func(int) error {
			value, err := r.value()
			if err != nil {
				return err
			}
			return f.addJSON(to, sample, value)
		})
	}
	value, err := r.value()
	if err != nil {
		return err
	}
	if value.Kind() == 'n' || string(value) == `""` && to != expressionField {
		return nil
	}
	return f.addJSON(to, sample, value)
}

func (f *form) addJSON(to field, sample int, value jsontext.Value) (err error) {
	data := []byte(value)
	switch {
	case value.Kind() == '"':
		data, err = unquote(value, f.memory)
		if err == nil && (to.kind == fileField || to.kind == npyField && !looksLikeList(data)) {
			data, err = decodeFileText(data)
		}
	case to.kind == fileField:
		err = fault.New(fault.BadRequest, "send the file as a string: base64, or a data: URL")
	case to.kind == textField:
		err = fault.New(fault.BadRequest, "send a string, or a list of strings")
	}
	if err != nil {
		return fault.In(f.nameOf(to, sample), err)
	}
	return f.add(to, sample, preprocess.File{Data: data})
}

var urlScheme = regexp.MustCompile(`^(?i:data:|blob:|[a-z][a-z0-9]*://)`)

// isURL is true of a data: URL too.
func isURL(text []byte) bool { return urlScheme.Match(text[:min(len(text), 16)]) }

// decodeFileText decodes base64 of either alphabet, or a data: URL, in place.
func decodeFileText(text []byte) ([]byte, error) {
	text = bytes.TrimSpace(text)
	if isURL(text) {
		prefix, rest, _ := bytes.Cut(text, []byte(","))
		if !bytes.EqualFold(text[:len("data")], []byte("data")) {
			return nil, fault.New(fault.BadRequest, "this is a URL, and the service never fetches one. Download the file and send its bytes")
		}
		if !bytes.HasSuffix(prefix, []byte(";base64")) {
			return nil, fault.New(fault.BadRequest, "this data: URL is not base64. Send one that starts like data:image/png;base64,")
		}
		text = rest
	}
	encoding := base64.RawStdEncoding
	if bytes.IndexByte(text, '-') >= 0 || bytes.IndexByte(text, '_') >= 0 {
		encoding = base64.RawURLEncoding
	}
	// The decoder writes only behind what it has read.
	n, err := encoding.Decode(text, bytes.TrimRight(text, "=\r\n"))
	if err != nil {
		return nil, fault.New(fault.BadRequest, "this is not base64 (%v). Send the file's bytes as base64 or a data: URL, not its path or URL", err)
	}
	return text[:n], nil
}
