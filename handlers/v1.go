package handlers

import (
	"context"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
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
	if !takes.numbered && (len(samples) == 0 || samples[0].Image == nil) {
		return nil, fault.At("image", fault.MissingField, "the image is missing. With curl, add -F image=@photo.jpg")
	}
	request := preprocess.Request{Samples: samples, Options: options, Batch: takes.numbered}
	plan, err := preprocess.PlanImages(ctx, forReply(request), s.config.Limits)
	return &job{Plan: plan}, err
}

func (s *Server) planTokenize(ctx context.Context, x *exchange, body []byte) (*job, error) {
	samples, options, err := s.readSamples(x, body, schema{fields: []field{expressionField}})
	if err != nil {
		return nil, err
	}
	if len(samples) == 0 || len(samples[0].Expressions) == 0 {
		return nil, fault.At("expression", fault.MissingField, "there is no expression. With curl, add -d 'expression=the dog on the left'")
	}
	plan, err := preprocess.PlanText(ctx, samples[0].Expressions, options, s.config.Limits)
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
	f, err := x.readForm(schema{fields: []field{featuresField, tokensField}, numbered: true, pipeline: option.Collation}, body)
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
