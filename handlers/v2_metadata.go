package handlers

import (
	"github.com/go-chi/chi/v5"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/oip"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/preprocess"
)

// modelVersion is the one version that every profile has.
const modelVersion = "1"

func (s *Server) model(x *exchange) (*preprocess.Options, error) {
	profile, err := s.profileInPath(x, "model")
	if version := chi.URLParam(x.r, "version"); err == nil && version != "" && version != modelVersion {
		return nil, fault.New(fault.NotFound, "model %s has no version %s, only %s", profile.Profile, fault.Quote(version), modelVersion)
	}
	return profile, err
}

func (s *Server) serverMetadata(x *exchange) error {
	return x.ok(oip.ServerMetadata{Name: "refprep", Version: s.config.Version, Extensions: []string{oip.BinaryExtension, "model_configuration"}})
}

func (s *Server) modelReady(x *exchange) error {
	profile, err := s.model(x)
	if err != nil {
		return err
	}
	return x.sendJSON(s.readiness(), map[string]any{"name": profile.Profile, "ready": !s.draining.Load()})
}

func describeModel(profile *preprocess.Options) oip.ModelMetadata {
	model := oip.ModelMetadata{Name: profile.Profile, Versions: []string{modelVersion}, Platform: "refprep"}
	for _, name := range []string{"image", "expression", "mask"} {
		if name != "expression" || profile.Tokenizer != option.NoTokenizer {
			model.Inputs = append(model.Inputs, oip.TensorMetadata{Name: name, Datatype: "BYTES", Shape: []int{-1}})
		}
	}
	for _, t := range option.Describe(profile) {
		model.Outputs = append(model.Outputs, oip.TensorMetadata{Name: t.Name, Datatype: t.DType.OIP(), Shape: t.Shape})
	}
	return model
}

func (s *Server) modelMetadata(x *exchange) error {
	profile, err := s.model(x)
	if err != nil {
		return err
	}
	return x.ok(describeModel(profile))
}

func (s *Server) modelConfig(x *exchange) error {
	profile, err := s.model(x)
	if err != nil {
		return err
	}
	return x.ok(tritonConfig(describeModel(profile)))
}

// tritonConfig returns a model's metadata in the form of Triton's ModelConfig.
func tritonConfig(model oip.ModelMetadata) map[string]any {
	var inputs, outputs []map[string]any
	for _, t := range model.Inputs {
		inputs = append(inputs, map[string]any{"name": t.Name, "data_type": "TYPE_STRING", "dims": t.Shape, "optional": t.Name != "image"})
	}
	for _, t := range model.Outputs {
		outputs = append(outputs, map[string]any{"name": t.Name, "data_type": "TYPE_" + t.Datatype, "dims": t.Shape})
	}
	return map[string]any{"name": model.Name, "platform": model.Platform, "max_batch_size": 0, "input": inputs, "output": outputs}
}
