package form

import (
	"bytes"
	"encoding/base64"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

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
			v.Data, err = decodeFileText(v.Data)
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
		if err != nil || of.kind == textField || of.kind == jsonField || of.kind == npyField && jsonwalk.First(text) == '[' {
			return text, err
		}
		return decodeFileText(text)
	case of.kind == fileField:
		return nil, fault.New(fault.BadRequest, "send the file as a string: base64, or a data: URL")
	case of.kind == textField:
		return nil, fault.New(fault.BadRequest, "send a string, or a list of strings")
	}
	return text, nil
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
