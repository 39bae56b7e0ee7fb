package main

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/refprep/refprep/handlers"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/predictor"
	"github.com/refprep/refprep/postprocess"
)

// predictorFlags name the model servers. Those with an underscore are the ones that KServe gives a transformer.
type predictorFlags struct {
	Predictor      []string `sep:"none" placeholder:"PROFILE=URL" help:"The model that /v1/predict calls for a profile, such as cgformer=http://localhost:8000/v2/models/cgformer. Repeatable."`
	PredictorKey   string   `placeholder:"KEY" help:"Send Authorization: Bearer KEY to the model servers. Prefer the variable: other users can see flags."`
	PredictorCalls int      `group:"Load" default:"256" help:"Requests that may be under way to one model."`

	ModelName     string `name:"model_name" placeholder:"NAME" help:"As a KServe transformer: the model whose /v2 routes run the whole trip."`
	PredictorHost string `name:"predictor_host" placeholder:"HOST[:PORT]" help:"As a KServe transformer: the server that has the model of that name."`
	HTTPPort      string `name:"http_port" placeholder:"PORT" help:"As a KServe transformer: replaces the port of --listen."`
	Profile       string `placeholder:"NAME" help:"As a KServe transformer: the profile of --model_name (default: cgformer)."`
}

// listenAddress applies --http_port.
func (f *predictorFlags) listenAddress(listen string) string {
	if host, _, err := net.SplitHostPort(listen); err == nil && f.HTTPPort != "" {
		return net.JoinHostPort(host, f.HTTPPort)
	}
	return listen
}

var (
	nextPredictor  = regexp.MustCompile(`,\s*([\w.+-]+=https?://)`)
	validModelName = regexp.MustCompile(`^[A-Za-z0-9][\w.+-]*$`)
)

// connect gives the config, which has its profiles, their predictors. No error repeats a URL, which may hold a password.
func (f *predictorFlags) connect(config *handlers.Config) error {
	urls := config.Profiles.Predictors()
	for _, entry := range splitList(f.Predictor, nextPredictor) {
		name, url, _ := strings.Cut(entry, "=")
		if name = strings.TrimSpace(name); !validModelName.MatchString(name) {
			return errors.New("--predictor: give PROFILE=URL, such as cgformer=http://localhost:8000/v2/models/cgformer")
		}
		profile := config.Profiles.Get(name)
		if profile == nil {
			return fmt.Errorf("--predictor: %s", fault.NoSuch("profile", name, config.Profiles.Names()))
		}
		urls[profile.Profile] = url
	}
	if err := f.addTransformer(config, urls); err != nil {
		return err
	}
	config.Predictors = map[string]*predictor.Client{}
	clients := map[string]*predictor.Client{} // Profiles that name one model share its connections and its limit.
	for name, url := range urls {
		err := postprocess.CheckRecipe(config.Profiles.Get(name))
		if err == nil && clients[url] == nil {
			clients[url], err = predictor.New(url, strings.TrimSpace(f.PredictorKey), f.PredictorCalls)
		}
		if err != nil {
			return fmt.Errorf("the predictor of %s: %w", name, err)
		}
		config.Predictors[name] = clients[url]
	}
	return nil
}

func (f *predictorFlags) addTransformer(config *handlers.Config, urls map[string]string) error {
	if f.ModelName == "" {
		if f.PredictorHost != "" || f.Profile != "" {
			return errors.New("--predictor_host and --profile are for a KServe transformer, and need --model_name. For a file of profiles, use --profiles")
		}
		return nil
	}
	if !validModelName.MatchString(f.ModelName) {
		return errors.New("--model_name: a name has only letters, digits and . _ + -")
	}
	profile, err := config.Profiles.Resolve(option.Setting{Name: "profile", Value: f.Profile})
	if err != nil {
		return fmt.Errorf("--%w", err)
	}
	// KServe always gives --predictor_host. A predictor of the profile's own can name a model that is called otherwise.
	if urls[profile.Profile] == "" {
		if f.PredictorHost == "" {
			return errors.New("--model_name needs --predictor_host, or a predictor for its profile")
		}
		server := strings.TrimSuffix(f.PredictorHost, "/")
		if !strings.Contains(server, "://") {
			server = "http://" + server
		}
		urls[profile.Profile] = server + "/v2/models/" + f.ModelName
	}
	config.Transformer = &handlers.Transformer{Model: f.ModelName, Profile: profile.Profile}
	return nil
}
