package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/refprep/refprep/tests/launch"
)

// patience is how soon a 200 must come to count as goodput.
const patience = time.Second

// overload compares goodput at four times capacity with its peak. The server has one core and the
// clients another, so that the load takes no time from the server. Rounds alternate, and the best of each kind counts.
func overload(ctx context.Context, t *trial) error {
	const rounds, length = 4, 4 * time.Second
	core, unpin, err := leaveOneCore()
	if err != nil {
		return err
	}
	defer unpin()
	command := launch.Command(ctx)
	pinned := exec.CommandContext(ctx, "taskset", "-c", core, command.Path)
	pinned.Env = command.Env
	s, err := startCommand(pinned)
	if err != nil {
		return err
	}
	defer s.Kill()

	requests := uploads(mainJob, t.photos...)
	var peak, flooded rate
	flood := new(tally)
	for range rounds {
		var calm *tally
		peak.improve(s, func() int {
			calm = crowd{address: s.Address(), clients: 4, requests: requests}.runFor(ctx, length)
			return len(calm.passed)
		})
		if !calm.only(http.StatusOK) {
			return fmt.Errorf("4 clients got %v", calm)
		}
		flooded.improve(s, func() int {
			before := len(flood.passed)
			offer(ctx, s.Address(), requests, 4*peak.perSecond, length, flood)
			return len(slices.DeleteFunc(slices.Clone(flood.passed[before:]), func(took time.Duration) bool { return took > patience }))
		})
	}
	t.note("peak on one core: %v", peak)
	t.check(flood.only(http.StatusOK, http.StatusTooManyRequests), "at four times that: %v; p99 of the 200s %v", flood, flood.latency(0.99))
	share := flooded.perSecond / peak.perSecond
	t.check(share > 0.9, "goodput (200 within %v): %v; %.0f%% of the peak (over 90%%)", patience, flooded, 100*share)
	return s.err
}

// rate is the best round so far. Much under a whole core means that something else took it.
type rate struct{ perSecond, cores float64 }

func (r *rate) improve(s *server, round func() (passed int)) {
	cpu, start := s.cpuSeconds(), time.Now()
	passed := float64(round())
	if took := time.Since(start).Seconds(); passed/took > r.perSecond {
		*r = rate{passed / took, (s.cpuSeconds() - cpu) / took}
	}
}

func (r rate) String() string {
	return fmt.Sprintf("%.0f requests a second, using %.0f%% of the core", r.perSecond, 100*r.cores)
}

// offer sends requests at a fixed rate, however slowly they are answered, up to a bound on connections.
func offer(ctx context.Context, address string, requests []request, perSecond float64, length time.Duration, outcomes *tally) {
	const mostConnections = 2000
	var running sync.WaitGroup
	due := make(chan request)
	connections, start := 0, time.Now()
	for i := 0; time.Since(start) < length && ctx.Err() == nil; i++ {
		time.Sleep(time.Until(start.Add(time.Duration(float64(i) / perSecond * float64(time.Second)))))
		select {
		case due <- requests[i%len(requests)]:
			continue
		default:
		}
		if connections++; connections > mostConnections {
			outcomes.add(broken, 0, errors.New("too many requests were unanswered"))
			continue
		}
		running.Go(func() {
			c := client{address: address}
			defer c.close()
			outcomes.send(&c, requests[i%len(requests)])
			for r := range due {
				outcomes.send(&c, r)
			}
		})
	}
	close(due)
	running.Wait()
}

var allowedCores = regexp.MustCompile(`Cpus_allowed_list:\s*((\d+)\S*[-,](\d+))`)

// leaveOneCore pins this process to the first of its cores, and returns the last.
func leaveOneCore() (core string, unpin func(), err error) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return "", nil, err
	}
	match := allowedCores.FindStringSubmatch(string(status))
	if match == nil {
		return "", nil, errors.New("this needs two cores")
	}
	pin := func(cores string) error {
		return exec.Command("taskset", "--all-tasks", "--pid", "--cpu-list", cores, strconv.Itoa(os.Getpid())).Run()
	}
	if err := pin(match[2]); err != nil {
		return "", nil, fmt.Errorf("this needs taskset (Debian's util-linux): %w", err)
	}
	return match[3], func() { _ = pin(match[1]) }, nil
}
