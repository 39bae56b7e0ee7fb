package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/refprep/refprep/handlers"
)

// tuneRuntime fits Go's scheduler and collector to the workers and the memory budget.
func tuneRuntime(config *handlers.Config) {
	// A scheduler slot to spare lets probes and refusals through while every worker is busy. It also keeps the
	// runtime from taking a worker's slot away during each call into C, which costs up to a tenth of a request.
	cores := runtime.GOMAXPROCS(0)
	runtime.GOMAXPROCS(min(max(cores, config.Workers+1), 4*cores))
	takeTurns()
	tuneCollector(config.Limits.Memory)
}

func tuneCollector(budget int64) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50) // Most of the heap is pooled buffers, which cost the collector nothing to keep.
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		// Libraries leave garbage that the budget has already written off. This makes the collector keep up.
		debug.SetMemoryLimit(budget + 64<<20)
	}
}
