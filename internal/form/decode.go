package form

import (
	"bytes"
	"net/url"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/segmentio/asm/base64"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/jsonwalk"
	"github.com/refprep/refprep/internal/pool"
	"github.com/refprep/refprep/preprocess"
)

// decode returns what was sent for a sample's field, as the bytes of its files or texts. It can be called only once.
func (f *Form) decode(of field, sample int) (files []preprocess.File, _ error) {
	for _, v := range f.samples[sample][of] {
		var err error
		switch {
		case v.encoding == jsonValue:
			v.Data, err = f.decodeJSON(of, v.Data)
		case v.encoding == formPart && of.kind == fileField && isURL(v.Data):
			v.Data, err = f.decodeFileText(v.Data)
		}
		if err != nil {
			return nil, fault.In(f.nameOf(of, sample), err)
		}
		files = append(files, v.File)
	}
	return files, nil
}

func (f *Form) decodeJSON(of field, text []byte) ([]byte, error) {
	switch {
	case text[0] == '"':
		text, err := f.unquote(text)
		if err != nil || of.kind == textField || of.kind == jsonField || of.isJSONForFile(text) {
			return text, err
		}
		return f.decodeFileText(text)
	case of.isJSONForFile(text):
		return text, nil
	case of == maskField:
		return nil, fault.New(fault.BadRequest, "send a file as a string (base64, or a data: URL), or a COCO segmentation")
	case of.kind == fileField:
		return nil, fault.New(fault.BadRequest, "send the file as a string: base64, or a data: URL")
	case of.kind == textField:
		return nil, fault.New(fault.BadRequest, "send a string, or a list of strings")
	}
	return text, nil
}

// isJSONForFile reports whether text is the JSON that the field takes in place of a file: a COCO segmentation, or an array's rows.
func (of field) isJSONForFile(text []byte) bool {
	first := jsonwalk.First(text)
	return of == maskField && (first == '[' || first == '{') || of.kind == npyField && first == '['
}

var errNotUTF8 = fault.New(fault.BadText, "the text is not UTF-8, or has half of a surrogate pair. Encode it as UTF-8")

// unquote returns the text of a JSON string, in place.
func (f *Form) unquote(quoted []byte) ([]byte, error) {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1], nil
	}
	if err := f.memory.Grow(int64(len(quoted))); err != nil {
		return nil, err
	}
	defer f.memory.Shrink(int64(len(quoted)))
	scratch := pool.Get(len(quoted))
	defer pool.Put(scratch)
	text, err := jsontext.AppendUnquote(scratch[:0], quoted)
	if err != nil {
		return nil, errNotUTF8
	}
	return quoted[:copy(quoted, text)], nil
}

var urlScheme = regexp.MustCompile(`^(?i:data(:|%3a)|blob:|[a-z][a-z0-9]*://)`)

// isURL is true of a data: URL too.
func isURL(text []byte) bool { return urlScheme.Match(text[:min(len(text), 16)]) }

var base64Suffix = regexp.MustCompile(`(?i);\s*base64\s*$`)

// decodeFileText decodes base64 of either alphabet, or a data: URL, in place. Either may be percent-encoded.
func (f *Form) decodeFileText(text []byte) ([]byte, error) {
	text = bytes.TrimSpace(text)
	isURL := isURL(text)
	if isURL && !bytes.EqualFold(text[:len("data")], []byte("data")) {
		return nil, fault.New(fault.BadRequest, "this is a URL, and the service never fetches one. Download the file and send its bytes")
	}
	text, err := f.unescape(text)
	if err != nil {
		return nil, err
	}
	if !isURL {
		return decodeBase64(text)
	}
	prefix, data, found := bytes.Cut(text, []byte(","))
	switch {
	case !found || len(prefix) > 1024:
		return nil, fault.New(fault.BadRequest, "this data: URL has no comma before its data. Send one that starts like data:image/png;base64,")
	case base64Suffix.Match(prefix):
		return decodeBase64(bytes.TrimSpace(data))
	}
	return data, nil
}

// unescape undoes percent-encoding, in place.
func (f *Form) unescape(text []byte) ([]byte, error) {
	if bytes.IndexByte(text, '%') < 0 {
		return text, nil
	}
	copies := 2 * int64(len(text))
	if err := f.memory.Grow(copies); err != nil {
		return nil, err
	}
	defer f.memory.Shrink(copies)
	unescaped, err := url.PathUnescape(string(text))
	if err != nil {
		return nil, fault.New(fault.BadRequest, "this is neither base64 nor percent-encoded (%v). Send the file's bytes as base64 or a data: URL", err)
	}
	return text[:copy(text, unescaped)], nil
}

func decodeBase64(text []byte) ([]byte, error) {
	has := func(c byte) bool { return bytes.IndexByte(text, c) >= 0 }
	if has(' ') && !has('.') { // With a dot, it is more likely a file's name.
		return nil, fault.New(fault.BadRequest, "this base64 has spaces in it. URL decoding turns each + into one, and a shell each line break. "+
			"Percent-encode base64 wherever it passes through a URL or a form, and send it without spaces")
	}
	encoding := base64.RawStdEncoding
	if has('-') || has('_') {
		encoding = base64.RawURLEncoding
	}
	// The decoder writes only behind what it has read.
	n, err := encoding.Decode(text, bytes.TrimRight(text, "=\r\n"))
	if err != nil {
		return nil, fault.New(fault.BadRequest, "this is not base64. Send the file's bytes as base64 or a data: URL, not its path or URL")
	}
	return text[:n], nil
}
