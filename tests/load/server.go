package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"github.com/refprep/refprep/tests/launch"
)

const mebibyte = 1 << 20

// server is a refprep process that a scenario started.
type server struct {
	*launch.Server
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

func (s *server) residentMiB() float64 { return s.status("VmRSS:") / 1024 }
func (s *server) peakMiB() float64     { return s.status("VmHWM:") / 1024 }
func (s *server) heldBytes() float64   { return s.metric("refprep_memory_in_use_bytes") }
func (s *server) cpuSeconds() float64  { return s.metric("process_cpu_seconds_total") }

func (s *server) status(name string) float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
	return s.figure(name, text, err)
}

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
