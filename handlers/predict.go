package handlers

import (
	"context"
	"errors"
	"slices"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/form"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/output"
	"github.com/refprep/refprep/internal/pool"
	"github.com/refprep/refprep/internal/predictor"
	"github.com/refprep/refprep/internal/reply"
	"github.com/refprep/refprep/postprocess"
	"github.com/refprep/refprep/preprocess"
)

// A prediction is one request's trip through a model. It holds a worker to preprocess and to restore, but not while it waits.
type prediction struct {
	*exchange
	reply.Encoder
	samples []preprocess.Sample
	client  *predictor.Client

	results []postprocess.Result
	meta    preprocess.Meta
}

func (s *Server) predict(x *exchange) (*reply.Reply, error) {
	return x.predict(func() (*form.Form, reply.Encoder, error) {
		f, err := x.readForm(form.Sample)
		if err != nil {
			return nil, reply.Encoder{}, err
		}
		options, err := x.objectOptions(f)
		return f, reply.Encoder{Options: options}, err
	})
}

// predict answers a request that read reads.
func (x *exchange) predict(read func() (*form.Form, reply.Encoder, error)) (r *reply.Reply, err error) {
	p := &prediction{exchange: x}
	if err := x.work(func(context.Context) error { return p.start(read) }); err != nil {
		return nil, err
	}
	if err := p.callModel(); err != nil {
		return nil, err
	}
	err = x.work(func(ctx context.Context) error {
		r, err = p.encode(ctx)
		return err
	})
	return r, err
}

func (p *prediction) start(read func() (*form.Form, reply.Encoder, error)) error {
	defer p.lap("plan")
	f, encoder, err := read()
	if options := encoder.Options; options != nil {
		if p.client = p.server.config.Predictors[options.Profile]; p.client == nil {
			return fault.New(fault.NotFound, "the profile %s has no model server. Start refprep with --predictor %[1]s=http://HOST:PORT/v2/models/NAME, "+
				"or give the profile the key predictor in the file of --profiles", options.Profile)
		}
	}
	if err != nil {
		return err
	}
	done, err := p.client.Admit()
	if err != nil {
		return err
	}
	p.afterEncoding(done)
	p.Encoder = encoder
	p.samples, err = f.Samples()
	return err
}

// callModel fills in the results. If that fails with what was known of the model from earlier, it asks
// the server again, and tries once more if the model has changed or only a kept connection was lost.
func (p *prediction) callModel() error {
	model, fresh, err := p.client.Model(p.context(), p.id)
	if p.lap("predict"); err == nil {
		err = p.callForEachSample(model)
	}
	if code := fault.CodeOf(err); code == fault.PredictorFailed || code == fault.MissingField && !fresh {
		p.client.Forget()
		if lost := errors.Is(err, predictor.ErrConnectionLost); lost || !fresh {
			switch current, _, askErr := p.client.Model(p.context(), p.id); {
			case askErr == nil && (lost || !current.SameAs(model)):
				err = p.callForEachSample(current)
			case lost:
				err = askErr
			}
		}
	}
	if code := fault.CodeOf(err); code == fault.PredictorFailed || code == fault.PredictorTimeout {
		p.server.config.Log.Error().Str("id", p.id).Str("profile", p.Options.Profile).Err(err).Msg("the model server failed")
	}
	return err
}

func (p *prediction) callForEachSample(model *predictor.Model) error {
	p.results, p.meta = nil, preprocess.Meta{}
	for _, sample := range p.samples {
		parts := [][]string{sample.Expressions}
		if len(sample.Expressions) > 1 && model.TakesOneRow() && !p.Options.Recipe.PairsTogether() {
			parts = slices.Collect(slices.Chunk(sample.Expressions, 1))
		}
		for i, expressions := range parts {
			sample.Expressions = expressions
			meta, err := p.call(model, sample)
			if err != nil {
				return err
			}
			if p.meta.Expressions = append(p.meta.Expressions, meta.Expressions...); i == 0 {
				p.meta.Images = append(p.meta.Images, meta.Images...)
			}
			for _, warning := range meta.Warnings {
				if !slices.Contains(p.meta.Warnings, warning) {
					p.meta.Warnings = append(p.meta.Warnings, warning)
				}
			}
		}
	}
	return nil
}

