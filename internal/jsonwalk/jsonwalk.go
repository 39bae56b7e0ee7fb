// Package jsonwalk reads a JSON document whose values stay where they are in its text. It knows no document's keys.
//
// Unlike encoding/json it copies no long string, and never replaces bad text or drops a repeated key in silence.
// Its own errors are plain sentences, which the caller gives a code.
package jsonwalk

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/refprep/refprep/internal/fault"
)

// Reader is a position in a document. The text must not change while it is read.
type Reader struct {
	decoder *jsontext.Decoder
	text    []byte
}

// Walk calls read, which must read the one value in text. what names the text in errors.
func Walk(text []byte, what string, read func(Reader) error) error {
	text = TrimMark(text)
	// Strings are checked where they are used, so that the error can name its field.
	// Keys are compared only in objects that are read, since the decoder would remember any number of them.
	r := Reader{jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)), text}
	err := read(r)
	if err == nil {
		if _, err := r.decoder.ReadToken(); !errors.Is(err, io.EOF) {
			return fmt.Errorf("%s has more after its first JSON value, and must be one object or list", what)
		}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%s is not valid JSON: %s", what, describe(syntax, text))
	}
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s is not valid JSON: it is empty", what)
	}
	return err
}

// TrimMark removes the byte order mark that some editors put before a text.
func TrimMark(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }

// First returns the first character of a text that is not white space, or 0. In JSON it tells the kind of value.
func First(text []byte) byte {
	if text = bytes.TrimLeft(TrimMark(text), " \t\r\n"); len(text) > 0 {
		return text[0]
	}
	return 0
}

// Peek returns the kind of the next value: 'n', 't', 'f', '"', '0', '{' or '['.
func (r Reader) Peek() jsontext.Kind { return r.decoder.PeekKind() }

// Nesting returns how many lists the next value opens at once, and the first character within them.
func (r Reader) Nesting() (lists int, first byte) {
	for _, c := range r.text[r.decoder.InputOffset():] {
		switch c {
		case '[':
			lists++
		case ' ', '\t', '\r', '\n', ':', ',':
		default:
			return lists, c
		}
	}
	return lists, 0
}

// Value reads the next value, and returns its part of the document's text.
func (r Reader) Value() ([]byte, error) {
	value, err := r.decoder.ReadValue()
	end := int(r.decoder.InputOffset())
	return r.text[end-len(value) : end : end], err
}

// Skip passes over the next value.
func (r Reader) Skip() error {
	_, err := r.Value()
	return err
}

// Null reads the next value if it is null, and reports whether it was.
func (r Reader) Null() bool { return r.Peek() == 'n' && r.Skip() == nil }

// Number reads the next value, which must be a number.
func (r Reader) Number() ([]byte, error) {
	if r.Peek() != '0' {
		return nil, r.misplaced("a number")
	}
	return r.Value()
}

// List calls item for each member of the next value, which must be a list. item must read the member.
func (r Reader) List(what string, item func(i int) error) error {
	if r.Peek() != '[' {
		return r.misplaced(what)
	}
	return r.members(']', item)
}

// Object calls member for each key of the next value, which must be an object or null. member must read the key's value.
func (r Reader) Object(what string, member func(name string) error) error {
	const mostKeys = 10_000
	if r.Null() {
		return nil
	}
	if r.Peek() != '{' {
		return r.misplaced(what)
	}
	seen := map[string]bool{}
	return r.members('}', func(i int) error {
		token, err := r.decoder.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		switch {
		case seen[name]:
			return fmt.Errorf("the JSON key %s is given twice. Send it once, with a list for several values", fault.Quote(name))
		case i == mostKeys:
			return fmt.Errorf("a JSON object has over %d keys. Send only fields and options", mostKeys)
		}
		seen[name] = true
		return member(name)
	})
}

func (r Reader) members(closing jsontext.Kind, next func(i int) error) error {
	_, err := r.decoder.ReadToken()
	for i := 0; err == nil && r.Peek() != closing; i++ {
		err = next(i)
	}
	if err == nil {
		_, err = r.decoder.ReadToken()
	}
	return err
}

// misplaced refuses the next value, which is not what was wanted.
func (r Reader) misplaced(wanted string) error {
	value, err := r.Value()
	if err != nil {
		return err
	}
	at := int(r.decoder.InputOffset()) - len(value)
	return fmt.Errorf("%s stands where %s belongs (%s)", fault.Clip(string(value[:min(len(value), 256)])), wanted, place(r.text[:at], r.decoder.StackPointer()))
}
