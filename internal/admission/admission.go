// Package admission shares out a server's workers, memory and connections. It knows nothing of what a request asks for.
//
// A request waits for a worker, in a bounded queue, but never for memory: it already holds its body, so waiting could deadlock.
package admission

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/refprep/refprep/internal/fault"
)

// Config is what there is to share.
type Config struct {
	Workers      int
	Queue        int
	QueueTimeout time.Duration
	Memory       int64
	// CheckMemory refuses a request that needs more than it could ever have.
	CheckMemory func(bytes int64) error
	Connections int
	// StalledAfter is how long a client may be silent before others can take its memory.
	StalledAfter time.Duration
}

// Controller admits requests.
type Controller struct {
	config  Config
	workers *semaphore.Weighted
	busy    atomic.Int64
	queued  atomic.Int64
	memory  atomic.Int64
	// headerMemory is the part of memory that large request headers take.
	headerMemory atomic.Int64

	mutex       sync.Mutex
	connections map[*connection]struct{}
}

// New returns a controller with everything free.
func New(config Config) *Controller {
	return &Controller{config: config, workers: semaphore.NewWeighted(int64(config.Workers)), connections: map[*connection]struct{}{}}
}

// BusyWorkers returns the number of workers in use.
func (c *Controller) BusyWorkers() int64 { return c.busy.Load() }

// Queued returns the number of requests that wait for a worker.
func (c *Controller) Queued() int64 { return c.queued.Load() }

// MemoryInUse returns the bytes of the budget that are reserved.
func (c *Controller) MemoryInUse() int64 { return c.memory.Load() }

// ErrQueueFull is the refusal that an overload gets most.
var ErrQueueFull = &fault.Error{Code: fault.Overloaded, Message: "all workers are busy and the queue is full (--workers, --queue). Try again shortly"}

var errQueueSlow = fault.New(fault.Overloaded, "no worker became free in time (--workers, --queue-timeout). Try again shortly")

// CheckQueue refuses a request that would get no worker now, so that its body need not be kept.
func (c *Controller) CheckQueue() error {
	if c.busy.Load() >= int64(c.config.Workers) && c.queued.Load() >= int64(c.config.Queue) {
		return ErrQueueFull
	}
	return nil
}

// TakeWorker waits in the queue for a worker, which ReleaseWorker must give back.
func (c *Controller) TakeWorker(ctx context.Context) error {
	if c.tryWorker() {
		return nil
	}
	defer c.queued.Add(-1)
	if c.queued.Add(1) > int64(c.config.Queue) {
		return ErrQueueFull
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.config.QueueTimeout, errQueueSlow)
	defer cancel()
	return c.awaitWorker(ctx)
}

// RetakeWorker is TakeWorker for a request that has had one before. The queue's limits
// do not apply: refusing it now would waste its work so far, and a model's.
func (c *Controller) RetakeWorker(ctx context.Context) error {
	if c.tryWorker() {
		return nil
	}
	c.queued.Add(1)
	defer c.queued.Add(-1)
	return c.awaitWorker(ctx)
}

func (c *Controller) awaitWorker(ctx context.Context) error {
	if c.workers.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	c.busy.Add(1)
	return nil
}

// tryWorker fails while requests are queued, so that nothing overtakes them.
func (c *Controller) tryWorker() bool {
	if !c.workers.TryAcquire(1) {
		return false
	}
	c.busy.Add(1)
	return true
}

// ReleaseWorker ends a TakeWorker.
func (c *Controller) ReleaseWorker() {
	c.busy.Add(-1)
	c.workers.Release(1)
}

// Borrow takes an idle worker and that many bytes, if both are free. It never waits.
func (c *Controller) Borrow(memory int64) (giveBack func(), ok bool) {
	if !c.tryWorker() {
		return nil, false
	}
	if !c.takeMemory(memory, c.config.Memory) {
		c.ReleaseWorker()
		return nil, false
	}
	return func() {
		c.memory.Add(-memory)
		c.ReleaseWorker()
	}, true
}
