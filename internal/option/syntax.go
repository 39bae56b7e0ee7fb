package option

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/refprep/refprep/internal/geometry"
)

// Syntax is how an option's value is spelt, in the terms of JSON Schema.
type Syntax struct {
	// Type is "boolean", "integer", "number", "string" or "array".
	Type string
	// Items is the type of a list's members, or of those of a string that may be sent as a list.
	Items    string
	Choices  []string
	Min, Max int

	set   func(o *Set, text string) error
	value func(o *Set) any
}

// bind ties a parser and its inverse to a field of Set.
func bind[T any](syntax Syntax, field func(*Set) *T, parse func(string) (T, error), show func(T) any) Syntax {
	syntax.set = func(o *Set, text string) (err error) {
		*field(o), err = parse(text)
		return err
	}
	syntax.value = func(o *Set) any { return show(*field(o)) }
	return syntax
}

func asIs[T any](value T) any { return value }

// ParseBoolean reads true, 1 and on, or false, 0 and off, in any letter case.
func ParseBoolean(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "1", "on":
		return true, nil
	case "false", "0", "off":
		return false, nil
	}
	return false, errors.New("send true or false")
}

func boolean(field func(*Set) *bool) Syntax {
	return bind(Syntax{Type: "boolean"}, field, ParseBoolean, asIs)
}

func autoOrBoolean(field func(*Set) *string) Syntax {
	return bind(Syntax{Type: "string", Choices: []string{"auto", "true", "false"}}, field, func(text string) (string, error) {
		if strings.EqualFold(text, "auto") {
			return "auto", nil
		}
		on, err := ParseBoolean(text)
		if err != nil {
			return "", errors.New("send auto, true or false")
		}
		return strconv.FormatBool(on), nil
	}, asIs)
}

// wholeNumber also reads 20.0, which is how some JSON writers spell 20.
func wholeNumber(text string, least, most int) (int, bool) {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || number != math.Trunc(number) || number < float64(least) || number > float64(most) {
		return 0, false
	}
	return int(number), true
}

func integer(field func(*Set) *int, least, most int) Syntax {
	return bind(Syntax{Type: "integer", Min: least, Max: most}, field, func(text string) (int, error) {
		if n, ok := wholeNumber(text, least, most); ok {
			return n, nil
		}
		return 0, fmt.Errorf("send a whole number from %d to %d", least, most)
	}, asIs)
}

func factor(field func(*Set) *float64) Syntax {
	return bind(Syntax{Type: "number", Max: 255}, field, func(text string) (float64, error) {
		if value, err := strconv.ParseFloat(text, 64); err == nil && value > 0 && value <= 255 {
			return value, nil
		}
		return 0, errors.New("send a number above 0 and at most 255")
	}, asIs)
}

func choice[T ~string](field func(*Set) *T, values ...T) Syntax {
	var names []string
	for _, value := range values {
		names = append(names, string(value))
	}
	return bind(Syntax{Type: "string", Choices: names}, field, func(text string) (T, error) {
		if i := slices.Index(names, strings.ToLower(text)); i >= 0 {
			return values[i], nil
		}
		return "", fmt.Errorf("send one of %s", strings.Join(names, ", "))
	}, asIs)
}

// profileName leaves the name alone, since resolving a profile has already acted on it.
func profileName(field func(*Set) *string) Syntax {
	return Syntax{
		Type:  "string",
		set:   func(*Set, string) error { return nil },
		value: func(o *Set) any { return *field(o) },
	}
}

func sides(field func(*Set) *geometry.Size) Syntax {
	return bind(Syntax{Type: "string"}, field, func(text string) (geometry.Size, error) {
		text = strings.ReplaceAll(strings.ToLower(text), "×", "x")
		if text == "none" {
			return geometry.Size{}, nil
		}
		first, second, both := strings.Cut(text, "x")
		if !both {
			second = first
		}
		width, widthOK := wholeNumber(first, 1, math.MaxInt32)
		height, heightOK := wholeNumber(second, 1, math.MaxInt32)
		if !widthOK || !heightOK {
			return geometry.Size{}, errors.New("send a side (480), a width and a height (640x480), or none")
		}
		return geometry.Size{Width: width, Height: height}, nil
	}, func(s geometry.Size) any {
		switch {
		case s == geometry.Size{}:
			return "none"
		case s.Width == s.Height:
			return strconv.Itoa(s.Width)
		}
		return s.String()
	})
}

func colour(field func(*Set) **[3]uint8) Syntax {
	return bind(Syntax{Type: "string"}, field, func(text string) (*[3]uint8, error) {
		if strings.EqualFold(text, "none") {
			return nil, nil
		}
		rgb, err := hex.DecodeString(strings.TrimPrefix(text, "#"))
		if err != nil || len(rgb) != 3 {
			return nil, errors.New("send six hexadecimal digits (ffffff for white), or none")
		}
		return (*[3]uint8)(rgb), nil
	}, func(rgb *[3]uint8) any {
		if rgb == nil {
			return "none"
		}
		return hex.EncodeToString(rgb[:])
	})
}

