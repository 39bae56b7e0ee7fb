package preprocess

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/refprep/refprep/internal/decode"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/pool"
)

// IdleWorkers lets a running plan use cores that have nothing else to do.
type IdleWorkers interface {
	// Borrow takes a worker and that many bytes if both are free. It never waits.
	Borrow(memory int64) (giveBack func(), ok bool)
}

type noWorkers struct{}

func (noWorkers) Borrow(int64) (func(), bool) { return nil, false }

// task fills its own part of the buffers.
type task struct {
	sample int
	memory int64
	run    func(ctx context.Context, w *worker) error
}

type stage int

const (
	decoding stage = iota
	resizing
	masking
)

var stageNames = [...]string{decoding: "decode", resizing: "resize", masking: "masks"}

// worker is what one task works with, and what it reports.
type worker struct {
	buffers buffers
	idle    IdleWorkers

	spent    [len(stageNames)]time.Duration
	warnings []Warning
	err      error
}

func (w *worker) warn(code, field, detail string) {
	w.warnings = append(w.warnings, Warning{code, field, detail})
}

// warnOf passes on what a decoder noticed in an image.
func (w *worker) warnOf(notes decode.Notes, field string) {
	if notes.TransparencyDropped {
		w.warn("transparency_dropped", field,
			"some pixels are not opaque. Their transparency was dropped, as in training, which often leaves them black. To lay the image over white, set background=ffffff")
	}
	if notes.StrayBytes {
		w.warn("stray_bytes", field, "the JPEG has bytes that belong to no part of the picture. Some cameras write them, but damage can look the same")
	}
}

// Run fills the tensors. If idle is nil, it uses only the calling goroutine.
func (p *Plan) Run(ctx context.Context, idle IdleWorkers) (*Result, error) {
	if idle == nil {
		idle = noWorkers{}
	}
	result := p.newResult()
	r := &run{Plan: p, idle: idle, mostMemory: p.taskMemory(), workers: slices.Repeat([]worker{{buffers: result.buffers, idle: idle}}, len(p.tasks))}
	if err := r.all(ctx); err != nil {
		result.Release()
		return nil, err
	}
	if p.finish != nil {
		p.finish(result.buffers)
	}
	result.collect(r.workers)
	return result, nil
}

func (p *Plan) newResult() *Result {
	result := &Result{Tensors: p.Tensors(), Meta: p.meta, buffers: buffers{}}
	result.Meta.Warnings = append([]Warning{}, p.meta.Warnings...)
	if len(p.refused) > 0 { // The tasks then only check their files.
		return result
	}
	for i, entry := range p.outputs {
		t := &result.Tensors[i]
		size, deferred := t.Bytes(), p.defers(entry.Source, t.DType)
		if deferred {
			size = t.Len()
		}
		if _, allocated := result.buffers[entry.Source]; !allocated {
			result.buffers[entry.Source] = pool.Get(size)
		}
		if deferred {
			t.Deferred = p.values(entry.Source, result.buffers[entry.Source])
		} else {
			t.Data = result.buffers[entry.Source]
		}
	}
	return result
}

// collect adds the tasks' warnings and times.
func (r *Result) collect(workers []worker) {
	var spent [len(stageNames)]time.Duration
	for _, w := range workers {
		r.Meta.Warnings = append(r.Meta.Warnings, w.warnings...)
		for s := range spent {
			spent[s] += w.spent[s]
		}
	}
	for s, name := range stageNames {
		if spent[s] > 0 {
			r.Stages = append(r.Stages, Stage{name, spent[s]})
		}
	}
}

// run is one execution of a plan.
type run struct {
	*Plan
	idle       IdleWorkers
	mostMemory int64    // Of any task.
	workers    []worker // By task.
	next       atomic.Int64
	helpers    sync.WaitGroup
}

// all runs the tasks. Its error follows their order, whatever the timing.
func (r *run) all(ctx context.Context) error {
	for {
		i, ok := r.take()
		if !ok {
			break
		}
		r.recruit(ctx)
		r.do(ctx, i)
	}
	r.helpers.Wait()
	refused := slices.Clone(r.refused)
	for i, w := range r.workers {
		if w.err != nil && (!r.batch || !refused.Add(r.tasks[i].sample, w.err)) {
			return w.err
		}
	}
	return refused.Err()
}

func (r *run) take() (int, bool) {
	i := int(r.next.Add(1)) - 1
	return i, i < len(r.tasks)
}

// recruit starts waiting tasks on idle workers. Each is borrowed for one task, so that other requests get their turn.
func (r *run) recruit(ctx context.Context) {
	for int(r.next.Load()) < len(r.tasks) {
		giveBack, ok := r.idle.Borrow(r.mostMemory)
		if !ok {
			return
		}
		i, ok := r.take()
		if !ok {
			giveBack()
			return
		}
		r.helpers.Go(func() {
			r.do(ctx, i)
			giveBack()
			r.recruit(ctx)
		})
	}
}

func (r *run) do(ctx context.Context, i int) {
	w := &r.workers[i]
	defer func() {
		if cause := recover(); cause != nil { // On a helper's goroutine it would end the process.
			w.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if w.err != nil && (!r.batch || fault.CodeOf(w.err) == fault.Internal) {
			r.next.Store(int64(len(r.tasks)))
		}
	}()
	if w.err = ctx.Err(); w.err == nil {
		w.err = r.tasks[i].run(ctx, w)
	}
}
