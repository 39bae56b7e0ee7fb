package handlers

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
)

// inference is what a /v2 request says about its reply.
type inference struct {
	id      string
	outputs []requestedOutput
	// binary is the default for outputs that do not say.
	binary bool
	// coding is the reply's Content-Encoding, if any.
	coding string
}

type requestedOutput struct {
	name   string
	binary *bool
}

func (in *inference) isBinary(i int) bool {
	if i < len(in.outputs) && in.outputs[i].binary != nil {
		return *in.outputs[i].binary
	}
	return in.binary
}

func (s *Server) planInference(ctx context.Context, x *exchange, body []byte) (*job, error) {
	profile, err := s.model(x)
	if err != nil {
		return nil, err
	}
	request := &inferenceReader{form: x.newForm(schema{})}
	if err := request.read(x.r, body); err != nil {
		return nil, err
	}
	options, err := s.inferenceOptions(profile, request)
	if err != nil {
		return nil, err
	}
	samples, err := request.imageSamples()
	if err != nil {
		return nil, err
	}
	if options.Format == option.JSON {
		request.coding = requestedCoding(x.r)
	}
	plan, err := preprocess.PlanImages(ctx, forReply(preprocess.Request{Samples: samples, Options: options, Batch: true, ForModel: true}), s.config.Limits)
	return &job{Plan: plan, inference: &request.inference}, err
}

// requestedCoding returns the compression that a caller chose, which costs several requests' time.
// A list of codings is only a library's habit.
func requestedCoding(r *http.Request) string {
	coding := strings.ToLower(r.Header.Get("Accept-Encoding"))
	if coding == "deflate" || coding == "gzip" {
		return coding
	}
	return ""
}

func (s *Server) inferenceOptions(profile *preprocess.Options, request *inferenceReader) (*preprocess.Options, error) {
	settings := []preprocess.Setting{{Name: "profile", Value: profile.Profile}}
	if !profile.Format.IsOIP() { // A v2 client could not read the others, so only a request can choose them.
		settings = append(settings, preprocess.Setting{Name: "format", Value: string(option.JSON)})
	}
	options, err := s.config.Profiles.Resolve(slices.Concat(settings, request.settings)...)
	if err != nil {
		return nil, err
	}
	if options.Profile != profile.Profile {
		return nil, fault.At("profile", fault.BadOption, "under /v2 the model's name is the profile. Post to /v2/models/%s/infer", options.Profile)
	}
	if len(request.outputs) == 0 {
		return options, nil
	}
	var names []string
	for _, output := range request.outputs {
		names = append(names, output.name)
	}
	return options.Select(names)
}

func (j *job) encodeInference(ctx context.Context, r *reply) error {
	envelope := map[string]any{"model_name": j.Options().Profile, "model_version": modelVersion}
	if err := j.encodeMessage(ctx, r, "outputs", envelope); err != nil || j.inference.coding == "" {
		return err
	}
	var compressed bytes.Buffer
	var compressor io.WriteCloser
	if j.inference.coding == "gzip" {
		compressor, _ = gzip.NewWriterLevel(&compressed, gzip.BestSpeed) // Only a wrong level fails.
	} else {
		compressor, _ = zlib.NewWriterLevel(&compressed, zlib.BestSpeed)
	}
	if _, err := r.body.WriteTo(untilDone{ctx, compressor}); err != nil {
		return err
	}
	if err := compressor.Close(); err != nil {
		return err
	}
	r.body.Release()
	r.body, r.header["Content-Encoding"] = tensor.Raw(compressed.Bytes()), j.inference.coding
	return nil
}

// untilDone stops a long write when its context ends.
type untilDone struct {
	ctx context.Context
	to  io.Writer
}

func (u untilDone) Write(data []byte) (int, error) {
	for piece := range slices.Chunk(data, 1<<20) {
		if err := u.ctx.Err(); err != nil {
			return 0, err
		}
		if _, err := u.to.Write(piece); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}
