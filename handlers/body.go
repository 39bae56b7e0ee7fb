package handlers

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/pool"
)

// readBody reads the whole body into pooled memory, under the budget and without a worker.
func (x *exchange) readBody() ([]byte, error) {
	if x.r.ContentLength > x.server.config.MaxBody {
		return nil, x.bodyTooLarge()
	}
	if x.r.ContentLength == 0 {
		return nil, nil
	}
	sender := &pacedReader{x: x, start: time.Now()}
	body, err := x.readAll(sender, x.r.ContentLength)
	switch {
	case err == nil:
		x.bodyRead = true
		sender.setDeadline(time.Time{})
		return body, nil
	case fault.CodeOf(err) != fault.Internal:
		return nil, err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, fault.New(fault.Timeout, "the body came too slowly: it stopped for %v (--io-timeout), or averaged under %s a second",
			x.server.config.IOTimeout, fault.Size(slowestUpload))
	}
	return nil, fault.New(fault.BadRequest, "the body ended early or its chunks are malformed. Send it again, whole")
}

func (x *exchange) bodyTooLarge() error {
	return fault.New(fault.TooLarge, "the body is over the limit of %s (--max-body). Send smaller or fewer files", fault.Size(x.server.config.MaxBody))
}

// readAll reads up to the body limit. Its buffer follows the bytes that arrive,
// not the declared length (-1 if unknown), so that a sender who stalls holds little.
func (x *exchange) readAll(source io.Reader, declared int64) ([]byte, error) {
	most := x.server.config.MaxBody
	if declared >= 0 {
		most = declared
	}
	var buffer []byte
	x.inputs = append(x.inputs, func() { pool.Put(buffer) })
	for filled := 0; ; {
		if filled == len(buffer) {
			size := max(4*int64(len(buffer)), 64<<10)
			if size >= most {
				size = most + 1 // One more shows the end, or the excess.
			}
			if err := x.memory.growBody(size); err != nil {
				return nil, err
			}
			old := buffer
			buffer = pool.Get(int(size))
			copy(buffer, old)
			pool.Put(old)
			x.memory.shrink(int64(len(old)))
		}
		n, err := source.Read(buffer[filled:])
		switch filled += n; {
		case int64(filled) > most:
			return nil, x.bodyTooLarge()
		case errors.Is(err, io.EOF):
			return buffer[:filled:filled], nil
		case err != nil:
			return nil, err
		}
	}
}

// slowestUpload is the least average of bytes a second, after a first IOTimeout of grace.
const slowestUpload = 16 << 10

// pacedReader times out a sender who stalls or trickles, and gives a slow line as long as it needs.
type pacedReader struct {
	x        *exchange
	start    time.Time
	received int64
}

func (p *pacedReader) Read(buffer []byte) (int, error) {
	earned := time.Duration(p.received/slowestUpload) * time.Second
	p.setDeadline(p.start.Add(min(time.Since(p.start), earned) + p.x.server.config.IOTimeout))
	n, err := p.x.memory.awaitClient(p.x.r.Body.Read, buffer, http.NewResponseController(p.x.ResponseWriter).SetReadDeadline)
	p.received += int64(n)
	return n, err
}

func (p *pacedReader) setDeadline(deadline time.Time) {
	// Only a request that is not on a connection fails here, and it cannot stall.
	_ = http.NewResponseController(p.x.ResponseWriter).SetReadDeadline(deadline)
}

// inflate undoes the body's Content-Encoding, within the body limit.
func (x *exchange) inflate(body []byte) ([]byte, error) {
	var inflater io.Reader
	var err error
	coding := strings.ToLower(x.r.Header.Get("Content-Encoding"))
	switch coding {
	case "", "identity":
		return body, nil
	case "gzip", "x-gzip":
		inflater, err = gzip.NewReader(bytes.NewReader(body))
	case "deflate":
		inflater, err = zlib.NewReader(bytes.NewReader(body))
	default:
		return nil, fault.New(fault.BadRequest, "the Content-Encoding %s is not supported. Send gzip, deflate or none", fault.Quote(coding))
	}
	if err == nil {
		body, err = x.readAll(inflater, -1)
	}
	if fault.CodeOf(err) == fault.Internal {
		return nil, fault.New(fault.BadRequest, "the body is not valid %s data (%v). Send it whole, or without Content-Encoding", coding, err)
	}
	return body, err
}
