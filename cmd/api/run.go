package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/mattn/go-isatty"

	"github.com/refprep/refprep/internal/convert"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/preprocess"
)

// runFlags are those of refprep run.
type runFlags struct {
	Inputs     []string `arg:"" name:"input" help:"An image, a folder of images, or a list of samples (.jsonl, or - for standard input)."`
	Out        string   `env:"-" placeholder:"DIR" help:"The folder to write into. Without it, the summary of one image is printed."`
	Expression []string `env:"-" sep:"none" placeholder:"TEXT" help:"An expression for each sample that has none of its own. Repeatable."`
	Set        []string `env:"-" sep:"none" placeholder:"OPTION=VALUE" help:"An option of the HTTP API, such as profile=lavt or format=npz. Repeatable."`
	Resume     bool     `env:"-" help:"Skip the samples whose output exists."`

	pipelineFlags
}

// Validate refuses several inputs with nowhere to write them.
func (f *runFlags) Validate(ctx *kong.Context) error {
	if f.Out == "" && (len(f.Inputs) > 1 || f.Resume) {
		return errors.New("give --out, the folder for the files")
	}
	return checkNumbers(ctx)
}

// runCommand converts files without a server, and exits with 1 if any of them failed.
func runCommand(arguments []string) {
	var f runFlags
	parser := newParser(&f, kong.Name("refprep run"), kong.Description("Writes the tensors of each input to DIR/NAME.safetensors, without a server."))
	_, err := parser.Parse(arguments)
	parser.FatalIfErrorf(err)
	converter, err := f.converter()
	parser.FatalIfErrorf(err)
	tuneCollector(converter.Limits.Memory)

	report := convert.NewReport(os.Stderr, f.Out != "" && isatty.IsTerminal(os.Stderr.Fd()))
	if f.Out == "" {
		err = converter.Print(context.Background(), os.Stdout, f.Inputs[0], report)
	} else {
		err = converter.Run(context.Background(), f.Inputs, report)
		report.Summarise()
	}
	parser.FatalIfErrorf(err)
	if !report.Succeeded() {
		os.Exit(1)
	}
}

func (f *runFlags) converter() (*convert.Converter, error) {
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	if len(f.Expression) > 0 { // Here it is one error, and later it would be one for each file.
		textOnly := *options
		textOnly.Outputs = nil
		if _, err := preprocess.PlanText(context.Background(), f.Expression, &textOnly, f.limits()); err != nil {
			return nil, fmt.Errorf("--%w", err)
		}
	}
	return &convert.Converter{
		Options: options, Expressions: f.Expression, Out: f.Out, Resume: f.Resume,
		Workers: f.Workers, Limits: f.limits(), MaxInput: int64(f.MaxBody), MaxOutput: int64(f.MaxReply), Deadline: f.Deadline,
	}, nil
}

func (f *runFlags) options() (*preprocess.Options, error) {
	profiles, err := f.profiles()
	if err != nil {
		return nil, err
	}
	for _, warning := range profiles.Warnings() {
		fmt.Fprintln(os.Stderr, "warning:", warning)
	}
	var settings []preprocess.Setting
	for _, text := range f.Set {
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return nil, fmt.Errorf("--set %q: give OPTION=VALUE, such as profile=lavt", text)
		}
		settings = append(settings, preprocess.Setting{Name: strings.TrimSpace(name), Value: value})
	}
	options, err := profiles.Resolve(settings...)
	if err != nil {
		return nil, fmt.Errorf("--set %w", err)
	}
	switch {
	case slices.ContainsFunc(settings, func(s preprocess.Setting) bool { return s.Name == "format" && strings.TrimSpace(s.Value) != "" }):
	case f.Out == "":
		options.Format = option.Summary
	case options.Format == option.JSON: // The API's default, not a choice.
		options.Format = option.Safetensors
	}
	return options, nil
}
