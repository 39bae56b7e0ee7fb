package fault

import (
	"fmt"
	"strings"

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

// Suggest returns a sentence that offers the known name nearest to a wrong one.
func Suggest(wrong string, known []string) string {
	wrong = strings.ToLower(Clip(wrong))
	nearest, least := "", 0
	for _, name := range known {
		distance := levenshtein.ComputeDistance(wrong, name)
		if len(wrong) > 2 && (strings.Contains(name, wrong) || strings.Contains(wrong, name)) {
			distance /= 3 // "pixels" is nearer to "pixel_values" than the count of edits says.
		}
		if nearest == "" || distance < least {
			nearest, least = name, distance
		}
	}
	return fmt.Sprintf("Did you mean %q?", nearest)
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
