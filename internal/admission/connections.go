package admission

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/net/netutil"
)

const (
	// MaxHeaderBytes bounds a request's first line and headers together.
	MaxHeaderBytes = 256 << 10
	// freeHeaderMemory is what any connection may spend on headers outside the budget.
	freeHeaderMemory = 24 << 10
	// silentAfter is how long a client may be silent before a new one can take its connection.
	silentAfter = 250 * time.Millisecond
)

var start = time.Now()

// now is a monotonic time that fits in an atomic integer.
func now() time.Duration { return time.Since(start) }

// Serve runs the server on the listener, within the limits on connections and on their headers' memory.
func (c *Controller) Serve(server *http.Server, listener net.Listener) error {
	server.MaxHeaderBytes = MaxHeaderBytes
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connectionKey{}, conn)
	}
	server.ConnState = func(conn net.Conn, state http.ConnState) { conn.(*connection).enter(state) }
	sockets := &socketListener{Listener: listener}
	return server.Serve(&trackingListener{Listener: netutil.LimitListener(sockets, c.config.Connections), sockets: sockets, controller: c})
}

type connectionKey struct{}

// socketListener remembers the socket that it accepted last, whose CloseWrite the limit's wrapper hides.
type socketListener struct {
	net.Listener
	last net.Conn
}

func (l *socketListener) Accept() (_ net.Conn, err error) {
	l.last, err = l.Listener.Accept()
	return l.last, err
}

// trackingListener tells the controller of each connection.
type trackingListener struct {
	net.Listener
	sockets    *socketListener
	controller *Controller
	closed     atomic.Bool
}

func (l *trackingListener) Close() error {
	l.closed.Store(true)
	return l.Listener.Close()
}

// Accept keeps one connection free for the next client, if a silent one can make way.
func (l *trackingListener) Accept() (net.Conn, error) {
	c := l.controller
	for c.Connections() >= int64(c.config.Connections) && !l.closed.Load() && !c.evictSilent() {
		time.Sleep(silentAfter / 10)
	}
	accepted, err := l.Listener.Accept()
	if err != nil {
		if errors.Is(err, syscall.EMFILE) { // The limit on open files is lower than ours. net/http will try again.
			c.evictSilent()
		}
		return nil, err
	}
	conn := &connection{Conn: accepted, socket: l.sockets.last, reservation: Reservation{controller: c}}
	conn.enter(http.StateNew)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.connections[conn] = struct{}{}
	return conn, nil
}

// Connections returns the number of open connections.
func (c *Controller) Connections() int64 {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return int64(len(c.connections))
}

// evictSilent closes the connection that has been idle or stalled the longest, so that such ones cannot lock others out.
func (c *Controller) evictSilent() bool {
	victim := c.longestSilent(silentAfter, func(*connection) bool { return true })
	if victim != nil {
		_ = victim.Close() // It can only have been closed already.
	}
	return victim != nil
}

// longestSilent calls eligible for each connection whose client has kept the server waiting for at least that long.
// Of those that pass, it returns the one that has done so the longest, or nil.
func (c *Controller) longestSilent(atLeast time.Duration, eligible func(*connection) bool) (found *connection) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	latest, earliest := int64(now()-atLeast), int64(0)
	for conn := range c.connections {
		serving, active := conn.reservation.serving.Load(), conn.reservation.lastActive.Load()
		if !serving && active <= latest && eligible(conn) && (found == nil || active < earliest) {
			found, earliest = conn, active
		}
	}
	return found
}

// connection notes when its client was last heard from, and what the client's headers cost.
type connection struct {
	net.Conn
	socket      net.Conn
	reservation Reservation

	// discardBuffer is the start of the buffer whose bytes nobody will look at, if there is one.
	discardBuffer atomic.Pointer[byte]

	readingHeaders atomic.Bool
	// headerCost estimates the memory of the request's parsed headers. What exceeds freeHeaderMemory is in the budget.
	headerCost atomic.Int64
}

func (conn *connection) enter(state http.ConnState) {
	conn.touch()
	conn.readingHeaders.Store(state == http.StateNew || state == http.StateIdle)
	if state == http.StateIdle || state == http.StateClosed {
		conn.releaseHeaders()
	}
}

func (conn *connection) touch() { conn.reservation.lastActive.Store(int64(now())) }

func (conn *connection) Read(buffer []byte) (int, error) {
	n, err := conn.receive(buffer)
	if conn.readingHeaders.Load() {
		conn.chargeHeaders(buffer[:n]) // Headers that trickle in do not count as activity.
	} else {
		conn.touch()
	}
	return n, err
}

func (conn *connection) Write(data []byte) (int, error) {
	defer conn.touch()
	return conn.Conn.Write(data)
}

// CloseWrite lets net/http end a reply cleanly while the client is still sending.
func (conn *connection) CloseWrite() error {
	if socket, ok := conn.socket.(*net.TCPConn); ok {
		return socket.CloseWrite()
	}
	return nil
}

func (conn *connection) Close() error {
	c := conn.reservation.controller
	err := conn.Conn.Close()
	conn.releaseHeaders()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.connections, conn)
	return err
}

// chargeHeaders counts bytes that net/http is about to parse. It holds up to three copies of a line, and a map entry for each.
// Large headers may take an eighth of the budget, and past that the oldest make way.
func (conn *connection) chargeHeaders(data []byte) {
	const perByte, perLine, leastShare = 3, 128, 4 << 20
	cost := int64(perByte*len(data) + perLine*bytes.Count(data, []byte("\n")))
	if conn.account(conn.headerCost.Add(cost)-cost, cost) == 0 {
		return
	}
	c := conn.reservation.controller
	for c.headerMemory.Load() > max(c.config.Memory/8, leastShare) {
		victim := c.longestSilent(0, func(other *connection) bool { return other.headerCost.Load() > freeHeaderMemory })
		if victim == nil {
			return
		}
		_ = victim.Close() // It can only have been closed already.
	}
}

func (conn *connection) releaseHeaders() {
	cost := conn.headerCost.Swap(0)
	conn.account(cost, -cost)
}

// account enters a change of headerCost in the budget, and returns the part of it that is not free.
func (conn *connection) account(before, change int64) int64 {
	charged := max(before+change, freeHeaderMemory) - max(before, freeHeaderMemory)
	if charged != 0 {
		conn.reservation.controller.headerMemory.Add(charged)
		conn.reservation.controller.memory.Add(charged)
	}
	return charged
}
