package handlers

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/go-chi/chi/v5"

	"github.com/refprep/refprep/internal/dataset"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/form"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/reply"
	"github.com/refprep/refprep/preprocess"
)

const indexParameter = "index"

func (s *Server) listDatasets(x *exchange) error {
	type entry struct {
		Name    string         `json:"name"`
		Kind    string         `json:"kind"`
		Lengths map[string]int `json:"lengths"`
	}
	entries := []entry{}
	for _, mounted := range s.config.Datasets {
		entries = append(entries, entry{mounted.Name, mounted.Kind(), mounted.Lengths()})
	}
	return x.ok(map[string]any{"datasets": entries})
}

func (s *Server) datasetInPath(x *exchange) (dataset.Store, error) {
	name := chi.URLParam(x.r, "name")
	var names []string
	for _, mounted := range s.config.Datasets {
		if mounted.Name == name {
			return mounted.Store, nil
		}
		names = append(names, mounted.Name)
	}
	if len(names) == 0 {
		return nil, fault.New(fault.NotFound, "no dataset is mounted. Start the server with --dataset NAME=KIND:PATH")
	}
	return nil, noSuch("dataset", name, names)
}

func (s *Server) planRecords(ctx context.Context, x *exchange) (*job, error) {
	store, err := s.datasetInPath(x)
	if err != nil {
		return nil, err
	}
	index := []string{indexParameter}
	f, err := x.readQuery(form.Schema{Pipeline: store.Pipeline(), Parameters: slices.Concat(index, store.Parameters()), Lists: index})
	if err != nil {
		return nil, err
	}
	query, err := x.takeQuery(f, store)
	if err != nil {
		return nil, err
	}
	selection, err := store.Read(ctx, query)
	if err != nil {
		return nil, err
	}
	x.afterEncoding(selection.Release)

	f.Settings = slices.Concat(selection.Settings, f.Settings)
	if selection.Profile != "" {
		f.Settings = slices.Insert(f.Settings, 0, preprocess.Setting{Name: "profile", Value: selection.Profile})
	}
	options, err := x.options(f)
	if err != nil {
		return nil, err
	}
	planned := &job{records: selection.Records}
	if f.Pipeline == option.Collation {
		planned.Plan, err = preprocess.PlanCollation(selection.Sequences, options, s.config.Limits)
	} else {
		request := preprocess.Request{Samples: selection.Samples, Options: options, Batch: true}
		planned.Plan, err = preprocess.PlanImages(ctx, reply.Prepare(request), s.config.Limits)
	}
	return planned, err
}

// takeQuery removes the store's parameters from the settings.
func (x *exchange) takeQuery(f *form.Form, store dataset.Store) (dataset.Query, error) {
	query := dataset.Query{Parameters: map[string]string{}, Reserve: x.memory.Grow}
	for _, name := range store.Parameters() {
		if value := f.TakeParameter(name); value != "" {
			query.Parameters[name] = value
		}
	}
	indexes := f.TakeParameter(indexParameter)
	if indexes == "" {
		return query, fault.At(indexParameter, fault.MissingField, "say which records, as in index=0,5")
	}
	for _, text := range option.SplitList(indexes) {
		index, err := strconv.Atoi(text)
		if err != nil && !errors.Is(err, strconv.ErrRange) { // The store answers that one is out of range.
			return query, fault.At(indexParameter, fault.BadOption, "cannot be %s: send whole numbers, as in index=0,5", fault.Quote(indexes))
		}
		query.Indexes = append(query.Indexes, index)
	}
	return query, fault.In(indexParameter, x.server.config.Limits.CheckSamples(len(query.Indexes)))
}
