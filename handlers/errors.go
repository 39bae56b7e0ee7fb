package handlers

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/refprep/refprep/internal/admission"
	"github.com/refprep/refprep/internal/fault"
)

var statusOf = map[fault.Code]int{
	fault.BadRequest:        http.StatusBadRequest,
	fault.MissingField:      http.StatusBadRequest,
	fault.UnknownField:      http.StatusBadRequest,
	fault.BadOption:         http.StatusBadRequest,
	fault.Unauthorized:      http.StatusUnauthorized,
	fault.NotFound:          http.StatusNotFound,
	fault.MethodNotAllowed:  http.StatusMethodNotAllowed,
	fault.Timeout:           http.StatusRequestTimeout,
	fault.TooLarge:          http.StatusRequestEntityTooLarge,
	fault.UnsupportedFormat: http.StatusUnsupportedMediaType,
	fault.CorruptImage:      http.StatusUnprocessableEntity,
	fault.BadText:           http.StatusUnprocessableEntity,
	fault.BadMask:           http.StatusUnprocessableEntity,
	fault.BadLabel:          http.StatusUnprocessableEntity,
	fault.BadBoxes:          http.StatusUnprocessableEntity,
	fault.BadSequence:       http.StatusUnprocessableEntity,
	fault.BadOutput:         http.StatusUnprocessableEntity,
	fault.PredictorFailed:   http.StatusBadGateway,
	fault.PredictorTimeout:  http.StatusGatewayTimeout,
	fault.Overloaded:        http.StatusTooManyRequests,
	fault.Internal:          http.StatusInternalServerError,
	fault.Deadline:          http.StatusServiceUnavailable,
}

// smallBody is the most that is read before a refusal is sent. The sender of more gets it at once, and can stop.
const smallBody = 1 << 20

// refuse answers with the error, and is the one place where errors become statuses.
func (x *exchange) refuse(err error) {
	refusal, known := errors.AsType[*fault.Error](err)
	switch {
	case known:
	case errors.Is(err, context.Canceled):
		x.WriteHeader(statusClientLeft) // Or one who only closed its sending half would read an empty 200.
		return
	case errors.Is(err, context.DeadlineExceeded):
		refusal = &fault.Error{Code: fault.Deadline, Message: "processing took longer than " +
			x.server.config.Deadline.String() + " (--deadline). Send fewer or smaller images"}
	default:
		x.server.config.Log.Error().Str("id", x.id).Err(err).Msg("request failed")
		refusal = &fault.Error{Code: fault.Internal, Message: "the server failed on this request. Its log has the cause, under the id " + x.id}
	}
	if x.code = refusal.Code; x.status != 0 {
		return
	}
	switch refusal.Code {
	case fault.Overloaded:
		x.Header().Set("Retry-After", "1")
	case fault.Unauthorized:
		x.Header().Set("WWW-Authenticate", "Bearer")
	case fault.Timeout:
		x.Header().Set("Connection", "close")
	}
	switch {
	case x.bodyRead || refusal.Code == fault.Timeout:
	case 0 <= x.r.ContentLength && x.r.ContentLength <= smallBody:
		// Taking the body keeps the connection, which makes the next refusal of a flood cheaper. With Expect, none comes.
		if x.r.ContentLength > 0 && x.r.Header.Get("Expect") == "" {
			x.discardBody()
		}
	default:
		x.Header().Set("Connection", "close")
		if http.NewResponseController(x).EnableFullDuplex() == nil {
			defer x.letClientFinish()
		}
	}
	status := statusOf[refusal.Code]
	if path := x.r.URL.Path; path == "/v2" || strings.HasPrefix(path, "/v2/") {
		_ = x.sendJSON(status, map[string]string{"error": inferenceError(refusal)})
		return
	}
	x.send(status, "application/problem+json", encodeProblem(refusal))
}

// letClientFinish takes the rest of the body, within bounds. Most clients read no reply
// before that, and would report a broken connection in place of our message.
func (x *exchange) letClientFinish() {
	controller := http.NewResponseController(x)
	if controller.Flush() == nil && controller.SetReadDeadline(time.Now().Add(x.server.config.IOTimeout)) == nil {
		x.discardBody()
	}
}

func (x *exchange) discardBody() {
	const most = 1 << 30
	admission.Discard(x.r.Context(), io.LimitReader(x.r.Body, most))
}
