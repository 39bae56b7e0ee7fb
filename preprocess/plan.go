// Package preprocess turns images, expressions, masks, labels and boxes into the tensors that a
// model was trained on, equal to the Python pipelines to the bit. It knows nothing of HTTP.
//
// Work has two steps. A Plan reads only headers, options and text, and knows every output's shape and
// the memory needed. Plan.Run decodes and fills the tensors. Process does both for one sample.
package preprocess

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/tensor"
)

// Error is a refusal of bad input. Its Code is one of those in the HTTP API.
type Error = fault.Error

// Process runs one sample with a built-in profile and the default limits.
func Process(ctx context.Context, sample Sample, settings ...Setting) (*Result, error) {
	options, err := BuiltInProfiles().Resolve(settings...)
	if err != nil {
		return nil, err
	}
	plan, err := PlanImages(ctx, Request{Samples: []Sample{sample}, Options: options}, DefaultLimits())
	if err != nil {
		return nil, err
	}
	return plan.Run(ctx, nil)
}

// Plan is a checked request that is ready to run. It refers to the request's files.
type Plan struct {
	options *Options
	meta    Meta
	// offered has each tensor that the request can give, under its own name and without data.
	offered []offer
	outputs []output
	// tasks are independent of each other, and may run at once.
	tasks []task
	// finish, if not nil, runs after the tasks.
	finish func(buffers)
	// extraMemory is what meta and a preview take.
	extraMemory int64
}

type offer struct {
	tensor.Tensor
	onRequest bool
}

// buffers holds the data of each tensor that is wanted, by its own name. It starts out dirty.
type buffers map[string][]byte

// Options returns the options in force.
func (p *Plan) Options() *Options { return p.options }

// Tensors returns the name, type and shape of each tensor that Run will give.
func (p *Plan) Tensors() []tensor.Tensor {
	tensors := make([]tensor.Tensor, len(p.outputs))
	for i, entry := range p.outputs {
		tensors[i] = p.offerOf(entry.source).Tensor
		tensors[i].Name = entry.name
	}
	return tensors
}

// Memory returns the most bytes that Run takes on one worker, the result included.
func (p *Plan) Memory() int64 {
	// In floating point, because a shape that is not yet checked can overflow any integer.
	total := float64(p.extraMemory + p.taskMemory())
	for _, t := range p.offered {
		if p.wants(t.Name) {
			bytes := float64(t.DType.Size())
			for _, side := range t.Shape {
				bytes *= float64(side)
			}
			total += bytes
		}
	}
	return int64(math.Min(total, 1<<62))
}

// TextBytes returns a bound on the size of the i-th of Tensors as JSON data.
func (p *Plan) TextBytes(i int) int64 {
	t := p.offerOf(p.outputs[i].source)
	widest := tensor.MaxTextBytes(t.DType)
	switch {
	case t.Name == pixelValues && t.DType != tensor.Uint8:
		widest = tensor.TextBytes(t.DType, 0)
		for value := range p.options.levels() {
			widest = max(widest, tensor.TextBytes(t.DType, float64(value)))
		}
	case t.Name == masks || t.Name == pixelMask:
		widest = tensor.TextBytes(t.DType, 1)
	case t.Name == label:
		widest = tensor.TextBytes(t.DType, ignoreLabel)
	}
	return int64(t.Len()) * int64(widest)
}

func (p *Plan) taskMemory() (most int64) {
	for _, t := range p.tasks {
		most = max(most, t.memory)
	}
	return most
}

func (p *Plan) offerOf(name string) *offer {
	if i := slices.IndexFunc(p.offered, func(o offer) bool { return o.Name == name }); i >= 0 {
		return &p.offered[i]
	}
	return nil
}

func (p *Plan) wants(source string) bool {
	return slices.ContainsFunc(p.outputs, func(entry output) bool { return entry.source == source })
}

// complete settles which tensors the reply has, and refuses a plan that cannot run.
func (p *Plan) complete(limits *Limits) (*Plan, error) {
	var names []string
	for _, t := range p.offered {
		names = append(names, t.Name)
	}
	for _, entry := range p.options.outputs {
		if !slices.Contains(names, entry.source) {
			return nil, fault.At("outputs", fault.BadOption,
				"this request has no %s, which needs %s. Send that, or set outputs (a profile may have set it) to some of %s",
				entry.source, kindOf(entry.source).needs, strings.Join(names, ", "))
		}
	}
	p.outputs = p.options.outputs
	if len(p.outputs) == 0 || p.options.format == PNG { // A preview draws all there is.
		p.outputs = nil
		for _, t := range p.offered {
			if !t.onRequest {
				p.outputs = append(p.outputs, output{t.Name, t.Name})
			}
		}
	}
	if p.options.format == PNG && !p.wants(pixelValues) {
		return nil, fault.At("format", fault.BadOption, "png shows an image, and this request has none. Choose another format")
	}
	if p.options.format == OIPJSON && p.options.dtype == tensor.Float16 && p.wants(pixelValues) {
		return nil, fault.At("dtype", fault.BadOption,
			"model servers do not take float16 in JSON. Send format=oip, or dtype=float32")
	}
	if err := limits.CheckMemory(p.Memory()); err != nil {
		return nil, err
	}
	return p, nil
}
