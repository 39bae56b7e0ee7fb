package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/refprep/refprep/tests/launch"
)

func TestEveryLogLineIsWrittenOrCounted(t *testing.T) {
	const writers, each = 4, logQueueLines
	reader, writer := io.Pipe()
	queue := newLogQueue(writer)
	var running sync.WaitGroup
	for range writers {
		running.Go(func() {
			for i := range each {
				fmt.Fprintln(queue, i)
			}
		})
	}
	running.Wait()
	if got, want := queue.dropped.Load(), int64(writers*each-logQueueLines); got != want {
		t.Errorf("while the reader stalls, %d lines count as dropped, want %d", got, want)
	}
	go func() {
		queue.flush()
		writer.Close()
	}()
	if text, _ := io.ReadAll(reader); bytes.Count(text, []byte("\n")) != logQueueLines {
		t.Errorf("%d lines were written, want %d", bytes.Count(text, []byte("\n")), logQueueLines)
	}
}

// serveWithLog starts the binary with a pipe for its log, and returns the pipe after the first line.
func serveWithLog(t *testing.T) (*launch.Server, *os.File) {
	log, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	server := &launch.Server{Cmd: launch.Command(t.Context(), "--drain-delay=0s")}
	server.Stderr = writer
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Kill(); log.Close() })
	line, _ := bufio.NewReader(log).ReadBytes('\n')
	var first struct{ URL string }
	if err := json.Unmarshal(line, &first); err != nil {
		t.Fatalf("the first line is %s", line)
	}
	server.URL = first.URL
	return server, log
}

// fetch gets a path that many times, and returns the last body.
func fetch(t *testing.T, server *launch.Server, path string, times int) (body []byte) {
	t.Helper()
	client := http.Client{Timeout: 20 * time.Second}
	for range times {
		reply, err := client.Get(server.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ = io.ReadAll(reply.Body)
		reply.Body.Close()
	}
	return body
}

func TestAClosedLogLosesOnlyItsLines(t *testing.T) {
	server, log := serveWithLog(t)
	log.Close()
	fetch(t, server, "/v2", 20)
	for limit := time.Now().Add(20 * time.Second); !bytes.Contains(fetch(t, server, "/metrics", 1), []byte("refprep_log_lines_dropped_total 20\n")); {
		if time.Sleep(logInterval); time.Now().After(limit) {
			t.Fatal("the metrics do not count the 20 lines")
		}
	}
}

func TestAStalledLogHoldsUpNeitherRequestsNorTheExit(t *testing.T) {
	server, _ := serveWithLog(t)
	fetch(t, server, "/v2", 1000) // Twice what a pipe holds.
	if err := server.Drain(); err != nil {
		t.Error(err)
	}
}

func TestANormalExitLosesNoLine(t *testing.T) {
	server, log := serveWithLog(t)
	fetch(t, server, "/v2", 50)
	if err := server.Drain(); err != nil {
		t.Error(err)
	}
	if text, _ := io.ReadAll(log); strings.Count(string(text), `"message":"request"`) != 50 || !bytes.Contains(text, []byte("draining")) {
		t.Errorf("the log is\n%s", text)
	}
}
