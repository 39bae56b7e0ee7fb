package main

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/refprep/refprep/preprocess"
)

// pipelineFlags are those that every command has: the profiles and the limits.
type pipelineFlags struct {
	Profiles string   `placeholder:"FILE" help:"A YAML file of more profiles."`
	Model    []string `sep:"none" placeholder:"NAME=DIR" help:"Make a profile from a Hugging Face model folder. Repeatable."`

	Workers   int           `group:"Load" default:"${Workers}" help:"Requests or samples processed at once; by default, one for each core."`
	MaxMemory byteSize      `group:"Load" default:"${MaxMemory}" help:"Working memory over all requests; by default 2GiB, or less in a small container."`
	Deadline  time.Duration `group:"Load" default:"${Deadline}" help:"The longest that processing a request may take."`

	MaxBody              byteSize `group:"Limits" default:"${MaxBody}" help:"A request's body, also once inflated."`
	MaxReply             byteSize `group:"Limits" default:"${MaxReply}" help:"An encoded reply."`
	MaxImageMegapixels   float64  `group:"Limits" default:"${MaxImageMegapixels}" help:"One image, mask or label."`
	MaxImageSide         int      `group:"Limits" default:"${MaxImageSide}" help:"Pixels on a side of an image."`
	MaxJPEGScans         int      `group:"Limits" name:"max-jpeg-scans" default:"${MaxJPEGScans}" help:"Scans in a JPEG."`
	MaxRequestMegapixels float64  `group:"Limits" default:"${MaxRequestMegapixels}" help:"All images, masks and labels of a request."`
	MaxOutputSide        int      `group:"Limits" default:"${MaxOutputSide}" help:"Pixels on a side of the output, unless size=none."`
	MaxExpressionChars   int      `group:"Limits" default:"${MaxExpressionChars}" help:"Characters in an expression."`
	MaxExpressions       int      `group:"Limits" default:"${MaxExpressions}" help:"Expressions in a request."`
	MaxSamples           int      `group:"Limits" default:"${MaxSamples}" help:"Samples in a request."`
	MaxMasks             int      `group:"Limits" default:"${MaxMasks}" help:"Masks in a sample."`
	MaxBoxes             int      `group:"Limits" default:"${MaxBoxes}" help:"Boxes in a sample."`
}

// profiles reads the model folders first, so that the file's profiles can start from them.
func (f *pipelineFlags) profiles() (*preprocess.Profiles, error) {
	profiles := preprocess.BuiltInProfiles()
	for _, model := range splitList(f.Model, nextModel) {
		name, folder, _ := strings.Cut(model, "=")
		if name, folder = strings.TrimSpace(name), strings.TrimSpace(folder); folder == "" {
			return nil, fmt.Errorf("--model %s: give NAME=DIR, such as dino=models/grounding-dino-tiny", model)
		}
		if err := profiles.AddModel(name, folder); err != nil {
			return nil, fmt.Errorf("--model %s: %w", model, err)
		}
	}
	if f.Profiles != "" {
		if err := profiles.AddFile(f.Profiles); err != nil {
			return nil, fmt.Errorf("--profiles: %w", err)
		}
	}
	return profiles, nil
}

var nextModel = regexp.MustCompile(`,\s*([\w.+-]+=|$)`)

func (f *pipelineFlags) limits() preprocess.Limits {
	pixels := func(megapixels float64) int64 { return int64(math.Round(min(megapixels, 1e9) * 1e6)) }
	return preprocess.Limits{
		ImagePixels: pixels(f.MaxImageMegapixels), ImageSide: f.MaxImageSide, JPEGScans: f.MaxJPEGScans,
		RequestPixels: pixels(f.MaxRequestMegapixels), OutputSide: f.MaxOutputSide, ExpressionChars: f.MaxExpressionChars,
		Expressions: f.MaxExpressions, Samples: f.MaxSamples, Masks: f.MaxMasks, Boxes: f.MaxBoxes, Memory: int64(f.MaxMemory),
	}
}

// defaultBudget lowers the usual memory budget to what the container allows.
// The process needs one and a half times its budget, and at least 200 MiB more than it.
func defaultBudget(usual int64, containerLimit memlimit.Provider) int64 {
	limit, err := containerLimit()
	if err != nil { // There is no container, or it has no limit.
		return usual
	}
	const mebibyte = 1 << 20
	allowed := int64(limit / mebibyte)
	return min(usual, max(min(allowed*2/3, allowed-200), allowed/4, 1)*mebibyte)
}
