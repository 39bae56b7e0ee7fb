package handlers

import (
	"context"

	"github.com/refprep/refprep/preprocess"
)

func (s *Server) planPreprocess(ctx context.Context, x *exchange, body []byte) (*job, error) {
	return s.planUpload(ctx, x, body, schema{fields: sampleFields})
}

func (s *Server) planBatch(ctx context.Context, x *exchange, body []byte) (*job, error) {
	return s.planUpload(ctx, x, body, schema{fields: sampleFields, numbered: true})
}

func (s *Server) planUpload(ctx context.Context, x *exchange, body []byte, takes schema) (*job, error) {
	samples, options, err := s.readSamples(x, body, takes)
	if err != nil {
		return nil, err
	}
	request := preprocess.Request{Samples: samples, Options: options, Batch: takes.numbered}
	plan, err := preprocess.PlanImages(ctx, request, s.config.Limits)
	return &job{Plan: plan}, err
}

func (s *Server) planTokenize(ctx context.Context, x *exchange, body []byte) (*job, error) {
	samples, options, err := s.readSamples(x, body, schema{fields: []field{expressionField}})
	if err != nil {
		return nil, err
	}
	var expressions []string
	if len(samples) > 0 {
		expressions = samples[0].Expressions
	}
	plan, err := preprocess.PlanText(ctx, expressions, options, s.config.Limits)
	return &job{Plan: plan}, err
}

func (s *Server) readSamples(x *exchange, body []byte, takes schema) ([]preprocess.Sample, *preprocess.Options, error) {
	f, err := x.readForm(takes, body)
	if err != nil {
		return nil, nil, err
	}
	options, err := x.options(f)
	if err != nil {
		return nil, nil, err
	}
	samples, err := f.imageSamples()
	return samples, options, err
}

func (s *Server) planCollate(_ context.Context, x *exchange, body []byte) (*job, error) {
	f, err := x.readForm(schema{fields: []field{featuresField, tokensField}, numbered: true, pipeline: preprocess.Collation}, body)
	if err != nil {
		return nil, err
	}
	options, err := x.options(f)
	if err != nil {
		return nil, err
	}
	sequences, err := f.sequences()
	if err != nil {
		return nil, err
	}
	plan, err := preprocess.PlanCollation(sequences, options, s.config.Limits)
	return &job{Plan: plan}, err
}
