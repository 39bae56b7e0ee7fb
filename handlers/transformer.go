package handlers

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/form"
	"github.com/refprep/refprep/internal/oip"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/reply"
	"github.com/refprep/refprep/postprocess"
)

// Transformer makes the server a KServe transformer: under /v2, the model of that name is the whole trip through a profile's predictor.
type Transformer struct{ Model, Profile string }

// transformerRoutes come before those of a profile with the same name.
func (s *Server) transformerRoutes(r chi.Router) {
	model := "/v2/models/" + s.config.Transformer.Model
	for _, path := range []string{model, model + "/versions/" + modelVersion} {
		r.Get(path, handle(func(x *exchange) error { return x.ok(s.describeTransformer()) }))
		r.Get(path+"/config", handle(func(x *exchange) error { return x.ok(tritonConfig(s.describeTransformer())) }))
		r.Get(path+"/ready", handle(s.transformerReady))
		r.Post(path+"/infer", s.withBody(s.transform))
	}
}

func (s *Server) describeTransformer() oip.ModelMetadata {
	model := describeModel(s.config.Profiles.Get(s.config.Transformer.Profile))
	model.Name, model.Outputs = s.config.Transformer.Model, []oip.TensorMetadata{reply.ObjectsMetadata()}
	return model
}

func (s *Server) transformerReady(x *exchange) error {
	ctx, cancel := context.WithTimeout(x.r.Context(), 3*time.Second)
	defer cancel()
	status := s.readiness()
	if s.config.Predictors[s.config.Transformer.Profile].Ready(ctx, x.id) != nil {
		status = http.StatusServiceUnavailable
	}
	return x.sendJSON(status, map[string]any{"name": s.config.Transformer.Model, "ready": status == http.StatusOK})
}

func (s *Server) transform(x *exchange) (*reply.Reply, error) {
	return x.predict(func() (_ *form.Form, encoder reply.Encoder, _ error) {
		f, inference, err := x.readInference(s.config.Transformer.Model)
		if err != nil {
			return nil, encoder, err
		}
		for _, asked := range inference.Request.Outputs {
			if asked.Name != reply.ResultsOutput {
				return nil, encoder, fault.At("outputs", fault.BadOption, "there is no output %s, only %s", fault.Quote(asked.Name), reply.ResultsOutput)
			}
		}
		fixed := []option.Setting{{Name: "profile", Value: s.config.Transformer.Profile}, {Name: "format", Value: string(option.JSON)}}
		for _, own := range fixed {
			if slices.ContainsFunc(f.Settings, func(s option.Setting) bool { return s.Name == own.Name && !strings.EqualFold(s.Value, own.Value) }) {
				return nil, encoder, fault.At(own.Name, fault.BadOption, "for this model it is always %s. For another, use /v1/predict", own.Value)
			}
		}
		options, err := s.config.Profiles.Resolve(slices.Concat(fixed, f.Settings)...)
		if err != nil {
			return nil, encoder, err
		}
		return f, reply.Encoder{Options: options, Inference: inference}, postprocess.CheckRecipe(options)
	})
}
