package fault

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

const longestEcho = 60

// Quote makes a user's text fit for a message: short, and with odd characters escaped.
func Quote(text string) string {
	quoted := fmt.Sprintf("%.*q", longestEcho, text)
	if Clip(text) != text {
		quoted += "…"
	}
	return quoted
}

// Clip cuts a user's text to a length that a reply can repeat.
func Clip(text string) string { return fmt.Sprintf("%.*s", longestEcho, text) }

// Suggest returns a sentence that offers the known name nearest to a wrong one, or "" if none is near.
func Suggest(wrong string, known []string) string {
	wrong = strings.ToLower(Clip(wrong))
	nearest, least := "", 0
	for _, name := range known {
		distance, near := compare(wrong, strings.ToLower(name))
		if near && (nearest == "" || distance < least) {
			nearest, least = name, distance
		}
	}
	if nearest == "" {
		return ""
	}
	return DidYouMean(nearest)
}

// DidYouMean returns a sentence that offers a name.
func DidYouMean(name string) string { return fmt.Sprintf("Did you mean %q?", name) }

// compare counts the edits between two names, and reports whether one could be a slip for the other.
func compare(wrong, name string) (distance int, near bool) {
	distance = levenshtein.ComputeDistance(wrong, name)
	letters := func(text string) []rune { return slices.Sorted(slices.Values([]rune(text))) }
	switch {
	case len(wrong) > 2 && strings.Contains(name, strings.TrimSuffix(wrong, "s")), // "pixels" for "pixel_values".
		slices.Contains(strings.FieldsFunc(wrong, unicode.IsPunct), name): // "image_file" for "image".
		return distance / 3, true
	case distance == 2 && slices.Equal(letters(wrong), letters(name)): // Two letters changed places.
		return 1, true
	}
	return distance, distance <= (max(len(wrong), len(name))+1)/3
}

// NoSuch says that a name is not one of the known ones, and lists them.
func NoSuch(noun, name string, known []string) string {
	refusal := strings.TrimSpace(fmt.Sprintf("there is no %s %s. %s", noun, Quote(name), Suggest(name, known)))
	return fmt.Sprintf("%s The %ss are %s", refusal, noun, strings.Join(known, ", "))
}

// Size spells a count of bytes as the flags do.
func Size(bytes int64) string {
	for i, unit := range []string{"GiB", "MiB", "KiB"} {
		if scale := int64(1) << (30 - 10*i); bytes >= scale {
			return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(bytes)/float64(scale)), ".0") + " " + unit
		}
	}
	return fmt.Sprintf("%d bytes", bytes)
}

// Shape spells a tensor's shape as JSON does, and no longer than a reply can repeat.
func Shape(sides []int) string { return Clip(strings.ReplaceAll(fmt.Sprint(sides), " ", ",")) }
