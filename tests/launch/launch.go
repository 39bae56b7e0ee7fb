// Package launch runs the refprep binary for tests. It knows the binary from the outside only, as a user does,
// and imports nothing but the standard library, so that the test modules can share it.
package launch

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Binary returns the path in REFPREP_BIN. Without that variable, it builds this checkout into its .cache folder.
func Binary() (string, error) { return binary() }

var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("REFPREP_BIN"); path != "" {
		return filepath.Abs(path)
	}
	folder, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/refprep/refprep").Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout: %w", err)
	}
	root := strings.TrimSpace(string(folder))
	path := filepath.Join(root, ".cache", "refprep")
	if output, err := exec.Command("go", "build", "-C", root, "-o", path, "./cmd/api").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the server: %w\n%s", err, output)
	}
	return path, nil
})

// Command prepares a run of the binary, which takes no settings from the caller's environment.
// A server that it starts listens on a free loopback port, unless the arguments name another.
func Command(ctx context.Context, arguments ...string) *exec.Cmd {
	path, err := Binary()
	command := exec.CommandContext(ctx, path, arguments...)
	if err != nil {
		command.Err = err
	}
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "REFPREP_") })
	command.Env = append(command.Env, "REFPREP_LISTEN=127.0.0.1:0")
	return command
}

// Server is a running server.
type Server struct {
	*exec.Cmd
	// URL is as in http://127.0.0.1:8080.
	URL string
}

// Start runs a Command, and returns when the server listens. Its warnings and errors go to standard error.
func Start(command *exec.Cmd) (*Server, error) {
	stderr, err := command.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	server, log := &Server{Cmd: command}, bufio.NewReader(stderr)
	var said []byte
	for server.URL == "" {
		line, err := log.ReadBytes('\n')
		said = append(said, line...)
		if err != nil {
			server.Kill()
			return nil, fmt.Errorf("the server did not start: %s", said)
		}
		var entry struct{ Message, URL string }
		if json.Unmarshal(line, &entry) == nil && entry.Message == "listening" {
			server.URL = entry.URL
		}
	}
	go showFailures(log)
	return server, nil
}

// Serve starts a server that lives as long as the test. Each setting is a flag, or a variable as in REFPREP_API_KEY=key.
func Serve(t testing.TB, settings ...string) *Server {
	t.Helper()
	command := Command(t.Context())
	for _, setting := range settings {
		if strings.HasPrefix(setting, "REFPREP_") {
			command.Env = append(command.Env, setting)
		} else {
			command.Args = append(command.Args, setting)
		}
	}
	server, err := Start(command)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Kill)
	return server
}

func showFailures(log io.Reader) {
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if !strings.HasPrefix(lines.Text(), `{"level":"info"`) {
			fmt.Fprintln(os.Stderr, lines.Text())
		}
	}
	_, _ = io.Copy(io.Discard, log) // After a line too long to scan, the server must still be able to write.
}

// Address is the server's host and port.
func (s *Server) Address() string { return strings.TrimPrefix(s.URL, "http://") }

// Kill ends the server at once. It may have ended already.
func (s *Server) Kill() {
	_ = s.Process.Kill()
	_ = s.Wait()
}

// Drain stops the server as an orchestrator does. It fails unless the exit is clean.
func (s *Server) Drain() error {
	if err := s.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return s.Wait()
}
