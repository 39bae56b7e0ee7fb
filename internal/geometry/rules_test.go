package geometry

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestRulesChooseTheSizesOfTransformers(t *testing.T) {
	rules := map[string]Rule{
		"detr": DETR, "shortest-edge": ShortestEdge, "longest-edge": LongestEdge, "within": Within, "vilt-32": Rule(ViLT).InMultiplesOf(32),
	}
	cases, err := os.ReadFile("testdata/rules.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(cases)) {
		var name string
		var from, limits, want Size
		if _, err := fmt.Sscan(line, &name, &from.Width, &from.Height, &limits.Width, &limits.Height, &want.Width, &want.Height); err != nil {
			t.Fatal(err)
		}
		if got, _ := rules[name](from, limits); got != want {
			t.Errorf("%s takes %v within %v to %v, want %v", name, from, limits, got, want)
		}
	}
}
