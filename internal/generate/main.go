// Command generate writes the option table into openapi.yaml and docs/api.md. It runs in the module's root.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/preprocess"
)

func main() {
	collation, err := preprocess.CollationOptions()
	check(err)
	images, err := preprocess.BuiltInProfiles().Resolve()
	check(err)
	replaceGenerated("openapi.yaml",
		schema("Options", option.Images, images)+schema("CollationOptions", option.Collation, collation))
	replaceGenerated("docs/api.md",
		table(option.Images)+"\n`/v1/collate` has its own:\n\n"+table(option.Collation))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

var generated = regexp.MustCompile(`(?m)^.*BEGIN GENERATED.*\n((?s:.*?))^.*END GENERATED`)

func replaceGenerated(path, text string) {
	file, err := os.ReadFile(path)
	check(err)
	at := generated.FindSubmatchIndex(file)
	if at == nil {
		log.Fatalf("%s has no generated part", path)
	}
	check(os.WriteFile(path, fmt.Appendf(nil, "%s%s%s", file[:at[2]], text, file[at[3]:]), 0o644))
}

// schema returns a component with one line of JSON, which is YAML too, for each option.
func schema(name string, pipeline option.Pipeline, defaults *preprocess.Options) string {
	var values map[string]any
	encoded, err := json.Marshal(defaults)
	check(err)
	check(json.Unmarshal(encoded, &values))

	var text strings.Builder
	fmt.Fprintf(&text, "    %s:\n      type: object\n      properties:\n", name)
	for order, declared := range pipeline.Options() {
		s := schemaOf(declared)
		// Not "default": generated clients would send it, and so override the profile.
		s.Extensions = map[string]any{"x-default": values[declared.Name], "x-group": declared.Group, "x-order": order}
		line, err := json.Marshal(s)
		check(err)
		fmt.Fprintf(&text, "        %s: %s\n", declared.Name, line)
	}
	return text.String()
}

func schemaOf(declared option.Option) *openapi3.Schema {
	s := &openapi3.Schema{Type: &openapi3.Types{declared.Type}, Description: declared.Help}
	switch declared.Type {
	case openapi3.TypeInteger, openapi3.TypeNumber:
		s.WithMin(float64(declared.Min)).WithMax(float64(declared.Max))
	case openapi3.TypeArray:
		s.WithItems(&openapi3.Schema{Type: &openapi3.Types{declared.Items}})
	}
	for _, choice := range declared.Choices {
		s.Enum = append(s.Enum, choice)
	}
	return s
}

func table(pipeline option.Pipeline) string {
	var text strings.Builder
	text.WriteString("| option | default | meaning |\n|---|---|---|\n")
	for _, declared := range pipeline.Options() {
		meaning, value := declared.Help, ""
		if declared.Default != "" {
			value = "`" + declared.Default + "`"
		}
		if len(declared.Choices) > 0 {
			meaning += " One of `" + strings.Join(declared.Choices, "`, `") + "`."
		}
		fmt.Fprintf(&text, "| `%s` | %s | %s |\n", declared.Name, value, meaning)
	}
	return text.String()
}
