package handlers

import (
	"context"
	"net/textproto"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/form"
	"github.com/refprep/refprep/internal/reply"
	"github.com/refprep/refprep/preprocess"
)

const (
	variantParameter = "variant"
	mostVariants     = 8
)

// variants answers one upload several times, each time with other options.
func (s *Server) variants(x *exchange) (r *reply.Reply, err error) {
	err = x.work(func(ctx context.Context) error {
		requests, err := x.readVariants()
		if err == nil {
			r, err = x.bundle(ctx, requests)
		}
		return err
	})
	return r, err
}

// readVariants returns a request for each variant. A variant's options override those of the query and the body.
func (x *exchange) readVariants() ([]preprocess.Request, error) {
	variants := x.r.URL.Query()[variantParameter]
	if len(variants) == 0 {
		return nil, fault.At(variantParameter, fault.MissingField, "give the options of each reply as an escaped query, as in variant=format%%3Dpng")
	}
	if len(variants) > mostVariants {
		return nil, fault.At(variantParameter, fault.TooLarge, "there are %d variants, and the limit is %d", len(variants), mostVariants)
	}
	shared := slices.DeleteFunc(strings.Split(x.r.URL.RawQuery, "&"), func(pair string) bool { return strings.HasPrefix(pair, variantParameter+"=") })
	f := form.New(form.Sample, &x.server.config.Limits, x.memory)
	if err := f.ReadQuery(strings.Join(shared, "&")); err != nil {
		return nil, err
	}
	if err := f.ReadBody(x.r.Header.Get("Content-Type"), x.body); err != nil {
		return nil, err
	}
	samples, err := f.Samples()
	if err != nil {
		return nil, err
	}
	var requests []preprocess.Request
	for _, variant := range variants {
		own := form.New(form.Schema{}, &x.server.config.Limits, x.memory)
		if err := own.ReadQuery(variant); err != nil {
			return nil, err
		}
		options, err := x.server.config.Profiles.Resolve(slices.Concat(f.Settings, own.Settings)...)
		if err != nil {
			return nil, err
		}
		requests = append(requests, reply.Prepare(preprocess.Request{Samples: samples, Options: options}))
	}
	return requests, nil
}

// bundle runs the requests in turn, so that the decoders' memory is needed once.
func (x *exchange) bundle(ctx context.Context, requests []preprocess.Request) (*reply.Reply, error) {
	bundle, size := reply.NewBundle(strings.Contains(x.r.Header.Get("Accept-Encoding"), "gzip")), int64(0)
	add := func(request preprocess.Request) error {
		plan, err := preprocess.PlanImages(ctx, request, x.server.config.Limits)
		if err != nil {
			return err
		}
		held := x.memory.Bytes()
		r, err := x.runAndEncode(ctx, &job{Plan: plan})
		if err != nil {
			return err
		}
		defer x.memory.Shrink(x.memory.Bytes() - held)
		defer r.Release()
		if size += r.Body.Size(); size > x.server.config.MaxReply {
			return fault.New(fault.TooLarge, "together the variants take over %s (--max-reply). Ask for fewer or smaller ones", fault.Size(x.server.config.MaxReply))
		}
		if err := x.memory.Grow(reply.BundleMemory(r.Body.Size())); err != nil {
			return err
		}
		return bundle.Add(ctx, r, x.takeDescription())
	}
	if err := add(requests[0]); err != nil {
		return nil, err
	}
	// Server-Timing tells of the first variant, as it would of a request for that alone, and then of all the others at once.
	x.lap("encode")
	stages, start := slices.Clone(x.stages), x.lapStart
	for _, request := range requests[1:] {
		if err := add(request); err != nil {
			return nil, err
		}
	}
	x.stages, x.lapStart = stages, start
	x.lap("others")
	x.Header().Add("Vary", "Accept-Encoding")
	return bundle.Reply(), nil
}

// takeDescription removes and returns the headers that describe set.
func (x *exchange) takeDescription() textproto.MIMEHeader {
	taken := textproto.MIMEHeader{}
	for name, values := range x.Header() {
		if strings.HasPrefix(name, "Refprep-") {
			taken[name] = values
			x.Header().Del(name)
		}
	}
	return taken
}
