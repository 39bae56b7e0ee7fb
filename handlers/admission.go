package handlers

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/refprep/refprep/internal/fault"
)

// admission shares out the workers and the memory budget. Requests wait for a worker, in a bounded
// queue, but never for memory: each already holds its body, so waiting could deadlock.
type admission struct {
	config  *Config
	workers *semaphore.Weighted
	busy    atomic.Int64
	queued  atomic.Int64
	memory  atomic.Int64

	waitsMutex sync.Mutex
	waits      list.List // Of *clientWait, oldest first.
}

func newAdmission(config *Config) *admission {
	return &admission{config: config, workers: semaphore.NewWeighted(int64(config.Workers))}
}

var (
	errQueueFull = fault.New(fault.Overloaded, "all workers are busy and the queue is full (--workers, --queue). Try again shortly")
	errQueueSlow = fault.New(fault.Overloaded, "no worker became free in time (--workers, --queue-timeout). Try again shortly")
	errNoMemory  = fault.New(fault.Overloaded, "other requests are using the working memory (--max-memory). Try again shortly")
)

// full reports whether a request would be refused a worker now, so that its body need not be kept.
func (a *admission) full() bool {
	return a.busy.Load() >= int64(a.config.Workers) && a.queued.Load() >= int64(a.config.Queue)
}

func (a *admission) takeWorker(ctx context.Context) error {
	if a.tryWorker() {
		return nil
	}
	defer a.queued.Add(-1)
	if a.queued.Add(1) > int64(a.config.Queue) {
		return errQueueFull
	}
	ctx, cancel := context.WithTimeoutCause(ctx, a.config.QueueTimeout, errQueueSlow)
	defer cancel()
	if a.workers.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	a.busy.Add(1)
	return nil
}

// tryWorker fails while requests are queued, so that nothing overtakes them.
func (a *admission) tryWorker() bool {
	if !a.workers.TryAcquire(1) {
		return false
	}
	a.busy.Add(1)
	return true
}

func (a *admission) releaseWorker() {
	a.busy.Add(-1)
	a.workers.Release(1)
}

func (a *admission) takeMemory(bytes, ceiling int64) bool {
	for {
		used := a.memory.Load()
		if used+bytes > ceiling {
			return false
		}
		if a.memory.CompareAndSwap(used, used+bytes) {
			return true
		}
	}
}

// Borrow implements preprocess.IdleWorkers.
func (a *admission) Borrow(memory int64) (giveBack func(), ok bool) {
	if !a.tryWorker() {
		return nil, false
	}
	if !a.takeMemory(memory, a.config.Limits.Memory) {
		a.releaseWorker()
		return nil, false
	}
	return func() {
		a.memory.Add(-memory)
		a.releaseWorker()
	}, true
}

// hold is one request's share of the memory budget.
type hold struct {
	admission *admission
	bytes     int64
}

// grow takes more of the budget. It is too_large if the request could never have that much, else overloaded.
func (h *hold) grow(bytes int64) error { return h.growBelow(bytes, h.admission.config.Limits.Memory) }

// growBody is grow for an upload. Large ones leave a quarter of the budget free, since
// uploads that filled it would keep every request from running, themselves included.
func (h *hold) growBody(bytes int64) error {
	const large = 2 << 20
	budget := h.admission.config.Limits.Memory
	if total := h.bytes + bytes; total > large && total <= budget/2 {
		return h.growBelow(bytes, budget*3/4)
	}
	return h.grow(bytes)
}

func (h *hold) growBelow(bytes, ceiling int64) error {
	if err := h.admission.config.Limits.CheckMemory(h.bytes + bytes); err != nil {
		return err
	}
	for !h.admission.takeMemory(bytes, ceiling) {
		if !h.admission.evictStalled() {
			return errNoMemory
		}
	}
	h.bytes += bytes
	return nil
}

func (h *hold) shrink(bytes int64) {
	h.bytes -= bytes
	h.admission.memory.Add(-bytes)
}

// keep gives back all but that many bytes.
func (h *hold) keep(bytes int64) { h.shrink(max(h.bytes-bytes, 0)) }

// clientWait is a request that is blocked in a read or write.
type clientWait struct {
	hold        *hold
	since       time.Time
	setDeadline func(time.Time) error
	evicted     bool
}

// awaitClient runs a read or write, during which the request may lose its memory to another.
func (h *hold) awaitClient(transfer func([]byte) (int, error), data []byte, setDeadline func(time.Time) error) (n int, err error) {
	a, wait := h.admission, &clientWait{hold: h, since: time.Now(), setDeadline: setDeadline}
	a.waitsMutex.Lock()
	entry := a.waits.PushBack(wait)
	a.waitsMutex.Unlock()
	defer func() {
		a.waitsMutex.Lock()
		defer a.waitsMutex.Unlock()
		if a.waits.Remove(entry); wait.evicted {
			err = errNoMemory
		}
	}()
	return transfer(data)
}

// evictStalled cuts off the client who has stalled the longest, if stalled clients hold over a quarter
// of the budget. Otherwise a few hundred who never read would have everyone refused until they time out.
func (a *admission) evictStalled() bool {
	a.waitsMutex.Lock()
	defer a.waitsMutex.Unlock()
	var oldest *clientWait
	held, stalledSince := int64(0), time.Now().Add(-a.config.IOTimeout/5)
	for entry := a.waits.Front(); entry != nil; entry = entry.Next() {
		wait := entry.Value.(*clientWait)
		if wait.since.After(stalledSince) {
			break
		}
		if held += wait.hold.bytes; oldest == nil && held > 0 {
			oldest = wait
		}
	}
	if held <= a.config.Limits.Memory/4 || oldest.setDeadline(time.Now()) != nil {
		return false
	}
	oldest.evicted = true
	oldest.hold.keep(0) // It wakes at once, and frees its buffers.
	return true
}
