package jsonwalk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/refprep/refprep/internal/fault"
)

var (
	notFinite     = regexp.MustCompile(`^(?i)(nan|inf(inity)?)\b`)
	trailingComma = regexp.MustCompile(`^,\s*([\]}]|$)`)
)

// describe names the cause of a syntax error and its place, as someone who typed the text would look for them.
func describe(syntax *jsontext.SyntacticError, text []byte) string {
	at := min(int(syntax.ByteOffset), len(text))
	// The decoder stops within a word that starts as null does, and after a comma that it has taken.
	word, comma := len(bytes.TrimRight(text[:at], "n")), len(bytes.TrimRight(text[:at], " \t\r\n"))-1
	near := func(from int) []byte { return text[from:min(from+256, len(text))] }
	cause := syntax.Err.Error()
	switch {
	case errors.Is(syntax.Err, io.ErrUnexpectedEOF):
		cause = "it ends before every list, object and string is closed"
	case notFinite.Match(near(word)):
		at, cause = word, fmt.Sprintf("%s is not a finite number", notFinite.Find(near(word)))
	case trailingComma.Match(near(at)):
		cause = "there is a trailing comma"
	case comma >= 0 && trailingComma.Match(near(comma)):
		at, cause = comma, "there is a trailing comma"
	}
	return cause + " (" + place(text[:at], syntax.JSONPointer) + ")"
}

// place says where the text before an error ends, and in which value.
func place(before []byte, within jsontext.Pointer) string {
	lastLine := before[bytes.LastIndexByte(before, '\n')+1:]
	place := fmt.Sprintf("at line %d, column %d", bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(lastLine)+1)
	if within != "" {
		place += ", in " + fault.Clip(string(within))
	}
	return place
}
