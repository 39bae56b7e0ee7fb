package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"time"
)

const stalledConnections = 500

// stalls sends ordinary requests while 500 connections stall.
func stalls(ctx context.Context, t *trial) error {
	// The replies are too long for the kernel's buffers.
	requests := uploads("/v1/preprocess?format=json", t.photos...)
	return errors.Join(stallEverywhere(ctx, t, requests), stallReading(ctx, t, requests))
}

// stallEverywhere also sees the server drop the connections.
func stallEverywhere(ctx context.Context, t *trial, requests []request) error {
	const ioTimeout = 20 * time.Second // Long enough for all to be open at once.
	s, err := start(ctx, "--io-timeout="+ioTimeout.String())
	if err != nil {
		return err
	}
	defer s.Kill()
	idleFiles := s.metric("process_open_fds")
	header := postHeader(mainJob, "image/jpeg", 60*mebibyte)
	hangUp, err := stall(ctx, s.Address(), header[:len(header)/2], slices.Concat(header, make([]byte, 100<<10)), requests[0])
	defer hangUp()
	if err != nil {
		return err
	}

	ordinary := crowd{address: s.Address(), clients: 4, requests: requests}.runFor(ctx, 3*time.Second)
	open := s.metric("process_open_fds") - idleFiles
	t.check(open >= stalledConnections, "%.0f connections open, stalled in headers, in bodies or before reading, with %.0f MiB of the budget",
		open, s.heldBytes()/mebibyte)
	t.check(ordinary.only(http.StatusOK), "ordinary requests meanwhile: %v; p99 %v", ordinary, ordinary.latency(0.99))

	for limit := time.Now().Add(ioTimeout + 5*time.Second); open > 0 && time.Now().Before(limit) && sleep(ctx, time.Second); {
		open = s.metric("process_open_fds") - idleFiles
	}
	held := s.heldBytes()
	t.check(open <= 0 && held == 0, "after --io-timeout: %.0f connections open, %.0f bytes held (none)", open, held)
	return s.err
}

// stallReading leaves more replies unread than the budget can hold.
func stallReading(ctx context.Context, t *trial, requests []request) error {
	s, err := start(ctx)
	if err != nil {
		return err
	}
	defer s.Kill()
	hangUp, err := stall(ctx, s.Address(), requests...)
	defer hangUp()
	if err != nil {
		return err
	}
	full := s.heldBytes() / s.metric("refprep_memory_budget_bytes")
	ordinary := crowd{address: s.Address(), clients: 4, requests: requests}.runFor(ctx, 3*time.Second)
	t.check(ordinary.only(http.StatusOK), "after %d clients who never read had filled %.0f%% of the budget: %v; p99 %v",
		stalledConnections, 100*full, ordinary, ordinary.latency(0.99))
	return s.err
}

// stall opens the connections. Each sends one of the beginnings, and then does nothing.
func stall(ctx context.Context, address string, beginnings ...request) (hangUp func(), _ error) {
	ctx, hangUp = context.WithCancel(ctx)
	for i := range stalledConnections {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return hangUp, err
		}
		context.AfterFunc(ctx, func() { conn.Close() })
		if _, err := conn.Write(beginnings[i%len(beginnings)]); err != nil {
			return hangUp, err
		}
		sleep(ctx, 10*time.Millisecond) // A burst would be refused, and so not stall.
	}
	sleep(ctx, time.Second)
	return hangUp, nil
}
