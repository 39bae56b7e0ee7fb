package tokenizer

import (
	"bytes"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

// fixText gives what ftfy.fix_text does, less its repair of wrongly decoded text and its unifying of line breaks,
// which are all white space to a tokenizer.
func fixText(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '&' }) {
		return text
	}
	var fixed strings.Builder
	isHTML := false // From the first line with a tag on, ftfy leaves entities alone.
	for line := range strings.Lines(text) {
		isHTML = isHTML || strings.Contains(line, "<")
		for pass, before := 0, ""; line != before; pass++ {
			if before = line; !isHTML {
				line = replaceEntities(line, pass > 0)
			}
			line = fixCharacters(line)
		}
		fixed.WriteString(line)
	}
	return fixed.String()
}

var terminalEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[\p{Nd};]*[a-zA-Z]`) })

func fixCharacters(text string) string {
	plain := make([]byte, 0, len(text))
	for _, r := range text {
		plain = appendPlain(plain, r)
	}
	if bytes.IndexByte(plain, 0x1b) >= 0 {
		plain = terminalEscape().ReplaceAll(plain, nil)
	}
	return forms{}.compose(strings.Map(dropControl, string(plain)))
}

var ligatures = map[rune]string{
	'Ĳ': "IJ", 'ĳ': "ij", 'ŉ': "'n", 'Ǳ': "DZ", 'ǲ': "Dz", 'ǳ': "dz", 'Ǆ': "DŽ", 'ǅ': "Dž", 'ǆ': "dž", 'Ǉ': "LJ", 'ǈ': "Lj",
	'ǉ': "lj", 'Ǌ': "NJ", 'ǋ': "Nj", 'ǌ': "nj", 'ﬀ': "ff", 'ﬁ': "fi", 'ﬂ': "fl", 'ﬃ': "ffi", 'ﬄ': "ffl", 'ﬅ': "ſt", 'ﬆ': "st",
}

// appendPlain appends r without typography: as separate letters, at the usual width, or as a straight quote.
func appendPlain(dst []byte, r rune) []byte {
	r = fromWindows1252(r)
	switch {
	case r < utf8.RuneSelf:
		return append(dst, byte(r))
	case r == 'ʼ' || '‘' <= r && r <= '‛':
		return append(dst, '\'')
	case '“' <= r && r <= '‟':
		return append(dst, '"')
	case 0xff01 <= r && r <= 0xffef:
		return append(dst, norm.NFKC.String(string(r))...)
	case ligatures[r] != "":
		return append(dst, ligatures[r]...)
	}
	return utf8.AppendRune(dst, r)
}

// fromWindows1252 reads a C1 control as the character that Windows has in its place.
func fromWindows1252(r rune) rune {
	if 0x80 <= r && r <= 0x9f {
		if meant := charmap.Windows1252.DecodeByte(byte(r)); meant != utf8.RuneError {
			return meant
		}
	}
	return r
}

func dropControl(r rune) rune {
	if isASCIIControl(r) || 0x206a <= r && r <= 0x206f || r == 0xfeff || 0xfff9 <= r && r <= 0xfffc {
		return -1
	}
	return r
}

// isASCIIControl leaves out the controls that HTML counts as white space.
func isASCIIControl(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\n\f\r", r) || r == 0x7f }

// replaceEntities replaces the HTML entities that end with a semicolon. With nested, it also replaces those that
// its own replacements make: ftfy gets there by more passes, which takes quadratic time.
func replaceEntities(text string, nested bool) string {
	if !strings.Contains(text, "&") {
		return text
	}
	const longest = len("&#;") + 24
	unread := []byte(text) // A stack, with the next byte last.
	slices.Reverse(unread)
	var done []byte
	settled := 0 // No entity starts before this place.
	for len(unread) > 0 {
		c := unread[len(unread)-1]
		if unread, done = unread[:len(unread)-1], append(done, c); c != ';' {
			continue
		}
		from := max(settled, len(done)-longest)
		at := bytes.LastIndexByte(done[from:], '&')
		if at < 0 {
			continue
		}
		meant, ok := entity(string(done[from+at:]))
		switch {
		case ok && nested:
			again := []byte(fixCharacters(meant))
			slices.Reverse(again)
			done, unread = done[:from+at], append(unread, again...)
		case ok:
			done = append(done[:from+at], meant...)
			settled = len(done)
		}
	}
	return string(done)
}

var entityPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^&#?[0-9A-Za-z]{1,24};$`) })

// entity returns what ftfy reads an entity as. It also knows the lower-case ones in capitals, such as &EACUTE;.
func entity(text string) (string, bool) {
	if !entityPattern().MatchString(text) {
		return "", false
	}
	// A semicolon is left over if only the start of the name is known.
	whole := func(name, meant string) bool { return !strings.Contains(meant, ";") || name == "&semi;" }
	meant := unescapeHTML(text)
	if meant != text || text != strings.ToUpper(text) {
		return meant, whole(text, meant)
	}
	lower := strings.ToLower(text)
	meant = unescapeHTML(lower)
	return strings.ToUpper(strings.ReplaceAll(fixCharacters(meant), "ß", "ss")), whole(lower, meant)
}

var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`&(#[0-9]+|#[xX][0-9a-fA-F]+|[0-9A-Za-z]+);?`)
})

// unescapeHTML is Python's html.unescape. Go's differs on unusual numbers, and lacks two names.
func unescapeHTML(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	return reference().ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case found[1] == '#':
			return numberedCharacter(strings.TrimSuffix(found[2:], ";"))
		case found == "&nLt;":
			return "≪\u20d2"
		case found == "&nGt;":
			return "≫\u20d2"
		}
		return html.UnescapeString(found)
	})
}

func numberedCharacter(digits string) string {
	base := 10
	if digits[0] == 'x' || digits[0] == 'X' {
		base, digits = 16, digits[1:]
	}
	n, err := strconv.ParseInt(digits, base, 32)
	switch r := rune(n); {
	case err != nil || r == 0:
		return string(utf8.RuneError)
	case isASCIIControl(r) || unicode.Is(unicode.Noncharacter_Code_Point, r):
		return ""
	default:
		return string(fromWindows1252(r))
	}
}
