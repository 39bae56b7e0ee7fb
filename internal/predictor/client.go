// Package predictor calls a model on a server that speaks the Open Inference Protocol (KServe's v2, Triton's HTTP API).
// It fits tensors to what the model declares, and knows nothing of what the outputs mean. Its refusals never show the URL or a key.
package predictor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/oip"
)

// Client calls one model. It is safe for concurrent use.
type Client struct {
	url url.URL
	// serverPath and modelPath end in /v2 and in /v2/models/NAME, perhaps with a version.
	serverPath, modelPath string
	key                   string
	transport             *http.Transport
	calls                 chan struct{}
	model                 atomic.Pointer[Model]
}

var modelPath = regexp.MustCompile(`^((.*/v2)/models/[^/]+(?:/versions/[^/]+)?)(?:/infer)?/?$`)

// New returns a client for the model at a URL, which sends key as a bearer token unless the URL has a user and a password.
// It makes no call yet.
func New(modelURL, key string, maxCalls int) (*Client, error) {
	if parsed, err := url.Parse(strings.TrimSpace(modelURL)); err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != "" {
		if paths := modelPath.FindStringSubmatch(parsed.Path); paths != nil {
			return &Client{
				url: *parsed, serverPath: paths[2], modelPath: paths[1], key: key,
				transport: newTransport(maxCalls), calls: make(chan struct{}, maxCalls),
			}, nil
		}
	}
	return nil, errors.New("give the model's URL, such as http://localhost:8000/v2/models/NAME")
}

// Admit counts one more request as under way until done is called, or refuses it.
func (c *Client) Admit() (done func(), _ error) {
	select {
	case c.calls <- struct{}{}:
		return func() { <-c.calls }, nil
	default:
		return nil, fault.New(fault.Overloaded, "%d requests are waiting for the model already (--predictor-calls). Try again shortly", cap(c.calls))
	}
}

// Calls returns the number of requests that are under way.
func (c *Client) Calls() int { return len(c.calls) }

// Model returns what the model and its server declare. It asks them unless it knows, and reports whether it asked.
func (c *Client) Model(ctx context.Context, requestID string) (_ *Model, fresh bool, _ error) {
	if known := c.model.Load(); known != nil {
		return known, false, nil
	}
	var model Model
	if err := c.get(ctx, c.modelPath, requestID, "the model's metadata", &model.declared); err != nil {
		return nil, true, err
	}
	// A gateway may route the model's paths alone. JSON works without asking.
	var server oip.ServerMetadata
	if err := c.get(ctx, c.serverPath, requestID, "the server's metadata", &server); err != nil && !errors.Is(err, errNotOffered) {
		return nil, true, err
	}
	model.binary = slices.Contains(server.Extensions, oip.BinaryExtension)
	c.model.Store(&model)
	return &model, true, nil
}

// Forget makes the next call of Model ask again, since the server may have been restarted with another model.
func (c *Client) Forget() { c.model.Store(nil) }

// Ready returns nil if the server says that the model can be called.
func (c *Client) Ready(ctx context.Context, requestID string) error {
	return c.get(ctx, c.modelPath+"/ready", requestID, "the model's readiness", nil)
}

// Response is a model's answer, whose Body the caller must close.
type Response struct {
	Body io.ReadCloser
	// Length is -1 if it is not known. JSONLength is the value of oip.LengthHeader.
	Length     int64
	JSONLength string
}

// ErrConnectionLost is in the error of a call that met the end of a kept connection. Calling again may well succeed.
var ErrConnectionLost = errors.New("a kept connection had been closed")

// Infer sends a request. Before it returns, and as soon as the request's bytes are no longer needed, it calls sent once, perhaps from another goroutine.
func (c *Client) Infer(ctx context.Context, r *Request, sent func()) (*Response, error) {
	body := &sentBody{reader: r.Body.NewReader(), left: r.Body.Size(), sent: sent}
	defer body.Close()
	var reused atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { reused.Store(info.Reused) }}
	request := c.newRequest(httptrace.WithClientTrace(ctx, trace), http.MethodPost, c.modelPath+"/infer", r.id)
	request.Body, request.ContentLength = body, r.Body.Size()
	request.Header.Set("Content-Type", "application/json")
	if r.jsonLength > 0 {
		request.Header.Set("Content-Type", "application/octet-stream")
		request.Header.Set(oip.LengthHeader, strconv.FormatInt(r.jsonLength, 10))
	}
	reply, err := c.transport.RoundTrip(request)
	if err != nil {
		if reused.Load() {
			err = errors.Join(err, ErrConnectionLost)
		}
		return nil, Broken(ctx, err)
	}
	if reply.StatusCode != http.StatusOK {
		defer reply.Body.Close()
		return nil, c.refusal(reply, "the inference request")
	}
	return &Response{reply.Body, reply.ContentLength, reply.Header.Get(oip.LengthHeader)}, nil
}

func (c *Client) newRequest(ctx context.Context, method, path, requestID string) *http.Request {
	target := c.url
	target.Path, target.RawPath, target.User = path, "", nil
	request := &http.Request{Method: method, URL: &target, Header: http.Header{"X-Request-Id": {requestID}, "User-Agent": {"refprep"}}}
	if user := c.url.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	} else if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	return request.WithContext(ctx)
}

// errNotOffered is in the error of a GET that was answered, but not with the document, and not for a passing reason.
var errNotOffered = errors.New("the server does not offer it")

func (c *Client) get(ctx context.Context, path, requestID, what string, document any) error {
	const longestDocument = 1 << 20
	reply, err := c.transport.RoundTrip(c.newRequest(ctx, http.MethodGet, path, requestID))
	if err != nil {
		return Broken(ctx, err)
	}
	defer reply.Body.Close()
	switch status := reply.StatusCode; {
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return c.refusal(reply, "a request for "+what)
	case status != http.StatusOK:
		return errors.Join(c.refusal(reply, "a request for "+what), errNotOffered)
	}
	text, err := io.ReadAll(io.LimitReader(reply.Body, longestDocument))
	if err != nil {
		return Broken(ctx, err)
	}
	if document != nil && json.Unmarshal(text, document) != nil {
		return fmt.Errorf("%w: %w", failed("%s is not the JSON that the Open Inference Protocol defines", what), errNotOffered)
	}
	return nil
}
