package preprocess

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/collate"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/tensor"
)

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
	// available has each tensor that the request can give, under its own name and without data.
	available []tensor.Tensor
	outputs   []option.Output
	// tasks are independent of each other, and may run at once.
	tasks []task
	// finish, if not nil, runs after the tasks.
	finish func(buffers)
	// deferred is set by Defer. values then makes a tensor's values from its buffer.
	deferred bool
	values   func(name string, levels []byte) *tensor.Deferred
	// metaMemory is what meta takes.
	metaMemory int64

	// A batch goes on after a sample is refused, to find the others at fault.
	batch   bool
	refused fault.Batch
}

// buffers holds the data of each tensor that is wanted, by its own name. It starts out dirty.
type buffers map[string][]byte

// PlanCollation plans one padded batch from sequences of unequal length, as Clotho's clotho_collate_fn makes it.
func PlanCollation(sequences []Sequence, options *Options, limits Limits) (_ *Plan, err error) {
	if err := option.Collation.Check(options); err != nil {
		return nil, err
	}
	p := &Plan{options: options, finish: func(b buffers) { collate.Fill(b, sequences, options) }}
	if p.available, err = collate.Tensors(sequences, options); err != nil {
		return nil, err
	}
	if err := limits.CheckSamples(len(sequences)); err != nil {
		return nil, err
	}
	for _, t := range p.available {
		p.outputs = append(p.outputs, option.Output{Source: t.Name, Name: t.Name})
	}
	return p.complete(&limits)
}

// Options returns the options in force.
func (p *Plan) Options() *Options { return p.options }

// Tensors returns the name, type and shape of each tensor that Run will give.
func (p *Plan) Tensors() []tensor.Tensor {
	tensors := make([]tensor.Tensor, len(p.outputs))
	for i, entry := range p.outputs {
		tensors[i] = p.available[slices.IndexFunc(p.available, func(t tensor.Tensor) bool { return t.Name == entry.Source })]
		tensors[i].Name = entry.Name
	}
	return tensors
}

// Memory returns the most bytes that Run takes on one worker, the result included.
func (p *Plan) Memory() int64 {
	// In floating point, because a shape that is not yet checked can overflow any integer.
	total := float64(p.metaMemory + p.taskMemory())
	for _, t := range p.available {
		if slices.ContainsFunc(p.outputs, func(entry option.Output) bool { return entry.Source == t.Name }) {
			bytes := float64(t.DType.Size())
			for _, side := range t.Shape {
				bytes *= float64(side)
			}
			total += bytes
		}
	}
	return int64(math.Min(total, 1<<62))
}

func (p *Plan) taskMemory() (most int64) {
	for _, t := range p.tasks {
		most = max(most, t.memory)
	}
	return most
}

// listTensors finds the tensors that follow from a request's inputs, and those of them that it gives by default.
func (p *Plan) listTensors(e option.Extents, has map[option.Input]bool, forModel bool) {
	for _, kind := range option.TensorKinds {
		if !has[kind.Needs] {
			continue
		}
		p.available = append(p.available, kind.Tensor(p.options, e))
		if onRequest := !kind.ByDefault(p.options) || forModel && kind.Name == option.SampleIndex; !onRequest {
			p.outputs = append(p.outputs, option.Output{Source: kind.Name, Name: kind.Name})
		}
	}
}

// complete applies the outputs option, and refuses a plan that cannot run.
func (p *Plan) complete(limits *Limits) (*Plan, error) {
	var names []string
	for _, t := range p.available {
		names = append(names, t.Name)
	}
	for _, entry := range p.options.Outputs {
		if !slices.Contains(names, entry.Source) {
			return nil, fault.At("outputs", BadOption,
				"this request has no %s, which needs %s. Send that, or set outputs (a profile may have set it) to some of %s",
				entry.Source, option.KindOf(entry.Source).Needs, strings.Join(names, ", "))
		}
	}
	if len(p.options.Outputs) > 0 {
		p.outputs = p.options.Outputs
	}
	if err := limits.CheckMemory(p.Memory()); err != nil {
		return nil, err
	}
	return p, nil
}
