package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/refprep/refprep/handlers"
)

// ballast is never touched, so it takes no memory, but the collector counts it. Without it the heap is so small
// that a collection starts every few dozen requests, which weighs on requests for text alone.
var ballast = make([]byte, 4<<20)

// tuneRuntime fits Go's scheduler and collector to the workers and the memory budget.
func tuneRuntime(config *handlers.Config) {
	// A scheduler slot to spare lets probes and refusals through while every worker is busy.
	// Without it, an overload would pile up unseen in Go's own run queue.
	cores := runtime.GOMAXPROCS(0)
	runtime.GOMAXPROCS(min(max(cores, config.Workers+1), 4*cores))
	useBatchScheduling()
	tuneCollector(config.Limits.Memory)
}

func tuneCollector(budget int64) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50) // Most of the heap is pooled buffers, which cost the collector nothing to keep.
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		// Libraries leave garbage that the budget has already written off. This makes the collector keep up.
		debug.SetMemoryLimit(budget + 64<<20 + int64(len(ballast)))
	}
}
