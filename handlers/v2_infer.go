package handlers

import (
	"context"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/form"
	"github.com/refprep/refprep/internal/oip"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/reply"
	"github.com/refprep/refprep/preprocess"
)

func (s *Server) planInference(ctx context.Context, x *exchange) (*job, error) {
	profile, err := s.model(x)
	if err != nil {
		return nil, err
	}
	f, inference, err := x.readInference(profile.Profile)
	if err != nil {
		return nil, err
	}
	options, err := s.inferenceOptions(profile, f.Settings)
	if err != nil {
		return nil, err
	}
	if options, err = selectOutputs(options, inference.Request.Outputs); err != nil {
		return nil, err
	}
	plan, err := x.planImages(ctx, f, reply.Prepare(preprocess.Request{Options: options, Batch: true, ForModel: true}))
	return &job{Plan: plan, inference: inference}, err
}

// readInference reads a /v2 request for the model of that name.
func (x *exchange) readInference(model string) (*form.Form, *reply.Inference, error) {
	f, err := x.readQuery(form.Schema{})
	if err != nil {
		return nil, nil, err
	}
	inference := &reply.Inference{Model: model, Version: modelVersion}
	// Compressing costs several requests' time, so it takes a choice of one coding. A list is only a library's habit.
	if coding := strings.ToLower(x.r.Header.Get("Accept-Encoding")); coding == "deflate" || coding == "gzip" {
		inference.Coding = coding
	}
	inference.Request, err = f.ReadInference(x.body, x.r.Header.Get(oip.LengthHeader))
	return f, inference, err
}

func (s *Server) inferenceOptions(profile *preprocess.Options, requested []option.Setting) (*preprocess.Options, error) {
	settings := []option.Setting{{Name: "profile", Value: profile.Profile}}
	if !profile.Format.IsOIP() { // A v2 client could not read the others, so only a request can choose them.
		settings = append(settings, option.Setting{Name: "format", Value: string(option.JSON)})
	}
	options, err := s.config.Profiles.Resolve(slices.Concat(settings, requested)...)
	if err == nil && options.Profile != profile.Profile {
		return nil, fault.At("profile", fault.BadOption, "under /v2 the model's name is the profile. Post to /v2/models/%s/infer", options.Profile)
	}
	return options, err
}

func selectOutputs(options *preprocess.Options, requested []oip.Tensor) (*preprocess.Options, error) {
	if len(requested) == 0 {
		return options, nil
	}
	var names []string
	for _, output := range requested {
		names = append(names, output.Name)
	}
	return options.Select(names)
}
