package handlers

import (
	"github.com/go-chi/chi/v5"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/preprocess"
)

// modelVersion is the one version that every profile has.
const modelVersion = "1"

var modelInputs = []field{imageField, expressionField, maskField}

func (s *Server) model(x *exchange) (*preprocess.Options, error) {
	profile, err := s.profileInPath(x, "model")
	if version := chi.URLParam(x.r, "version"); err == nil && version != "" && version != modelVersion {
		return nil, fault.New(fault.NotFound, "model %s has no version %s, only %s", profile.Profile, fault.Quote(version), modelVersion)
	}
	return profile, err
}

func (s *Server) serverMetadata(x *exchange) error {
	return x.ok(map[string]any{
		"name": "refprep", "version": s.config.Version, "extensions": []string{"binary_tensor_data", "model_configuration"},
	})
}

func (s *Server) modelReady(x *exchange) error {
	profile, err := s.model(x)
	if err != nil {
		return err
	}
	return x.sendJSON(s.readiness(), "application/json", map[string]any{"name": profile.Profile, "ready": !s.draining.Load()})
}

func (s *Server) modelMetadata(x *exchange) error {
	profile, err := s.model(x)
	if err != nil {
		return err
	}
	var inputs, outputs []map[string]any
	for _, input := range modelInputs {
		inputs = append(inputs, map[string]any{"name": input.name, "datatype": "BYTES", "shape": []int{-1}})
	}
	for _, t := range option.Describe(profile) {
		outputs = append(outputs, map[string]any{"name": t.Name, "datatype": t.DType.OIP(), "shape": t.Shape})
	}
	return x.ok(map[string]any{
		"name": profile.Profile, "versions": []string{modelVersion}, "platform": "refprep", "inputs": inputs, "outputs": outputs,
	})
}

// modelConfig answers in the form of Triton's ModelConfig.
func (s *Server) modelConfig(x *exchange) error {
	profile, err := s.model(x)
	if err != nil {
		return err
	}
	var inputs, outputs []map[string]any
	for _, input := range modelInputs {
		inputs = append(inputs, map[string]any{"name": input.name, "data_type": "TYPE_STRING", "dims": []int{-1}, "optional": input != imageField})
	}
	for _, t := range option.Describe(profile) {
		outputs = append(outputs, map[string]any{"name": t.Name, "data_type": "TYPE_" + t.DType.OIP(), "dims": t.Shape})
	}
	return x.ok(map[string]any{
		"name": profile.Profile, "platform": "refprep", "max_batch_size": 0, "input": inputs, "output": outputs,
	})
}
