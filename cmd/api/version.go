package main

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/refprep/refprep/internal/decode"
)

// version is set by the Makefile.
var version string

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}

// imageFormats names what can be read here. HEIC and AVIF depend on the decoders that are installed.
func imageFormats() (names []string) {
	for _, format := range decode.Formats() {
		names = append(names, string(format))
	}
	return names
}

type versionFlag bool

// BeforeReset runs as soon as the flag is seen, so that other flags need not be valid.
func (versionFlag) BeforeReset(app *kong.Kong) error {
	_, err := fmt.Fprintf(app.Stdout, "refprep %s (reads %s)\n", currentVersion(), strings.Join(imageFormats(), ", "))
	if err == nil {
		app.Exit(0)
	}
	return err
}
