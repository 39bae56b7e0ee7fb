package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"strconv"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"github.com/refprep/refprep/handlers"
	"github.com/refprep/refprep/internal/fault"
)

// newParser returns a parser that fills a command's flags, which it also reads from REFPREP_* variables.
func newParser(f any, options ...kong.Option) *kong.Kong {
	dropEmptyVariables()
	config := handlers.DefaultConfig()
	limits := config.Limits
	vars := kong.Vars{}
	for name, value := range map[string]any{
		"Workers": config.Workers, "Queue": config.Queue, "QueueTimeout": config.QueueTimeout, "MaxMemory": byteSize(defaultBudget(limits.Memory, memlimit.FromCgroup)),
		"Deadline": config.Deadline, "IOTimeout": config.IOTimeout, "MaxBody": byteSize(config.MaxBody), "MaxReply": byteSize(config.MaxReply),
		"MaxImageMegapixels": limits.ImagePixels / 1e6, "MaxImageSide": limits.ImageSide, "MaxJPEGScans": limits.JPEGScans,
		"MaxRequestMegapixels": limits.RequestPixels / 1e6, "MaxOutputSide": limits.OutputSide, "MaxExpressionChars": limits.ExpressionChars,
		"MaxExpressions": limits.Expressions, "MaxSamples": limits.Samples, "MaxMasks": limits.Masks, "MaxBoxes": limits.Boxes,
	} {
		vars[name] = fmt.Sprint(value)
	}
	return kong.Must(f, append([]kong.Option{vars, kong.Name("refprep"), kong.DefaultEnvars("REFPREP"),
		kong.Description("Turns images and referring expressions into the tensors that a vision-language model was trained on. " +
			"This starts the server; for files without one, see refprep run --help.")}, options...)...)
}

// dropEmptyVariables makes a template's unfilled REFPREP_LISTEN= mean the default.
func dropEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "REFPREP_") {
			_ = os.Unsetenv(name) // It cannot fail for a name that is set.
		}
	}
}

// mostCount keeps the product of two limits from overflowing.
const mostCount = math.MaxInt32

// checkNumbers refuses a load setting or a limit that would have everything refused.
func checkNumbers(ctx *kong.Context) error {
	for _, flag := range ctx.Flags() {
		if flag.Group == nil {
			continue
		}
		value := flag.Target.Convert(reflect.TypeFor[float64]()).Float()
		if !(value > 0 || value == 0 && flag.Tag.Has("zero")) {
			return fmt.Errorf("--%s cannot be %v: give a number above 0", flag.Name, flag.Target.Interface())
		}
		if flag.Target.Kind() == reflect.Int && value > mostCount {
			return fmt.Errorf("--%s cannot be %v: give at most %d", flag.Name, flag.Target.Interface(), mostCount)
		}
	}
	return nil
}

// byteSize is a flag such as 512MiB, 2G or 1000.
type byteSize int64

func (b *byteSize) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n > math.MaxInt64>>4 {
		return errors.New("give a size such as 512MiB, not " + strconv.Quote(string(text)))
	}
	*b = byteSize(n)
	return nil
}

func (b byteSize) String() string { return strings.ReplaceAll(fault.Size(int64(b)), " ", "") }
