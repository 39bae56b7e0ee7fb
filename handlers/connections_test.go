package handlers

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

// listen serves on loopback for the life of the test, and returns the address.
func listen(t *testing.T, s *Server) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := new(http.Server)
	go func() { _ = s.Serve(server, listener) }()
	t.Cleanup(func() { server.Close() })
	return listener.Addr().String()
}

// connect opens a connection and sends the text, unless the server hangs up first.
func connect(t *testing.T, address, text string) net.Conn {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	_, _ = io.WriteString(conn, text)
	return conn
}

func postHead(target string, length int) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: test\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n", target, length)
}

func statusOn(t *testing.T, conn net.Conn) int {
	reply := replyOn(t, conn)
	defer reply.Body.Close()
	if _, err := io.Copy(io.Discard, reply.Body); err != nil {
		t.Error(err)
	}
	return reply.StatusCode
}

func patient(c *Config) { c.IOTimeout = time.Minute }

func TestUnfinishedHeadersKeepToTheirShare(t *testing.T) {
	const budget = 64 << 20
	s := newServer(patient, func(c *Config) { c.Limits.Memory = budget })
	address := listen(t, s)
	head := "POST /v1/preprocess HTTP/1.1\r\n" + strings.Repeat("a:1\r\n", 20_000)
	for range 20 {
		connect(t, address, head)
	}
	eventually(t, "all but an eighth of the budget is cut off", func() bool {
		used := s.admission.MemoryInUse()
		return used > budget/16 && used <= budget/8 && s.admission.Connections() <= 3
	})
	long := "/v1/preprocess?size=4&expression=" + url.QueryEscape(strings.Repeat("猫", 10_000))
	if status := statusOn(t, connect(t, address, postHead(long, len(photo))+photo)); status != http.StatusOK {
		t.Errorf("a query of %d bytes gave %d", len(long), status)
	}
}

func TestHeadersGiveTheirMemoryBack(t *testing.T) {
	s := newServer(patient)
	address := listen(t, s)
	for length, want := range map[int]int{200 << 10: http.StatusOK, 300 << 10: http.StatusRequestHeaderFieldsTooLarge} {
		conn := connect(t, address, "GET /healthz HTTP/1.1\r\nHost: test\r\nA: "+strings.Repeat("a", length)+"\r\n\r\n")
		if status := statusOn(t, conn); status != want {
			t.Errorf("%d bytes of headers gave %d, want %d", length, status, want)
		}
		eventually(t, "the memory is free", func() bool { return s.admission.MemoryInUse() == 0 })
	}
}

func TestSilentConnectionsMakeWay(t *testing.T) {
	for name, sent := range map[string]string{
		"unused":            "",
		"idle":              "GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n",
		"in the headers":    "POST /v1/preprocess HTTP/1.1\r\nHost",
		"in the body":       postHead("/v1/preprocess", 1000),
		"in a refused body": postHead("/nowhere", 1000),
		"not reading":       postHead("/v1/preprocess?size=1000&format=npz", len(photo)) + photo,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(patient, func(c *Config) { c.MaxConnections = 3 })
			address := listen(t, s)
			for range 5 {
				connect(t, address, sent)
			}
			if status := statusOn(t, connect(t, address, postHead("/v1/preprocess?size=4", len(photo))+photo)); status != http.StatusOK {
				t.Errorf("an ordinary request gave %d", status)
			}
			if open := s.admission.Connections(); open > 3 {
				t.Errorf("%d connections are open", open)
			}
		})
	}
}

func TestAClientWhoWaitsForTheServerKeepsItsConnection(t *testing.T) {
	slow := withScript(func(context.Context) error {
		time.Sleep(time.Second)
		return context.DeadlineExceeded
	})
	address := listen(t, newServer(slow, func(c *Config) { c.MaxConnections = 1 }))
	first := connect(t, address, "GET "+scripted.target+" HTTP/1.1\r\nHost: test\r\n\r\n")
	connect(t, address, "")
	if status := statusOn(t, first); status != http.StatusServiceUnavailable {
		t.Errorf("got %d", status)
	}
}

func TestAStalledReaderLosesItsMemoryToOthers(t *testing.T) {
	s := newServer(func(c *Config) { c.Limits.Memory, c.IOTimeout = 64<<20, 5*time.Second })
	address, request := listen(t, s), postHead("/v1/preprocess?size=1800&format=npz", len(photo))+photo
	stalled := replyOn(t, connect(t, address, request))
	defer stalled.Body.Close()
	time.Sleep(1500 * time.Millisecond)
	if status := statusOn(t, connect(t, address, request)); status != http.StatusOK {
		t.Errorf("got %d", status)
	}
	if _, err := io.Copy(io.Discard, stalled.Body); err == nil {
		t.Error("the stalled reader kept its reply")
	}
}

func TestAChunkedBodyFitsWhereADeclaredOneDoes(t *testing.T) {
	s := newServer(func(c *Config) { c.Limits.Memory = 16 << 20 })
	want := do(t, s, post("/v1/preprocess?size=4", "image/jpeg", photo)).Body.Bytes()
	for _, size := range []int{len(photo), 64 << 10, 64<<10 + 1, 256<<10 + 1, 4<<20 + 1, 12 << 20} {
		c := post("/v1/preprocess?size=4", "image/jpeg", photo+strings.Repeat("\x00", size-len(photo)))
		for _, c := range []call{c, c.with("Transfer-Encoding", "chunked")} {
			if w := do(t, s, c); !bytes.Equal(w.Body.Bytes(), want) {
				t.Errorf("%d bytes with %v gave %.200s", size, c.header, w.Body)
			}
		}
	}
}
