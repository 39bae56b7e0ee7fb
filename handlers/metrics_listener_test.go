package handlers

import (
	"net"
	"net/http"
	"testing"
)

func TestTheMetricsListenerServesMetricsAloneWithoutTheKey(t *testing.T) {
	var listeners [2]net.Listener
	for i := range listeners {
		var err error
		if listeners[i], err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			t.Fatal(err)
		}
	}
	s, server := newServer(func(c *Config) { c.APIKey, c.MetricsListener = "key", listeners[1] }), new(http.Server)
	go func() { _ = s.Serve(server, listeners[0]) }()
	defer server.Close()
	for target, want := range map[string]int{
		listeners[0].Addr().String() + "/metrics":     http.StatusUnauthorized,
		listeners[1].Addr().String() + "/metrics":     http.StatusOK,
		listeners[1].Addr().String() + "/v1/profiles": http.StatusNotFound,
	} {
		if reply, err := http.Get("http://" + target); err != nil || reply.Body.Close() != nil || reply.StatusCode != want {
			t.Errorf("%s gave %v, %v; want %d", target, reply, err, want)
		}
	}
}
