package handlers

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/refprep/refprep"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/preprocess"
)

func (s *Server) live(x *exchange) error { return x.ok(map[string]bool{"live": true}) }

// ready has both keys: the protocol's text says live, and KServe reads ready.
func (s *Server) ready(x *exchange) error {
	return x.sendJSON(s.readiness(), map[string]bool{"live": true, "ready": !s.draining.Load()})
}

func (s *Server) readiness() int {
	if s.draining.Load() {
		return http.StatusServiceUnavailable
	}
	return http.StatusOK
}

func specAsYAML(x *exchange) error {
	x.send(http.StatusOK, "application/yaml", refprep.OpenAPI)
	return nil
}

func specAsJSON(x *exchange) error {
	spec, err := refprep.OpenAPIJSON()
	if err == nil {
		x.send(http.StatusOK, "application/json", spec)
	}
	return err
}

func (s *Server) listProfiles(x *exchange) error {
	profiles := map[string]shownProfile{}
	for _, name := range s.config.Profiles.Names() {
		profiles[name] = s.show(s.config.Profiles.Get(name))
	}
	return x.ok(map[string]any{"profiles": profiles})
}

func (s *Server) showProfile(x *exchange) error {
	profile, err := s.profileInPath(x, "profile")
	if err != nil {
		return err
	}
	return x.ok(s.show(profile))
}

// shownProfile is a profile's options, and whether it has a predictor, but never which.
type shownProfile struct {
	options      *preprocess.Options
	hasPredictor bool
}

func (s *Server) show(profile *preprocess.Options) shownProfile {
	return shownProfile{profile, s.config.Predictors[profile.Profile] != nil}
}

func (p shownProfile) MarshalJSON() ([]byte, error) {
	object, err := p.options.MarshalJSON()
	if err == nil && p.hasPredictor {
		object = append(object[:len(object)-1], `,"predictor":true}`...)
	}
	return object, err
}

// profileInPath returns the profile that the route names, under that noun.
func (s *Server) profileInPath(x *exchange, noun string) (*preprocess.Options, error) {
	name := chi.URLParam(x.r, "name")
	if profile := s.config.Profiles.Get(name); profile != nil {
		return profile, nil
	}
	return nil, noSuch(noun, name, s.config.Profiles.Names())
}

func noSuch(noun, name string, known []string) error {
	return fault.New(fault.NotFound, "%s", fault.NoSuch(noun, name, known))
}
