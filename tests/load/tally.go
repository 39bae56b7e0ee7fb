package main

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// broken is the status of a request that got no whole reply.
const broken = 0

// tally counts the outcomes of requests. Read it once they have ended.
type tally struct {
	mutex     sync.Mutex
	byStatus  map[int]int
	passed    []time.Duration // The latency of each 200.
	lastError error
}

func (t *tally) send(c *client, r request) (status int) {
	start := time.Now()
	status, err := c.send(r, io.Discard)
	t.add(status, time.Since(start), err)
	return status
}

func (t *tally) add(status int, took time.Duration, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.byStatus == nil {
		t.byStatus = map[int]int{}
	}
	t.byStatus[status]++
	if status == http.StatusOK {
		t.passed = append(t.passed, took)
	}
	if err != nil {
		t.lastError = err
	}
}

// only reports whether there were replies, and all had one of these statuses.
func (t *tally) only(allowed ...int) bool {
	for status := range t.byStatus {
		if !slices.Contains(allowed, status) {
			return false
		}
	}
	return len(t.byStatus) > 0
}

// latency returns that quantile of the 200s.
func (t *tally) latency(quantile float64) time.Duration {
	if len(t.passed) == 0 {
		return 0
	}
	slices.Sort(t.passed)
	return t.passed[int(quantile*float64(len(t.passed)-1))].Round(100 * time.Microsecond)
}

func (t *tally) String() string {
	var counts []string
	for _, status := range slices.Sorted(maps.Keys(t.byStatus)) {
		if status == broken {
			counts = append(counts, fmt.Sprintf("%d broken (%v)", t.byStatus[status], t.lastError))
		} else {
			counts = append(counts, fmt.Sprintf("%d x %d", t.byStatus[status], status))
		}
	}
	return strings.Join(counts, ", ")
}
