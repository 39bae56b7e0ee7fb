package preprocess

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
)

// spareWorkers lends a fixed number of workers.
type spareWorkers chan struct{}

func (s spareWorkers) Borrow(int64) (func(), bool) {
	select {
	case s <- struct{}{}:
		return func() { <-s }, true
	default:
		return nil, false
	}
}

func planOf(steps ...func() error) *Plan {
	plan := &Plan{}
	for _, step := range steps {
		plan.tasks = append(plan.tasks, task{run: func(context.Context, *worker) error { return step() }})
	}
	return plan
}

func TestEarliestFailureWinsEvenIfItComesLast(t *testing.T) {
	first, second, secondFailed := errors.New("first"), errors.New("second"), make(chan struct{})
	plan := planOf(
		func() error { <-secondFailed; return first }, // Only tasks that run at once get past this.
		func() error { close(secondFailed); return second },
	)
	if _, err := plan.Run(t.Context(), make(spareWorkers, 1)); !errors.Is(err, first) {
		t.Errorf("got %v", err)
	}
}

func TestEveryTaskRunsOnceAndWorkersReturn(t *testing.T) {
	var ran [200]atomic.Int32
	var steps []func() error
	for i := range ran {
		steps = append(steps, func() error { ran[i].Add(1); return nil })
	}
	idle := make(spareWorkers, 3)
	if _, err := planOf(steps...).Run(t.Context(), idle); err != nil || len(idle) != 0 {
		t.Errorf("got %v with %d workers still borrowed", err, len(idle))
	}
	for i := range ran {
		if n := ran[i].Load(); n != 1 {
			t.Errorf("task %d ran %d times", i, n)
		}
	}
}

func TestPanicOnABorrowedWorkerFailsTheRun(t *testing.T) {
	plan := planOf(func() error { return nil }, func() error { panic("broken") })
	if _, err := plan.Run(t.Context(), make(spareWorkers, 1)); err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("got %v", err)
	}
}

func TestCancellingStopsBetweenTasks(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	plan := planOf(func() error { cancel(); return nil }, func() error { return errors.New("ran on") })
	if _, err := plan.Run(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
