package handlers

import (
	"context"
	"mime"
	"slices"
	"strconv"
	"strings"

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
	options, err := x.negotiate(s.config.Profiles.Resolve, f.settings)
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
	options, err := x.negotiate(preprocess.CollationOptions, f.settings)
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

var formatOfType = map[string]preprocess.Format{
	"application/json":          preprocess.JSON,
	"application/x-safetensors": preprocess.Safetensors,
	"application/octet-stream":  preprocess.Safetensors,
	"application/x-npz":         preprocess.NPZ,
	"image/png":                 preprocess.PNG,
}

// negotiate resolves the options, and lets Accept choose the format if neither the request nor its profile does.
func (x *exchange) negotiate(resolve func(...preprocess.Setting) (*preprocess.Options, error), settings []preprocess.Setting) (*preprocess.Options, error) {
	options, err := resolve(settings...)
	accepted := acceptedFormat(strings.Join(x.r.Header.Values("Accept"), ","))
	if err != nil || options.Format() != preprocess.JSON || accepted == preprocess.JSON {
		return options, err
	}
	return resolve(slices.Insert(settings, 0, preprocess.Setting{Name: "format", Value: string(accepted)})...)
}

// acceptedFormat returns the format of the named type with the highest quality, the first among equals.
func acceptedFormat(accept string) preprocess.Format {
	best, bestQuality := preprocess.JSON, 0.0
	for entry := range strings.SplitSeq(accept, ",") {
		mediaType, parameters, _ := mime.ParseMediaType(entry)
		quality, err := strconv.ParseFloat(parameters["q"], 64)
		if err != nil {
			quality = 1
		}
		if format, ok := formatOfType[mediaType]; ok && quality > bestQuality {
			best, bestQuality = format, quality
		}
	}
	return best
}
