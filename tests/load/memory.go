package main

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// memory has 200 clients ask for many times the memory budget, for a minute.
func memory(ctx context.Context, t *trial) error {
	const budgetMiB = 512
	progressive, err := asProgressiveJPEG(ctx, scene(8660, 5774))
	if err != nil {
		return err
	}
	groups := []struct {
		name     string
		clients  int
		requests []request
		alone    int // The status on an idle server.
	}{
		{"photos", 80, uploads(mainJob, t.photos...), http.StatusOK},
		{"50-megapixel progressive JPEGs", 40, uploads(mainJob, progressive), http.StatusOK},
		{"12-megapixel TIFFs, decoded in child processes", 20, uploads(mainJob, asTIFF(scene(4000, 3000))), http.StatusOK},
		{"12-megapixel PNGs", 20, uploads(mainJob, asPNG(scene(4000, 3000))), http.StatusOK},
		{"60 MiB BMPs", 38, uploads(mainJob, asBMP(scene(5120, 4096))), http.StatusOK},
		{"bodies over the limit", 2, uploads(mainJob, make([]byte, 65*mebibyte)), http.StatusRequestEntityTooLarge},
	}
	s, err := start(ctx, fmt.Sprintf("--max-memory=%dMiB", budgetMiB))
	if err != nil {
		return err
	}
	defer s.Kill()
	defer s.watchMemory(ctx)()
	for _, group := range groups {
		if alone := (crowd{address: s.Address(), clients: 1, requests: group.requests}).runFor(ctx, 100*time.Millisecond); !alone.only(group.alone) {
			return fmt.Errorf("on an idle server, %s got %v", group.name, alone)
		}
	}

	stopProbe := crowd{address: s.Address(), clients: 1, requests: []request{get("/healthz")}, pause: 100 * time.Millisecond}.start(ctx)
	minute, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var stops []func() *tally
	for _, group := range groups {
		stops = append(stops, crowd{address: s.Address(), clients: group.clients, requests: group.requests, backOff: time.Second}.start(minute))
	}
	<-minute.Done()
	for i, group := range groups {
		outcomes := stops[i]()
		t.check(outcomes.only(group.alone, http.StatusTooManyRequests), "%d clients with %s: %v", group.clients, group.name, outcomes)
	}
	probes, peak := stopProbe(), s.peakMiB()
	t.check(probes.only(http.StatusOK) && probes.latency(1) < probeTimeout, "/healthz: %v, the slowest in %v (under %v)", probes, probes.latency(1), probeTimeout)
	t.check(peak < 1.5*budgetMiB, "peak RSS with children %.0f MiB, %.2fx the budget (under 1.5x)", peak, peak/budgetMiB)
	return s.err
}

// probeTimeout is that of --health-check, and of the probes in deploy/.
const probeTimeout = 3 * time.Second
