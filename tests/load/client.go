package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// request is a whole HTTP request as it goes over the wire, built once.
type request []byte

func get(path string) request {
	return fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path)
}

func post(path, contentType string, body []byte) request {
	return slices.Concat(postHeader(path, contentType, len(body)), body)
}

func postHeader(path, contentType string, length int) request {
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n", path, contentType, length)
}

type part struct {
	name string
	data []byte
}

func postForm(path string, parts ...part) request {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, p := range parts {
		field, _ := form.CreateFormField(p.name) // Writing to memory cannot fail.
		_, _ = field.Write(p.data)
	}
	_ = form.Close()
	return post(path, form.FormDataContentType(), body.Bytes())
}

const mainJob = "/v1/preprocess?format=safetensors"

// uploads returns a request for each image, with one expression.
func uploads(path string, images ...[]byte) (requests []request) {
	for _, image := range images {
		requests = append(requests, postForm(path, part{"image", image}, part{"expression", []byte("the dog on the left")}))
	}
	return requests
}

// client keeps one connection. Like Python's clients it sends a whole request before it reads,
// and unlike http.Client it never retries, so it hides no broken connection.
type client struct {
	address string
	conn    net.Conn
	replies *bufio.Reader
	buffer  []byte
}

// send returns the reply's status, and copies its body to sink.
func (c *client) send(r request, sink io.Writer) (status int, err error) {
	if c.conn == nil {
		if c.conn, err = net.DialTimeout("tcp", c.address, 10*time.Second); err != nil {
			return 0, err
		}
		c.replies = bufio.NewReader(c.conn)
	}
	reusable := false
	defer func() {
		if !reusable {
			c.close()
		}
	}()
	if err := c.conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return 0, err
	}
	if _, err := c.conn.Write(r); err != nil {
		return 0, err
	}
	reply, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	if c.buffer == nil {
		c.buffer = make([]byte, 256<<10)
	}
	// The wrapper hides io.Discard's ReadFrom, which reads in small pieces.
	if _, err := io.CopyBuffer(struct{ io.Writer }{sink}, reply.Body, c.buffer); err != nil {
		return 0, err
	}
	reusable = !reply.Close
	return reply.StatusCode, nil
}

func (c *client) close() {
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
	}
}

// crowd is clients who each send the requests in turn, the next when the last is answered.
type crowd struct {
	address  string
	clients  int
	requests []request
	// pause follows every reply, and backOff a 429.
	pause, backOff time.Duration
}

// start returns a function that stops the clients, once their last requests are answered.
func (c crowd) start(ctx context.Context) (stop func() *tally) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	outcomes := new(tally)
	for first := range c.clients {
		running.Go(func() {
			one := client{address: c.address}
			defer one.close()
			for i := first; ctx.Err() == nil; i++ {
				if outcomes.send(&one, c.requests[i%len(c.requests)]) == http.StatusTooManyRequests {
					sleep(ctx, c.backOff)
				}
				sleep(ctx, c.pause)
			}
		})
	}
	return func() *tally {
		cancel()
		running.Wait()
		return outcomes
	}
}

func (c crowd) runFor(ctx context.Context, duration time.Duration) *tally {
	stop := c.start(ctx)
	sleep(ctx, duration)
	return stop()
}