// call takes one sample to the model and back.
func (p *prediction) call(model *predictor.Model, sample preprocess.Sample) (*preprocess.Meta, error) {
	var input *modelInput
	err := p.work(func(ctx context.Context) (err error) {
		input, err = p.prepare(ctx, model, sample)
		return err
	})
	if err != nil {
		return nil, err
	}
	held := p.memory.Bytes() - input.memory
	defer func() { p.memory.Keep(held) }()
	body, jsonLength, err := p.infer(input)
	defer pool.Put(body)
	if err != nil {
		return nil, err
	}
	return input.meta, p.work(func(ctx context.Context) error {
		rows, shape := max(len(sample.Expressions), 1), input.meta.Images[0].UprightShape
		if p.Options.Recipe.PairsTogether() {
			rows = 1
		}
		outputs, _, err := output.FromResponse(body, jsonLength)
		var results []postprocess.Result
		if before := p.memory.Bytes(); err == nil {
			results, err = p.restore(ctx, outputs, []postprocess.Size{{Width: shape[1], Height: shape[0]}}, p.Options)
			held += p.memory.Bytes() - before
		}
		if err == nil && len(results) != rows {
			err = fault.New(fault.BadOutput, "it has %d rows for an input of %d", len(results), rows)
		}
		p.results = append(p.results, results...)
		return p.blameModel(err, "the model server's reply cannot be used")
	})
}

// blameModel turns a refusal of outputs, which the caller did not send, into the model server's failure.
func (p *prediction) blameModel(err error, what string) error {
	if slices.Contains([]fault.Code{fault.BadOutput, fault.BadRequest, fault.MissingField}, fault.CodeOf(err)) {
		return fault.New(fault.PredictorFailed, "%s: %s", what, p.client.WithoutSecrets(err.Error()))
	}
	return err
}

// modelInput is an inference request, and what it holds until it is sent.
type modelInput struct {
	*predictor.Request
	result *preprocess.Result
	meta   *preprocess.Meta
	memory int64
}

func (p *prediction) prepare(ctx context.Context, model *predictor.Model, sample preprocess.Sample) (*modelInput, error) {
	options, err := model.Options(p.Options, len(sample.Expressions) > 0)
	if err != nil {
		return nil, err
	}
	plan, err := preprocess.PlanImages(ctx, preprocess.Request{Samples: []preprocess.Sample{sample}, Options: options, ForModel: true}, p.server.config.Limits)
	if err != nil {
		return nil, err
	}
	converted, conversion, err := model.Check(plan.Tensors())
	if err != nil {
		return nil, err
	}
	var wanted []string
	if declared := model.OutputNames(); len(declared) > 0 {
		if wanted, err = postprocess.Reads(options, declared); err != nil {
			return nil, p.blameModel(err, "the model's outputs do not suit the recipe")
		}
	}
	encoder := reply.Encoder{Options: options}
	encoding, err := encoder.Check(converted, p.server.config.Limits.Memory)
	if err != nil {
		return nil, err
	}
	encoder.Defer(plan)
	before := p.memory.Bytes()
	result, err := p.run(ctx, plan, conversion+encoding)
	if err != nil {
		return nil, err
	}
	input := &modelInput{result: result, meta: &result.Meta, memory: p.memory.Bytes() - before}
	if input.Request, err = model.Encode(ctx, p.id, result.Tensors, wanted); err != nil {
		result.Release()
		return nil, err
	}
	p.lap("encode")
	return input, nil
}

// infer sends the input, frees it as soon as it is on its way, and reads the model's reply into a buffer of the pool, without a worker.
func (p *prediction) infer(input *modelInput) (body []byte, jsonLength string, err error) {
	defer p.lap("predict")
	response, err := p.client.Infer(p.context(), input.Request, func() {
		input.Body.Release()
		input.result.Release()
		p.memory.Shrink(input.memory)
	})
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	// The other half of the budget is for restoring it, and for everyone else.
	most := p.server.config.Limits.Memory / 2
	tooLarge := func() error {
		return fault.New(fault.PredictorFailed, "the model server's reply is over %s, half of the working memory (--max-memory)", fault.Size(most))
	}
	if response.Length > most {
		return nil, "", tooLarge()
	}
	body, err = p.readAll(response.Body, response.Length, most, tooLarge)
	if fault.CodeOf(err) == fault.Internal {
		err = predictor.Broken(p.context(), err)
	}
	return body, response.JSONLength, err
}

func (p *prediction) encode(ctx context.Context) (*reply.Reply, error) {
	found := reply.Objects{Results: p.results, Warnings: p.meta.Warnings}
	if p.Options.Format == option.PNG {
		// Decoding the photo again is cheaper than holding its pixels while the model works.
		options := *p.Options
		options.Outputs = []option.Output{{Source: option.Original, Name: option.Original}}
		plan, err := preprocess.PlanImages(ctx, preprocess.Request{Samples: []preprocess.Sample{{Image: p.samples[0].Image}}, Options: &options}, p.server.config.Limits)
		if err != nil {
			return nil, err
		}
		photo, err := p.run(ctx, plan, 0)
		if err != nil {
			return nil, err
		}
		defer photo.Release()
		found.Photo = photo.Tensors[0].Data
	}
	r, err := p.encodeObjects(ctx, p.Encoder, found)
	if err == nil {
		p.describe(&p.meta)
	}
	return r, err
}
