package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const mebibyte = 1 << 20

// server is a refprep process that a scenario started.
type server struct {
	process *exec.Cmd
	address string
	// err is the first failure to read a figure, so that a scenario checks once.
	err error
}

// start runs the server on a free port, with no settings from the environment.
func (t *trial) start(ctx context.Context, flags ...string) (*server, error) {
	return launch(ctx, append([]string{t.binary}, flags...))
}

func launch(ctx context.Context, command []string) (*server, error) {
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "REFPREP_") })
	process.Env = append(process.Env, "REFPREP_LISTEN=127.0.0.1:0")
	stderr, err := process.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	s, log := &server{process: process}, bufio.NewReader(stderr)
	line, _ := log.ReadBytes('\n')
	var listening struct{ URL string }
	if json.Unmarshal(line, &listening) != nil || listening.URL == "" {
		s.kill()
		return nil, fmt.Errorf("the server did not start: %s", line)
	}
	s.address = strings.TrimPrefix(listening.URL, "http://")
	go showFailures(log)
	return s, nil
}

// showFailures passes on all but the routine lines of the server's log.
func showFailures(log io.Reader) {
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if !strings.HasPrefix(lines.Text(), `{"level":"info"`) {
			fmt.Fprintln(os.Stderr, lines.Text())
		}
	}
}

func (s *server) kill() { kill(s.process) }

func kill(process *exec.Cmd) {
	_ = process.Process.Kill() // It may have ended already.
	_ = process.Wait()
}

// drain stops the server as an orchestrator does. It fails unless the exit is clean.
func (s *server) drain() error {
	if err := s.process.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return s.process.Wait()
}

func (s *server) residentMiB() float64 { return s.status("VmRSS:") / 1024 }
func (s *server) peakMiB() float64     { return s.status("VmHWM:") / 1024 }
func (s *server) heldBytes() float64   { return s.metric("refprep_memory_in_use_bytes") }
func (s *server) cpuSeconds() float64  { return s.metric("process_cpu_seconds_total") }

func (s *server) status(name string) float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	return s.figure(name, text, err)
}

func (s *server) metric(name string) float64 {
	var text strings.Builder
	c := client{address: s.address}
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
