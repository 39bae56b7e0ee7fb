package preprocess

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/refprep/refprep/internal/pool"
)

// Lender lends a running plan the workers that would otherwise be idle.
type Lender interface {
	// Borrow takes a worker and that many bytes if both are free. It never waits.
	Borrow(memory int64) (giveBack func(), ok bool)
}

type noLender struct{}

func (noLender) Borrow(int64) (func(), bool) { return nil, false }

// task fills its own part of the buffers.
type task struct {
	memory int64
	run    func(ctx context.Context, r *run) error
}

type stage int

const (
	decoding stage = iota
	resizing
	masking
)

var stageNames = [...]string{decoding: "decode", resizing: "resize", masking: "masks"}

// run is one execution of a plan.
type run struct {
	buffers buffers
	lender  Lender
	spent   [len(stageNames)]atomic.Int64

	tasks      []task
	taskMemory int64
	errs       []error // By task.
	next       atomic.Int64
	helpers    sync.WaitGroup
}

// Run fills the tensors. With a nil lender it uses only the calling goroutine.
func (p *Plan) Run(ctx context.Context, lender Lender) (*Result, error) {
	if lender == nil {
		lender = noLender{}
	}
	result := &Result{Tensors: p.Tensors(), Meta: p.meta, options: p.options, buffers: buffers{}}
	for i, entry := range p.outputs {
		if _, allocated := result.buffers[entry.source]; !allocated {
			result.buffers[entry.source] = pool.Get(result.Tensors[i].Bytes())
		}
		result.Tensors[i].Data = result.buffers[entry.source]
	}
	r := &run{buffers: result.buffers, lender: lender, tasks: p.tasks, taskMemory: p.taskMemory(), errs: make([]error, len(p.tasks))}
	if err := r.all(ctx); err != nil {
		result.Release()
		return nil, err
	}
	if p.finish != nil {
		p.finish(result.buffers)
	}
	for s, name := range stageNames {
		if spent := r.spent[s].Load(); spent > 0 {
			result.Stages = append(result.Stages, Stage{name, time.Duration(spent)})
		}
	}
	return result, nil
}

// all runs the tasks, and returns the error of the earliest that failed, whatever the timing.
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
	for _, err := range r.errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) take() (int, bool) {
	i := int(r.next.Add(1)) - 1
	return i, i < len(r.tasks)
}

// recruit starts waiting tasks on idle workers. Each is borrowed for one task, so that other requests get their turn.
func (r *run) recruit(ctx context.Context) {
	for int(r.next.Load()) < len(r.tasks) {
		giveBack, ok := r.lender.Borrow(r.taskMemory)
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
	defer func() {
		if cause := recover(); cause != nil { // On a helper's goroutine it would end the process.
			r.errs[i] = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if r.errs[i] != nil {
			r.next.Store(int64(len(r.tasks)))
		}
	}()
	if r.errs[i] = ctx.Err(); r.errs[i] == nil {
		r.errs[i] = r.tasks[i].run(ctx, r)
	}
}

// hasIdleWorker reports whether a second core is free now, without keeping it from a request that comes later.
func (r *run) hasIdleWorker() bool {
	giveBack, ok := r.lender.Borrow(0)
	if ok {
		giveBack()
	}
	return ok
}

func (r *run) spend(s stage, time time.Duration) { r.spent[s].Add(int64(time)) }
