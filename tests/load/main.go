// Command load starts the server on loopback, puts it under load, and fails if it misses a bound.
// It needs Linux, and runs from the repository's root: see docs/operating.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type flags struct {
	Scenarios []string `arg:"" optional:"" enum:"memory,overload,stalls,leaks,restart,growth" help:"Some of ${enum}; by default, all."`
	Images    string   `type:"existingdir" placeholder:"FOLDER" help:"Use this folder's JPEGs of up to 1 megapixel as the ordinary photos, in place of generated ones."`
}

var scenarios = []struct {
	name string
	run  func(context.Context, *trial) error
}{
	{"memory", memory}, {"overload", overload}, {"stalls", stalls}, {"leaks", leaks}, {"restart", restart}, {"growth", growth},
}

// scenarioLimit ends a scenario that hangs.
const scenarioLimit = 10 * time.Minute

// trial is one run of a scenario.
type trial struct {
	photos [][]byte
	missed int
}

// check prints a measurement with its bound, and whether it is within it.
func (t *trial) check(within bool, format string, values ...any) {
	verdict := "ok  "
	if !within {
		verdict = "MISS"
		t.missed++
	}
	fmt.Printf("  %s %s\n", verdict, fmt.Sprintf(format, values...))
}

// note prints a measurement that has no bound.
func (*trial) note(format string, values ...any) {
	fmt.Printf("       %s\n", fmt.Sprintf(format, values...))
}

func main() {
	var f flags
	parser := kong.Parse(&f, kong.Name("load"))
	parser.FatalIfErrorf(run(&f))
}

func run(f *flags) error {
	interruptible, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	photos, err := loadPhotos(f.Images)
	if err != nil {
		return err
	}
	var failures []error
	for _, scenario := range scenarios {
		if len(f.Scenarios) > 0 && !slices.Contains(f.Scenarios, scenario.name) || interruptible.Err() != nil {
			continue
		}
		fmt.Println(scenario.name)
		t := &trial{photos: photos}
		ctx, cancel := context.WithTimeout(interruptible, scenarioLimit)
		if err := errors.Join(scenario.run(ctx, t), ctx.Err()); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", scenario.name, err))
		} else if t.missed > 0 {
			failures = append(failures, fmt.Errorf("%s missed %d of its bounds", scenario.name, t.missed))
		}
		cancel()
	}
	return errors.Join(failures...)
}

// sleep reports whether the whole time passed before the context ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
