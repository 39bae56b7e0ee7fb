// Command api is the refprep binary: the server, and with the argument run, the converter of files.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/refprep/refprep/handlers"
	"github.com/refprep/refprep/internal/loopback"
	"github.com/refprep/refprep/tokenizer"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "run" {
		runCommand(os.Args[2:])
		return
	}
	var f flags
	parser := newParser(&f)
	_, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)
	if f.HealthCheck {
		parser.FatalIfErrorf(checkHealth(f.Listen))
		return
	}
	parser.FatalIfErrorf(serveCommand(&f))
}

func serveCommand(f *flags) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // Or Go ends the process when the log's reader closes.
	config, err := f.config()
	if err != nil {
		return err
	}
	tuneRuntime(&config)
	listener, err := net.Listen("tcp", f.Listen)
	if err != nil {
		return fmt.Errorf("%w. Choose another address with --listen", err)
	}
	if socket, err := listener.(*net.TCPListener).SyscallConn(); err == nil {
		loopback.StopPacing(socket, listener.Addr().String())
	}
	if f.MetricsListen != "" {
		if config.MetricsListener, err = net.Listen("tcp", f.MetricsListen); err != nil {
			return fmt.Errorf("%w. Choose another address with --metrics-listen", err)
		}
	}
	go tokenizer.Default() // It takes longer to build than the rest of the start, and only requests with text wait for it.
	stderr := newLogQueue(os.Stderr)
	config.Log, config.DroppedLogLines = newLogger(stderr, f.LogLevel), stderr.dropped.Load
	config.Log.Info().Str("version", config.Version).Str("url", "http://"+listener.Addr().String()).Strs("formats", imageFormats()).Msg("listening")
	if metrics := config.MetricsListener; metrics != nil {
		config.Log.Info().Stringer("address", metrics.Addr()).Msg("serving metrics")
	}
	for _, warning := range config.Profiles.Warnings() {
		config.Log.Warn().Msg(warning)
	}
	if err := serve(listener, config, f.DrainDelay, signals); err != nil {
		config.Log.Error().Err(err).Msg("stopped") // Writing to stderr directly could block for ever.
		stderr.flush()
		os.Exit(1)
	}
	stderr.flush()
	return nil
}

// serve answers until a signal comes, and then until the requests under way are done. A second signal ends it at once.
func serve(listener net.Listener, config handlers.Config, drainDelay time.Duration, signals <-chan os.Signal) error {
	api := handlers.New(config)
	server := new(http.Server)
	failed := make(chan error, 1)
	go func() { failed <- api.Serve(server, listener) }()
	select {
	case err := <-failed:
		return err
	case received := <-signals:
		if received == os.Interrupt { // Someone at a terminal has no balancer to wait for.
			drainDelay = 0
		}
	}

	config.Log.Info().Msg("draining")
	api.Drain()
	ctx, cancel := context.WithTimeout(context.Background(), drainDelay+config.QueueTimeout+config.Deadline+config.IOTimeout)
	defer cancel()
	go func() {
		select {
		case <-signals:
			cancel()
		case <-ctx.Done():
		}
	}()
	select {
	case <-time.After(drainDelay):
	case <-ctx.Done():
	}
	if server.Shutdown(ctx) != nil {
		return errors.Join(errors.New("stopped with requests under way"), server.Close())
	}
	return nil
}

// checkHealth is for a container that has no curl.
func checkHealth(listen string) error {
	client := http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{}} // No proxy.
	reply, err := client.Get("http://" + listen + "/healthz")
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("/healthz answered %s", reply.Status)
	}
	return nil
}
