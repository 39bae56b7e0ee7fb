package main

import (
	"context"
	"net"
	"net/http"
	"slices"
	"time"
)

// stalls sends ordinary requests while 500 connections stall, and then sees the server drop those.
func stalls(ctx context.Context, t *trial) error {
	const connections, ioTimeout = 500, 30 * time.Second // Long enough for all to be open at once.
	s, err := t.start(ctx, "--io-timeout="+ioTimeout.String())
	if err != nil {
		return err
	}
	defer s.kill()
	idleFiles := s.metric("process_open_fds")
	header := postHeader(mainJob, "image/jpeg", 60*mebibyte)
	beginnings := []request{
		header[:len(header)/2],
		slices.Concat(header, make([]byte, 100<<10)),
		uploads("/v1/preprocess?format=json", t.photos[0])[0], // Whole, with a reply too long for the kernel's buffers.
	}
	for i := range connections {
		conn, err := net.Dial("tcp", s.address)
		if err != nil {
			return err
		}
		defer conn.Close()
		if _, err := conn.Write(beginnings[i%len(beginnings)]); err != nil {
			return err
		}
		sleep(ctx, 10*time.Millisecond) // A burst would be refused, and so not stall.
	}
	sleep(ctx, time.Second)

	ordinary := crowd{address: s.address, clients: 2, requests: uploads(mainJob, t.photos...)}.runFor(ctx, 5*time.Second)
	open := s.metric("process_open_fds") - idleFiles
	t.check(open >= connections, "%.0f connections stalled in headers, in bodies or before reading, holding %.0f MiB of the budget",
		open, s.metric("refprep_memory_in_use_bytes")/mebibyte)
	t.check(ordinary.only(http.StatusOK), "ordinary requests meanwhile: %v; p99 %v", ordinary, ordinary.latency(0.99))

	for limit := time.Now().Add(ioTimeout + 5*time.Second); open > 0 && time.Now().Before(limit) && sleep(ctx, time.Second); {
		open = s.metric("process_open_fds") - idleFiles
	}
	held := s.metric("refprep_memory_in_use_bytes")
	t.check(open <= 0 && held == 0, "after --io-timeout: %.0f connections open, %.0f bytes held (none)", open, held)
	return s.err
}
