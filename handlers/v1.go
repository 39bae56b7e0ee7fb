package handlers

import (
	"context"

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
		return nil, err
	}
	return preprocess.PlanImages(ctx, request, x.server.config.Limits)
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
