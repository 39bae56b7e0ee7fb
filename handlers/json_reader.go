package handlers

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/refprep/refprep/internal/admission"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/pool"
)

// jsonReader walks a document whose values stay where they are in the body. Unlike encoding/json it reads
// a long base64 string once, and never replaces bad text or drops a repeated key in silence.
type jsonReader struct {
	decoder *jsontext.Decoder
}

// newDecoder leaves two checks to its user. Text is checked where it is used, so that the error can name its field.
// Keys are compared only in objects that are read, since the decoder would remember any number of them.
func newDecoder(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(bytes.TrimPrefix(text, byteOrderMark)),
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// readJSONObject calls member for each key of the one object in body. member must read the value.
func readJSONObject(body []byte, member func(r jsonReader, name string) error) error {
	if bytes.HasPrefix(body, []byte{0xff, 0xfe}) || bytes.HasPrefix(body, []byte{0xfe, 0xff}) {
		return fault.New(fault.BadText, "the JSON body is UTF-16. Encode or save it as UTF-8")
	}
	r := jsonReader{newDecoder(body)}
	if err := r.object("the body", member); err != nil {
		return err
	}
	if _, err := r.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return fault.New(fault.BadRequest, "there is more after the JSON object. Send one object")
	}
	return nil
}

func badJSON(err error) error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fault.New(fault.BadRequest, "the body is not valid JSON: %v at byte %d", syntax.Err, syntax.ByteOffset)
	}
	return fault.New(fault.BadRequest, "the body is not valid JSON: it ends early")
}

func (r jsonReader) peek() jsontext.Kind { return r.decoder.PeekKind() }

func (r jsonReader) value() (jsontext.Value, error) {
	value, err := r.decoder.ReadValue()
	return value, badJSON(err)
}

// within reads an object or a list, calling next until its end. A null counts as empty.
func (r jsonReader) within(open, closing jsontext.Kind, wrongKind error, next func() error) error {
	token, err := r.decoder.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return badJSON(err)
	}
	if token.Kind() != open {
		return wrongKind
	}
	for r.peek() != closing {
		if err := next(); err != nil {
			return err
		}
	}
	_, err = r.decoder.ReadToken()
	return badJSON(err)
}

func (r jsonReader) object(what string, member func(r jsonReader, name string) error) error {
	const mostKeys = 10_000
	seen := map[string]bool{}
	return r.within('{', '}', &fault.Error{Code: fault.BadRequest, Message: what + " must be a JSON object"}, func() error {
		token, err := r.decoder.ReadToken()
		if err != nil {
			return badJSON(err)
		}
		name := token.String()
		if seen[name] {
			return fault.New(fault.BadRequest, "the JSON key %s is given twice. Send it once, with a list for several values", fault.Quote(name))
		}
		if seen[name] = true; len(seen) > mostKeys {
			return fault.New(fault.BadRequest, "%s has over %d keys. Send only fields and options", what, mostKeys)
		}
		return member(r, name)
	})
}

func (r jsonReader) list(what string, item func(i int) error) error {
	i := -1
	return r.within('[', ']', &fault.Error{Code: fault.BadRequest, Message: what + " must be a JSON list"}, func() error {
		i++
		return item(i)
	})
}

// unquote returns the text of a JSON string, in place.
func unquote(value jsontext.Value, memory *admission.Reservation) (text []byte, err error) {
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1], nil
	}
	if err := memory.Grow(int64(len(value))); err != nil {
		return nil, err
	}
	defer memory.Shrink(int64(len(value)))
	scratch := pool.Get(len(value))
	defer pool.Put(scratch)
	text, err = jsontext.AppendUnquote(scratch[:0], value)
	if err != nil {
		return nil, fault.New(fault.BadText, "the text is not UTF-8, or has half of a surrogate pair. Encode it as UTF-8")
	}
	return value[:copy(value, text)], nil
}