func threshold(field func(*Set) *int) Syntax {
	return bind(Syntax{Type: "string"}, field, func(text string) (int, error) {
		if strings.EqualFold(text, "auto") {
			return 0, nil
		}
		if number, err := strconv.ParseFloat(text, 64); err == nil && number >= 1 && number <= math.MaxUint16 {
			return int(math.Ceil(number)), nil
		}
		return 0, errors.New("send auto, or a pixel value from 1 to 65535 (128 for half of an 8-bit range)")
	}, func(value int) any {
		if value == 0 {
			return "auto"
		}
		return strconv.Itoa(value)
	})
}

// SplitList returns the members of a comma-separated or JSON list.
func SplitList(text string) []string {
	var members []string
	var values []any
	if json.Unmarshal([]byte(text), &values) == nil {
		for _, value := range values {
			if number, ok := value.(float64); ok {
				value = strconv.FormatFloat(number, 'f', -1, 64) // Not 1e+06.
			}
			members = append(members, fmt.Sprint(value))
		}
		return members
	}
	for member := range strings.SplitSeq(text, ",") {
		members = append(members, strings.TrimSpace(member))
	}
	return members
}

func perChannel(field func(*Set) *[3]float64) Syntax {
	return bind(Syntax{Type: "array", Items: "number"}, field, func(text string) (values [3]float64, _ error) {
		members := SplitList(text)
		if len(members) != 1 && len(members) != 3 {
			return values, errors.New("send three numbers with commas between them, or one for all channels")
		}
		for c := range values {
			value, err := strconv.ParseFloat(members[c%len(members)], 64)
			if err != nil || math.IsNaN(value) || math.Abs(value) > math.MaxFloat32 {
				return values, errors.New("send finite numbers, such as 0.485,0.456,0.406")
			}
			values[c] = value
		}
		return values, nil
	}, asIs)
}

func stepCounts(field func(*Set) *Steps) Syntax {
	return bind(Syntax{Type: "string", Items: "integer"}, field, func(text string) (Steps, error) {
		if rule := strings.ToLower(text); rule == "max" || rule == "min" {
			return Steps{Rule: rule}, nil
		}
		if members := SplitList(text); len(members) == 2 {
			in, inOK := wholeNumber(members[0], 1, 1<<53)
			out, outOK := wholeNumber(members[1], 1, 1<<53)
			if inOK && outOK {
				return Steps{In: in, Out: out}, nil
			}
		}
		return Steps{}, errors.New("send max, min, or the lengths of features and tokens (1024,20)")
	}, func(s Steps) any {
		if s.Rule != "" {
			return s.Rule
		}
		return fmt.Sprintf("%d,%d", s.In, s.Out)
	})
}

func outputList(field func(*Set) *[]Output) Syntax {
	return bind(Syntax{Type: "array", Items: "string"}, field, parseOutputs, func(outputs []Output) any {
		entries := []string{}
		for _, entry := range outputs {
			if entry.Name == entry.Source {
				entries = append(entries, entry.Source)
			} else {
				entries = append(entries, entry.Source+":"+entry.Name)
			}
		}
		return entries
	})
}

// extraTensors is a list of the tensors that are given only on request.
func extraTensors(field func(*Set) *[]string) Syntax {
	return bind(Syntax{Type: "array", Items: "string"}, field, func(text string) ([]string, error) {
		var known []string
		for _, kind := range TensorKinds {
			if kind.OnRequest {
				known = append(known, kind.Name)
			}
		}
		names := slices.DeleteFunc(SplitList(strings.ToLower(text)), func(name string) bool { return name == "none" })
		if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(known, name) }) {
			return nil, fmt.Errorf("send none, or some of %s", strings.Join(known, ", "))
		}
		return names, nil
	}, func(names []string) any { return append([]string{}, names...) })
}

func parseOutputs(text string) (outputs []Output, _ error) {
	if text == "" {
		return nil, nil
	}
	for _, member := range SplitList(text) {
		source, name, renamed := strings.Cut(member, ":")
		source, name = strings.ToLower(strings.TrimSpace(source)), strings.TrimSpace(name)
		if !renamed {
			name = source
		}
		switch {
		case name == "" || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
			return nil, errors.New("send TENSOR or TENSOR:NAME entries, with commas between them")
		case name == "__metadata__":
			return nil, errors.New("safetensors reserves the name __metadata__; choose another")
		}
		outputs = append(outputs, Output{source, name})
	}
	return outputs, nil
}
