package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"time"
)

// restart stops and starts each of two replicas behind HAProxy, twice, under load.
func restart(ctx context.Context, t *trial) (err error) {
	const restarts, between = 4, 3 * time.Second
	var replicas [2]*server
	for i := range replicas {
		if replicas[i], err = start(ctx); err != nil {
			return err
		}
		defer func() { replicas[i].Kill() }()
	}
	balancer, address, err := startBalancer(ctx, replicas)
	if err != nil {
		return err
	}
	defer func() { _, _ = balancer.Process.Kill(), balancer.Wait() }()

	stop := crowd{address: address, clients: 8, requests: uploads(mainJob, t.photos...)}.start(ctx)
	defer stop()
	var served []float64
	for n := range restarts {
		sleep(ctx, between)
		old := replicas[n%2]
		served = append(served, old.metric(`refprep_requests_total{route="/v1/preprocess",status="200"}`))
		if err := errors.Join(old.err, old.Drain()); err != nil {
			return err
		}
		fresh, err := start(ctx, "--listen", old.Address())
		if err != nil {
			return err
		}
		replicas[n%2] = fresh
	}
	sleep(ctx, between)
	outcomes := stop()
	t.note("each process had served, when it was stopped: %.0f", served)
	t.check(outcomes.only(http.StatusOK), "over %d restarts: %v; the slowest in %v", restarts, outcomes, outcomes.latency(1))
	return nil
}

func startBalancer(ctx context.Context, replicas [2]*server) (balancer *exec.Cmd, address string, err error) {
	// HAProxy inherits the socket, so it takes connections from the start.
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, "", err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return nil, "", err
	}
	defer socket.Close()
	balancer = exec.CommandContext(ctx, "haproxy", "-q", "-f", "deploy/haproxy.cfg")
	balancer.Env = []string{"BIND=fd@3", "REPLICA_1=" + replicas[0].Address(), "REPLICA_2=" + replicas[1].Address()}
	balancer.ExtraFiles, balancer.Stderr = []*os.File{socket}, os.Stderr
	if err := balancer.Start(); err != nil {
		return nil, "", fmt.Errorf("this needs HAProxy (Debian's haproxy, in /usr/sbin): %w", err)
	}
	return balancer, listener.Addr().String(), nil
}
