package predictor

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/refprep/refprep/internal/loopback"
	"github.com/refprep/refprep/internal/pool"
)

// newTransport uses no proxy. It is called directly, since only an http.Client follows redirects.
func newTransport(maxCalls int) *http.Transport {
	dialer := net.Dialer{Timeout: 5 * time.Second, Control: func(_, address string, socket syscall.RawConn) error {
		loopback.StopPacing(socket, address)
		return nil
	}}
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return bulkConn{conn}, nil
		},
		TLSHandshakeTimeout:    dialer.Timeout,
		MaxIdleConnsPerHost:    maxCalls,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: 64 << 10,
		DisableCompression:     true,
	}
}

// A bulkConn sends a body in large writes. net/http alone makes a system call for each 32 KiB of a tensor.
type bulkConn struct{ net.Conn }

func (c bulkConn) ReadFrom(body io.Reader) (int64, error) {
	buffer := pool.Get(254 << 10) // Just under four of TCP's largest packets.
	defer pool.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, body, buffer)
}

// A sentBody says when its bytes have been read or given up. After that nothing reads them,
// although net/http may go on asking after a call has returned, when the memory is already another request's.
type sentBody struct {
	mutex  sync.Mutex
	reader io.Reader
	left   int64
	sent   func()
}

func (b *sentBody) Read(buffer []byte) (n int, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch {
	case b.left == 0:
		return 0, io.EOF
	case b.reader == nil:
		return 0, http.ErrBodyReadAfterClose
	}
	n, err = io.ReadFull(b.reader, buffer[:min(int64(len(buffer)), b.left)])
	b.left -= int64(n)
	return n, err
}

func (b *sentBody) Close() error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.reader != nil {
		b.reader = nil
		b.sent()
	}
	return nil
}
