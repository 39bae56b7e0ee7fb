package handlers

import (
	"context"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/form"
	"github.com/refprep/refprep/internal/oip"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/output"
	"github.com/refprep/refprep/internal/reply"
	"github.com/refprep/refprep/postprocess"
	"github.com/refprep/refprep/preprocess"
)

func (s *Server) restore(x *exchange) (r *reply.Reply, err error) {
	err = x.work(func(ctx context.Context) error {
		f, err := x.readQuery(form.Outputs)
		if err != nil {
			return err
		}
		outputs, err := f.ReadOutputs(x.r.Header.Get("Content-Type"), x.r.Header.Get(oip.LengthHeader), x.body)
		if err != nil {
			return err
		}
		sizes, err := f.TakeSizes()
		if err != nil {
			return err
		}
		options, err := x.objectOptions(f)
		if err != nil {
			return err
		}
		x.lap("plan")
		results, err := x.restore(ctx, outputs, sizes, options)
		if err == nil {
			r, err = x.encodeObjects(ctx, reply.Encoder{Options: options}, reply.Objects{Results: results})
		}
		return err
	})
	return r, err
}

// objectOptions resolves the options of a request for objects. A profile's own format is for the model's input, and does not count.
func (x *exchange) objectOptions(f *form.Form) (*preprocess.Options, error) {
	accepted := acceptedFormat(strings.Join(x.r.Header.Values("Accept"), ","), true)
	options, err := x.server.config.Profiles.Resolve(slices.Insert(f.Settings, 0, option.Setting{Name: "format", Value: string(accepted)})...)
	if err != nil {
		return nil, err
	}
	return options, postprocess.CheckRecipe(options)
}

// restore reads the outputs that the recipe needs, and finds their objects. It needs a worker.
func (x *exchange) restore(ctx context.Context, outputs []output.Output, sizes []postprocess.Size, options *preprocess.Options) ([]postprocess.Result, error) {
	defer x.lap("restore")
	wanted, err := postprocess.Reads(options, output.Names(outputs))
	if err != nil {
		return nil, err
	}
	tensors, err := output.Tensors(ctx, outputs, wanted, x.memory.Grow)
	if err != nil {
		return nil, err
	}
	return postprocess.Restore(ctx, postprocess.Request{Outputs: tensors, Sizes: sizes, Options: options, Reserve: x.memory.Grow}, x.server.config.Limits)
}

func (x *exchange) encodeObjects(ctx context.Context, encoder reply.Encoder, found reply.Objects) (*reply.Reply, error) {
	defer x.lap("encode")
	return encoder.EncodeObjects(ctx, found, reply.Room{MaxReply: x.server.config.MaxReply, Reserve: x.memory.Grow})
}
