package main

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"
)

// growth compares the cost of a request with that of one ten times its size.
func growth(ctx context.Context, t *trial) error {
	const bound = 12 // Ten, with room for noise.
	picture := func(encode func(n int) []byte) func(int) request {
		return func(n int) request { return uploads(mainJob, encode(n))[0] }
	}
	// Ten times the pixels is √10 times each side.
	side := func(usual, times int) int { return int(float64(usual) * math.Sqrt(float64(times))) }
	for _, axis := range []struct {
		name  string
		times func(n int) request
	}{
		{"JPEG of 2 and 20 megapixels", picture(func(n int) []byte { return asJPEG(scene(side(1600, n), side(1250, n))) })},
		{"PNG of 2 and 20 megapixels", picture(func(n int) []byte { return asPNG(scene(side(1600, n), side(1250, n))) })},
		{"100 and 1,000 expressions", func(n int) request {
			return postForm("/v1/tokenize", slices.Repeat([]part{{"expression", []byte("the second giraffe from the left")}}, 100*n)...)
		}},
		{"6 and 60 samples", func(n int) request {
			var parts []part
			for i := range 6 * n {
				parts = append(parts, part{fmt.Sprint("image.", i), t.photos[i%6%len(t.photos)]})
			}
			return postForm("/v1/batch?format=safetensors", parts...)
		}},
	} {
		usual, err := t.costOf(ctx, axis.times(1))
		if err != nil {
			return err
		}
		large, err := t.costOf(ctx, axis.times(10))
		if err != nil {
			return err
		}
		inTime, inMemory := large.milliseconds/usual.milliseconds, large.mebibytes/usual.mebibytes
		t.check(inTime < bound && inMemory < bound, "%s: CPU %.2f and %.2f ms, %.1fx; memory %.0f and %.0f MiB, %.1fx (under %dx)",
			axis.name, usual.milliseconds, large.milliseconds, inTime, usual.mebibytes, large.mebibytes, inMemory, bound)
	}
	return nil
}

// cost is a request's CPU time, and how far it raises a new server's peak RSS.
type cost struct{ milliseconds, mebibytes float64 }

func (t *trial) costOf(ctx context.Context, r request) (cost, error) {
	s, err := start(ctx)
	if err != nil {
		return cost{}, err
	}
	defer s.Kill()
	idle, least := s.residentMiB(), math.Inf(1)
	for range 3 {
		before := s.cpuSeconds()
		outcomes := crowd{address: s.Address(), clients: 1, requests: []request{r}}.runFor(ctx, time.Second)
		if !outcomes.only(http.StatusOK) {
			return cost{}, fmt.Errorf("one client got %v", outcomes)
		}
		least = min(least, (s.cpuSeconds()-before)/float64(len(outcomes.passed)))
	}
	return cost{1000 * least, s.peakMiB() - idle}, s.err
}
