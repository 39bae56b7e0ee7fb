package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
)

// documents yields the profiles of each document in a file, by name.
func documents(text []byte) iter.Seq2[map[string]yaml.Node, error] {
	return func(yield func(map[string]yaml.Node, error) bool) {
		decoder := yaml.NewDecoder(bytes.NewReader(text))
		for {
			var document yaml.Node
			var profiles map[string]yaml.Node
			err := decoder.Decode(&document)
			if err == nil {
				profiles, err = mapOf(document.Content[0], "expected a map from each profile's name to its options")
			}
			if errors.Is(err, io.EOF) || !yield(profiles, err) || err != nil {
				return
			}
		}
	}
}

// mapOf decodes a map. The library's own errors speak of Go's types, so only that of a repeated key is passed on.
func mapOf(node *yaml.Node, expected string) (members map[string]yaml.Node, _ error) {
	err := node.Decode(&members)
	if repeated, ok := errors.AsType[*yaml.TypeError](err); ok && node.Kind == yaml.MappingNode {
		return nil, errors.New(repeated.Errors[0])
	} else if ok {
		return nil, fmt.Errorf("line %d: %s, and a space after each colon", node.Line, expected)
	}
	return members, err
}

var commentedColour = regexp.MustCompile(`^#[0-9A-Fa-f]{6}\b`)

// settingsOf keeps each value as it was typed: YAML would read the colour 000123 as a number.
func settingsOf(profile *yaml.Node) (settings []option.Setting, _ error) {
	values, err := mapOf(profile, "expected a map of options, indented under the name")
	if err != nil {
		return nil, err
	}
	for _, key := range profile.Content {
		if key.Value == "background" && commentedColour.MatchString(key.LineComment) {
			return nil, errKey(key.Value, "YAML reads # as a comment. Write the colour without it")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		node := values[key]
		var text string
		if node.Decode(&text) != nil {
			var members []string
			if node.Decode(&members) != nil {
				return nil, errKey(key, "expected a value or a list of values (write TENSOR:NAME without a space)")
			}
			text = listText(members)
		}
		settings = append(settings, option.Setting{Name: key, Value: text})
	}
	return settings, nil
}

// listText spells a list as JSON only if commas cannot, since a message would show JSON's quotes escaped.
func listText(members []string) string {
	if plain := strings.Join(members, ","); strings.TrimSpace(plain) != "" && slices.Equal(option.SplitList(plain), members) {
		return plain
	}
	list, _ := json.Marshal(members) // Strings always encode.
	return string(list)
}

// inProfile names the profile at fault, and the line of the key at fault. nil passes through.
func inProfile(name string, profile *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	place := "profile " + fault.Quote(name)
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		line := profile.Line
		for i := 0; i < len(profile.Content); i += 2 {
			if profile.Content[i].Value == refusal.Field {
				line = profile.Content[i].Line
			}
		}
		place += fmt.Sprintf(", line %d", line)
	}
	return fmt.Errorf("%s: %w", place, err)
}

// wrongSpace finds a tab in a line's indentation, or a typographic space where YAML needs a plain one.
var wrongSpace = regexp.MustCompile(`^ *(\t)\s*[^\s#]|^(?:[ -]*|[^#]*:)([^\P{Zs} ])`)

// blameTyping replaces the error of a file that has a slip of typing or pasting, which YAML reports in riddles.
func blameTyping(text []byte, err error) error {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), text) // What cannot be decoded has no lines to blame.
	for i, line := range strings.Split(string(decoded), "\n") {
		switch found := wrongSpace.FindStringSubmatch(line); {
		case strings.HasPrefix(line, "```"):
			return fmt.Errorf("line %d: it is a Markdown fence, and no YAML. Remove it", i+1)
		case found == nil:
		case found[1] != "":
			return fmt.Errorf("line %d: it is indented with a tab, which YAML does not allow. Use spaces", i+1)
		default:
			return fmt.Errorf("line %d: it has a no-break or other special space (%U), as text from a web page often does. Type a plain space there",
				i+1, []rune(found[2])[0])
		}
	}
	return err
}
