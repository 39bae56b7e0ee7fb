package admission

import (
	"context"
	"sync/atomic"

	"github.com/refprep/refprep/internal/fault"
)

var errNoMemory = fault.New(fault.Overloaded, "other requests are using the working memory (--max-memory). Try again shortly")

// Reservation is one request's share of the memory budget. Only one goroutine may change it at a time.
type Reservation struct {
	controller *Controller
	bytes      atomic.Int64
	// serving is set while the client waits for the server, and so is silent through no fault of its own.
	serving atomic.Bool
	// lastActive is when the connection last moved data or changed its state, by now.
	lastActive atomic.Int64
}

// Reserve returns an empty reservation for the request that has this context. End it with Keep(0).
func (c *Controller) Reserve(ctx context.Context) *Reservation {
	if conn, ok := ctx.Value(connectionKey{}).(*connection); ok {
		return &conn.reservation // A connection has one request at a time.
	}
	return &Reservation{controller: c}
}

// Bytes returns how much is reserved.
func (r *Reservation) Bytes() int64 { return r.bytes.Load() }

// Grow takes more of the budget. It is too_large if the request could never have that much, else overloaded.
func (r *Reservation) Grow(bytes int64) error { return r.growBelow(bytes, r.controller.config.Memory) }

// GrowUpload is Grow for a request's body. Large ones leave a quarter of the budget free, since
// uploads that filled it would keep every request from running, themselves included.
func (r *Reservation) GrowUpload(bytes int64) error {
	const large = 2 << 20
	budget := r.controller.config.Memory
	if total := r.bytes.Load() + bytes; total > large && total <= budget/2 {
		return r.growBelow(bytes, budget*3/4)
	}
	return r.Grow(bytes)
}

func (r *Reservation) growBelow(bytes, ceiling int64) error {
	c := r.controller
	if err := c.config.CheckMemory(r.bytes.Load() + bytes); err != nil {
		return err
	}
	for !c.takeMemory(bytes, ceiling) {
		freed := c.evictStalled()
		if freed == 0 {
			return errNoMemory
		}
		ceiling += freed // The evicted request gives it back as soon as it wakes.
	}
	r.bytes.Add(bytes)
	return nil
}

// Shrink gives back that many bytes.
func (r *Reservation) Shrink(bytes int64) {
	r.bytes.Add(-bytes)
	r.controller.memory.Add(-bytes)
}

// Keep gives back all but that many bytes.
func (r *Reservation) Keep(bytes int64) { r.Shrink(max(r.bytes.Load()-bytes, 0)) }

// SetServing says whether it is the server's turn, between the request's last byte and the reply's first.
// A client is never evicted during that time.
func (r *Reservation) SetServing(serving bool) {
	r.lastActive.Store(int64(now()))
	r.serving.Store(serving)
}

func (c *Controller) takeMemory(bytes, ceiling int64) bool {
	for {
		used := c.memory.Load()
		if used+bytes > ceiling {
			return false
		}
		if c.memory.CompareAndSwap(used, used+bytes) {
			return true
		}
	}
}

// evictStalled disconnects the client who has stalled the longest, if stalled clients hold over a quarter of the budget,
// and returns the bytes that it holds. Otherwise a few hundred who never read would have everyone refused until they time out.
func (c *Controller) evictStalled() (freed int64) {
	var held int64
	victim := c.longestSilent(c.config.StalledAfter, func(conn *connection) bool {
		bytes := conn.reservation.bytes.Load()
		held += bytes
		return bytes > 0
	})
	if held <= c.config.Memory/4 {
		return 0
	}
	freed = victim.reservation.bytes.Load()
	_ = victim.Close() // It can only have been closed already.
	return freed
}
