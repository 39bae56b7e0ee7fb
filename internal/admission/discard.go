package admission

import (
	"context"
	"io"

	"github.com/refprep/refprep/internal/pool"
)

// Discard reads and drops the body of the request that has this context. That is the largest part of a refusal's cost,
// which a flood takes from the work, so it reads in larger pieces than net/http would, and spares the copy where it can.
func Discard(ctx context.Context, body io.Reader) {
	buffer := pool.Get(64 << 10)
	defer pool.Put(buffer)
	if conn, ok := ctx.Value(connectionKey{}).(*connection); ok {
		conn.discardBuffer.Store(&buffer[0])
		defer conn.discardBuffer.Store(nil)
	}
	_, _ = io.CopyBuffer(struct{ io.Writer }{io.Discard}, body, buffer) // After a failure, net/http closes the connection.
}

// receive reads from the socket. net/http hands Discard's buffer down only for bytes of the body, never for what frames it.
func (conn *connection) receive(buffer []byte) (int, error) {
	if len(buffer) > 0 && &buffer[0] == conn.discardBuffer.Load() {
		return skip(conn.socket, buffer)
	}
	return conn.Conn.Read(buffer)
}
