package fault

import (
	"fmt"
	"testing"
)

func TestOnlyNearNamesAreSuggested(t *testing.T) {
	known := []string{"image", "mask", "expression", "size", "keep_sep", "max_tokens", "pixel_values", "Small"}
	for wrong, meant := range map[string]string{
		"expresion": "expression", "IMG": "image", "image_file": "image", "masks": "mask", "szie": "size",
		"maxtokens": "max_tokens", "pixels": "pixel_values", "smal": "Small",
		"center_crop": "", "remarks": "", "x": "", "": "", "quality": "",
	} {
		want := ""
		if meant != "" {
			want = fmt.Sprintf("Did you mean %q?", meant)
		}
		if got := Suggest(wrong, known); got != want {
			t.Errorf("%q gave %q, want %q", wrong, got, want)
		}
	}
}
