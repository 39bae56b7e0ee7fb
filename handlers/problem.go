package handlers

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/refprep/refprep/internal/admission"
	"github.com/refprep/refprep/internal/decode"
	"github.com/refprep/refprep/internal/fault"
)

// problem is an RFC 9457 document.
type problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	cause
	Samples []sampleCause `json:"samples,omitempty"`
}

type cause struct {
	Code   fault.Code `json:"code"`
	Field  string     `json:"field,omitempty"`
	Detail string     `json:"detail"`
}

type sampleCause struct {
	Sample int `json:"sample"`
	cause
}

// queueFullProblem is encoded once, since a flood gets it several times for each request that is served.
var queueFullProblem = sync.OnceValue(func() []byte {
	body, _ := indentedJSON(problemOf(admission.ErrQueueFull))
	return body
})

func encodeProblem(refusal *fault.Error) []byte {
	if refusal == admission.ErrQueueFull {
		return queueFullProblem()
	}
	body, _ := indentedJSON(problemOf(refusal)) // Strings and integers always encode.
	return body
}

func problemOf(refusal *fault.Error) problem {
	status := statusOf[refusal.Code]
	p := problem{Status: status, Title: http.StatusText(status), cause: causeOf(refusal)}
	first := slices.IndexFunc(refusal.Samples, func(each fault.SampleError) bool { return causeOf(each.Error) == p.cause })
	var others []string
	for i, each := range refusal.Samples {
		p.Samples = append(p.Samples, sampleCause{each.Sample, causeOf(each.Error)})
		if i == first {
			p.Detail = sampleDetail(each)
		} else {
			others = append(others, placeOf(each))
		}
	}
	if len(others) > 0 {
		p.Detail = strings.TrimSuffix(p.Detail, ".") + ". Also at fault: " + strings.Join(others, ", ")
	}
	return p
}

// inferenceError returns the one string that a v2 error has room for: a line for each sample at fault.
func inferenceError(refusal *fault.Error) string {
	var lines []string
	for _, each := range refusal.Samples {
		lines = append(lines, sampleDetail(each))
	}
	return cmp.Or(strings.Join(lines, "\n"), causeOf(refusal).Detail)
}

// placeOf names a sample by its field at fault, such as image.2. An option has no number, and would not say which.
func placeOf(each fault.SampleError) string {
	if strings.HasSuffix(each.Field, fault.Numbered("", each.Sample)) {
		return each.Field
	}
	return "sample " + strconv.Itoa(each.Sample)
}

func sampleDetail(each fault.SampleError) string {
	if place := placeOf(each); place != each.Field {
		return place + ": " + causeOf(each.Error).Detail
	}
	return causeOf(each.Error).Detail
}

// causeOf adds the advice that only makes sense over HTTP.
func causeOf(refusal *fault.Error) cause {
	detail := refusal.Error()
	if strings.HasSuffix(detail, decode.LooksLikePath) {
		detail += ". With curl, put @ before the path, as in -F image=@photo.jpg"
	}
	return cause{refusal.Code, refusal.Field, detail}
}
