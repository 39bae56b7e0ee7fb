package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/procfs"

	"github.com/refprep/refprep/tests/launch"
)

const mebibyte = 1 << 20

// server is a refprep process that a scenario started.
type server struct {
	*launch.Server
	// sampledPeak is the most bytes that the server and its decoders' processes were seen to have together.
	sampledPeak atomic.Int64
	// err is the first failure to read a figure, so that a scenario checks once.
	err error
}

func start(ctx context.Context, flags ...string) (*server, error) {
	return startCommand(launch.Command(ctx, flags...))
}

func startCommand(command *exec.Cmd) (*server, error) {
	started, err := launch.Start(command)
	return &server{Server: started}, err
}

// family returns the state of a process and of all its descendants. Those that end meanwhile are left out.
func family(pid int) (members []procfs.ProcStat) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return nil
	}
	if state, err := process.Stat(); err == nil {
		members = append(members, state)
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			members = append(members, family(pid)...)
		}
	}
	return members
}

func (s *server) residentMiB() float64 {
	var bytes int
	for _, member := range family(s.Process.Pid) {
		bytes += member.ResidentMemory()
	}
	return float64(bytes) / mebibyte
}

// watchMemory samples the memory of the server and its children, whose common peak the kernel does not keep, until stop is called.
func (s *server) watchMemory(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for sleep(ctx, 10*time.Millisecond) {
			s.sampledPeak.Store(max(s.sampledPeak.Load(), int64(s.residentMiB()*mebibyte)))
		}
	}()
	return stop
}

func (s *server) peakMiB() float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
	return max(s.figure("VmHWM:", text, err)/1024, float64(s.sampledPeak.Load())/mebibyte)
}

func (s *server) cpuSeconds() float64 {
	const ticksPerSecond = 100
	var ticks int
	for _, member := range family(s.Process.Pid) {
		ticks += int(member.UTime+member.STime) + member.CUTime + member.CSTime
	}
	return float64(ticks) / ticksPerSecond
}

func (s *server) heldBytes() float64 { return s.metric("refprep_memory_in_use_bytes") }

func (s *server) metric(name string) float64 {
	var text strings.Builder
	c := client{address: s.Address()}
	defer c.close()
	_, err := c.send(get("/metrics"), &text)
	return s.figure(name, []byte(text.String()), err)
}

// figure returns the number after the name that starts a line of the text.
func (s *server) figure(name string, text []byte, err error) (value float64) {
	if match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + `\s+(\S+)`).FindSubmatch(text); match != nil {
		value, err = strconv.ParseFloat(string(match[1]), 64)
	} else if err == nil {
		err = os.ErrNotExist
	}
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("reading the server's %s: %w", name, err)
	}
	return value
}
