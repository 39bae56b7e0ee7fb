package handlers

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/pool"
)

// readBody reads the whole body into pooled memory, under the budget and without a worker.
func (x *exchange) readBody() error {
	if x.r.ContentLength > x.server.config.MaxBody {
		return x.bodyTooLarge()
	}
	if x.r.ContentLength == 0 {
		return nil
	}
	sender := &pacedReader{x: x, start: time.Now()}
	body, err := x.readUpload(sender, x.r.ContentLength)
	switch {
	case err == nil:
		x.body, x.bodyRead = body, true
		sender.setDeadline(time.Time{})
		return nil
	case fault.CodeOf(err) != fault.Internal:
		return err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fault.New(fault.Timeout, "the body came too slowly: it stopped for %v (--io-timeout), or averaged under %s a second",
			x.server.config.IOTimeout, fault.Size(slowestUpload))
	}
	return fault.New(fault.BadRequest, "the body ended early or its chunks are malformed. Send it again, whole")
}

func (x *exchange) bodyTooLarge() error {
	return fault.New(fault.TooLarge, "the body is over the limit of %s (--max-body). Send smaller or fewer files", fault.Size(x.server.config.MaxBody))
}

// readUpload is readAll for the request's own body, which lasts until the reply is encoded.
func (x *exchange) readUpload(source io.Reader, declared int64) ([]byte, error) {
	body, err := x.readAll(source, declared, x.server.config.MaxBody, x.bodyTooLarge)
	x.afterEncoding(func() { pool.Put(body) })
	return slices.Clip(body), err
}

// readAll reads a body of the declared length (-1 if unknown) into one buffer of the pool, which the caller must put back even
// on failure. So that a sender who stalls holds little, it collects small pieces until it has the whole, or a quarter of what was declared.
func (x *exchange) readAll(source io.Reader, declared, most int64, tooLarge func() error) ([]byte, error) {
	const smallestPiece, largestPiece = 64 << 10, 1 << 20
	var pieces [][]byte
	releasePieces := func() {
		for _, piece := range pieces {
			pool.Put(piece)
		}
		pieces = nil
	}
	defer releasePieces()

	var received, reserved int64
	for declared < 0 || declared > max(4*received, smallestPiece) {
		size := min(max(received, smallestPiece), largestPiece)
		if err := x.memory.GrowUpload(size); err != nil {
			return nil, err
		}
		piece := pool.Get(int(size))
		n, err := fill(piece, source)
		pieces, received, reserved = append(pieces, piece[:n]), received+int64(n), reserved+size
		switch {
		case received > most:
			return nil, tooLarge()
		case errors.Is(err, io.EOF):
			declared = received
		case err != nil:
			return nil, err
		}
	}

	// The buffer takes over the pieces' share of the budget.
	if declared < reserved {
		x.memory.Shrink(reserved - declared)
	} else if err := x.memory.GrowUpload(declared - reserved); err != nil {
		return nil, err
	}
	buffer := pool.Get(int(declared))
	rest := buffer
	for _, piece := range pieces {
		rest = rest[copy(rest, piece):]
	}
	releasePieces()
	_, err := io.ReadFull(source, rest)
	return buffer, err
}

// fill is io.ReadFull, but tells a source that ends (io.EOF) from one that is cut short.
func fill(buffer []byte, source io.Reader) (filled int, err error) {
	for filled < len(buffer) && err == nil {
		var n int
		n, err = source.Read(buffer[filled:])
		filled += n
	}
	return filled, err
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
	n, err := p.x.r.Body.Read(buffer)
	p.received += int64(n)
	return n, err
}

func (p *pacedReader) setDeadline(deadline time.Time) {
	// Only a request that is not on a connection fails here, and it cannot stall.
	_ = http.NewResponseController(p.x.ResponseWriter).SetReadDeadline(deadline)
}

// inflate undoes the body's Content-Encoding, within the body limit.
func (x *exchange) inflate() error {
	var inflater io.Reader
	var err error
	coding := strings.ToLower(x.r.Header.Get("Content-Encoding"))
	switch coding {
	case "", "identity":
		return nil
	case "gzip", "x-gzip":
		inflater, err = gzip.NewReader(bytes.NewReader(x.body))
	case "deflate":
		inflater, err = zlib.NewReader(bytes.NewReader(x.body))
	default:
		return fault.New(fault.BadRequest, "the Content-Encoding %s is not supported. Send gzip, deflate or none", fault.Quote(coding))
	}
	if err == nil {
		x.body, err = x.readUpload(inflater, -1)
	}
	if fault.CodeOf(err) == fault.Internal {
		return fault.New(fault.BadRequest, "the body is not valid %s data (%v). Send it whole, or without Content-Encoding", coding, err)
	}
	return err
}
