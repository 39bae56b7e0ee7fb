// Package convert turns files on disk into files of tensors, for the command refprep run. It knows nothing of HTTP.
package convert

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/reply"
	"github.com/refprep/refprep/preprocess"
)

// Converter holds the settings of a run.
type Converter struct {
	Options *preprocess.Options
	// Expressions go with each sample that has none of its own.
	Expressions []string
	// Out is the folder to write into.
	Out string
	// Resume skips the samples whose output exists.
	Resume bool

	Workers int
	// Limits.Memory is also the budget that all workers share.
	Limits preprocess.Limits
	// MaxInput bounds one sample's files together, and MaxOutput its output.
	MaxInput, MaxOutput int64
	// Deadline bounds the work on one sample.
	Deadline time.Duration
}

var extensions = map[option.Format]string{
	option.JSON: ".json", option.Summary: ".summary.json", option.Safetensors: ".safetensors", option.NPZ: ".npz",
	option.OIP: ".oip", option.OIPJSON: ".oip.json", option.PNG: ".png",
}

func (c *Converter) extension() string { return extensions[c.Options.Format] }

func (c *Converter) outputOf(s source) string { return filepath.Join(c.Out, s.name+c.extension()) }

// Run converts the files, folders and lists that inputs names. A sample at fault is told to the report and
// costs only itself. Run fails only if it cannot go on, as when the disk is full.
func (c *Converter) Run(ctx context.Context, inputs []string, report *Report) error {
	if err := os.MkdirAll(c.Out, 0o777); err != nil {
		return err
	}
	if report.terminal && !slices.Contains(inputs, standardInput) {
		for range c.sources(inputs) {
			report.total++
		}
	}
	next, stop := iter.Pull(c.sources(inputs))
	defer stop()
	var taking sync.Mutex
	shared := c.newBudget(0)
	workers, ctx := errgroup.WithContext(ctx)
	for range c.Workers {
		workers.Go(func() error {
			defer shared.idle.Release(1) // With nothing left to take, its core can help with the last samples.
			for ctx.Err() == nil {
				taking.Lock()
				s, ok := next()
				taking.Unlock()
				if !ok {
					return nil
				}
				if err := c.convert(ctx, s, shared, report); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return workers.Wait()
}

// convert writes one sample's output. It returns an error only if no other sample could be written either.
func (c *Converter) convert(ctx context.Context, s source, shared *budget, report *Report) error {
	path := c.outputOf(s)
	if s.err == nil && c.Resume {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			report.add(alreadyDone, s, nil, nil)
			return nil
		}
	}
	warnings, err := c.process(ctx, s, shared, func(r *reply.Reply) error { return writeWhole(path, r.Body) })
	switch {
	case err == nil:
		report.add(written, s, warnings, nil)
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%w. Make room, and run again with --resume", err)
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errNoImage):
		report.add(noImage, s, nil, nil)
	default:
		report.add(failed, s, nil, err)
	}
	return nil
}

// Print converts one image file, and writes the result to w.
func (c *Converter) Print(ctx context.Context, w io.Writer, path string, report *Report) error {
	if info, err := os.Stat(path); isList(path) || err == nil && info.IsDir() {
		return fmt.Errorf("%s may hold several samples. Give --out, the folder for their files", printable(path))
	}
	s := source{origin: path, image: path}
	warnings, err := c.process(ctx, s, c.newBudget(c.Workers-1), func(r *reply.Reply) error {
		_, err := r.Body.WriteTo(w)
		return err
	})
	if err != nil {
		report.add(failed, s, nil, err)
	} else {
		report.add(written, s, warnings, nil)
	}
	return nil
}

// process takes a sample the way that the server takes a request: read, plan, reserve memory, run, encode, write.
func (c *Converter) process(ctx context.Context, s source, shared *budget, write func(*reply.Reply) error) ([]preprocess.Warning, error) {
	files := &reader{left: c.MaxInput, limit: c.MaxInput}
	defer files.release()
	sample, err := files.sample(s)
	if err != nil {
		return nil, err
	}
	if len(sample.Expressions) == 0 {
		sample.Expressions = c.Expressions
	}
	planning, cancel := context.WithTimeout(ctx, c.Deadline)
	defer cancel()
	plan, err := preprocess.PlanImages(planning, reply.Prepare(preprocess.Request{Samples: []preprocess.Sample{sample}, Options: c.Options}), c.Limits)
	if err != nil {
		return nil, c.explain(err)
	}
	encoder := reply.Encoder{Options: plan.Options()}
	memory, err := encoder.Check(plan.Tensors(), c.MaxOutput)
	if memory += plan.Memory(); err == nil {
		err = c.Limits.CheckMemory(memory)
	}
	if err == nil {
		err = shared.memory.Acquire(ctx, memory)
	}
	if err != nil {
		return nil, err
	}
	defer shared.memory.Release(memory)

	ctx, cancel = context.WithTimeout(ctx, c.Deadline) // The wait for memory is not this sample's doing.
	defer cancel()
	encoder.Defer(plan)
	result, err := plan.Run(ctx, shared)
	if err != nil {
		return nil, c.explain(err)
	}
	encoded, err := encoder.Encode(ctx, result)
	if err != nil {
		return nil, c.explain(err)
	}
	defer encoded.Release()
	return result.Meta.Warnings, write(encoded)
}

func (c *Converter) explain(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.Deadline, "it took longer than %v (--deadline)", c.Deadline)
	}
	return err
}

// budget is what the workers share. Unlike a request, a sample may wait for memory, since it holds none of the budget meanwhile.
type budget struct{ memory, idle *semaphore.Weighted }

func (c *Converter) newBudget(idleWorkers int) *budget {
	b := &budget{semaphore.NewWeighted(c.Limits.Memory), semaphore.NewWeighted(int64(c.Workers))}
	b.idle.TryAcquire(int64(c.Workers - idleWorkers))
	return b
}

// Borrow implements preprocess.IdleWorkers.
func (b *budget) Borrow(memory int64) (giveBack func(), ok bool) {
	if !b.idle.TryAcquire(1) {
		return nil, false
	}
	if !b.memory.TryAcquire(memory) {
		b.idle.Release(1)
		return nil, false
	}
	return func() {
		b.memory.Release(memory)
		b.idle.Release(1)
	}, true
}
