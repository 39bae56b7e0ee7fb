package handlers

import (
	"context"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/form"
	"github.com/refprep/refprep/internal/reply"
	"github.com/refprep/refprep/preprocess"
)

func (s *Server) planPreprocess(ctx context.Context, x *exchange) (*job, error) {
	return s.planUpload(ctx, x, form.Sample)
}

func (s *Server) planBatch(ctx context.Context, x *exchange) (*job, error) {
	return s.planUpload(ctx, x, form.Batch)
}

func (s *Server) planUpload(ctx context.Context, x *exchange, schema form.Schema) (*job, error) {
	f, options, err := x.readRequest(schema)
	if err != nil {
		return nil, err
	}
	plan, err := x.planImages(ctx, f, reply.Prepare(preprocess.Request{Options: options, Batch: schema.Numbered}))
	return &job{Plan: plan}, err
}

// planImages plans a request with the form's samples.
func (x *exchange) planImages(ctx context.Context, f *form.Form, request preprocess.Request) (_ *preprocess.Plan, err error) {
	if request.Samples, err = f.Samples(); err != nil {
		return nil, x.addOtherFaults(ctx, request, err)
	}
	return preprocess.PlanImages(ctx, request, x.server.config.Limits)
}

// addOtherFaults checks the rest of a batch in which some samples could not be read, so that one error lists every sample at fault.
func (x *exchange) addOtherFaults(ctx context.Context, request preprocess.Request, unread error) error {
	faults := fault.SamplesOf(unread)
	if len(faults) == 0 {
		return unread
	}
	plan, err := preprocess.PlanImages(ctx, request, x.server.config.Limits)
	if err == nil {
		_, err = x.run(ctx, plan, 0) // It fails, since the unread samples have no image.
	}
	for _, other := range fault.SamplesOf(err) {
		faults.Add(other.Sample, other.Error)
	}
	return faults.Err()
}

func (s *Server) planTokenize(ctx context.Context, x *exchange) (*job, error) {
	f, options, err := x.readRequest(form.Text)
	if err != nil {
		return nil, err
	}
	expressions, err := f.Expressions()
	if err != nil {
		return nil, err
	}
	plan, err := preprocess.PlanText(ctx, expressions, options, s.config.Limits)
	return &job{Plan: plan}, err
}

func (s *Server) planCollate(_ context.Context, x *exchange) (*job, error) {
	f, options, err := x.readRequest(form.Sequences)
	if err != nil {
		return nil, err
	}
	sequences, err := f.Sequences()
	if err != nil {
		return nil, err
	}
	plan, err := preprocess.PlanCollation(sequences, options, s.config.Limits)
	return &job{Plan: plan}, err
}
