package convert

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/refprep/refprep/preprocess"
)

type outcome int

const (
	written outcome = iota
	alreadyDone
	noImage
	failed
)

var outcomeNames = [...]string{written: "written", alreadyDone: "done before", noImage: "passed over as no image", failed: "failed"}

// Report tells people what becomes of each sample. It is safe for concurrent use.
type Report struct {
	to       io.Writer
	terminal bool

	mutex          sync.Mutex
	counts         [len(outcomeNames)]int
	total          int // 0 if it is not known.
	started, drawn time.Time
}

// NewReport returns a report that names each fault and warning. On a terminal it also keeps a line of progress below them.
func NewReport(to io.Writer, terminal bool) *Report {
	return &Report{to: to, terminal: terminal, started: time.Now()}
}

func (r *Report) add(what outcome, s source, warnings []preprocess.Warning, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.counts[what]++
	if pathError, ok := errors.AsType[*fs.PathError](err); ok && pathError.Path == s.origin {
		err = pathError.Err
	}
	if err != nil {
		r.line(s.origin + ": " + err.Error())
	}
	for _, warning := range warnings {
		r.line(fmt.Sprintf("%s: warning: %s: %s", s.origin, warning.Field, warning.Detail))
	}
	if r.terminal && time.Since(r.drawn) > 100*time.Millisecond {
		r.drawProgress()
	}
}

const clearLine = "\r\x1b[K"

func (r *Report) line(text string) {
	if r.terminal {
		fmt.Fprint(r.to, clearLine)
		r.drawn = time.Time{}
	}
	fmt.Fprintln(r.to, printable(text))
}

func (r *Report) drawProgress() {
	r.drawn = time.Now()
	done := r.seen()
	text := strconv.Itoa(done)
	if r.total > 0 {
		text += fmt.Sprintf(" of %d (%d%%)", r.total, 100*done/r.total)
	}
	if rate := float64(r.counts[written]) / time.Since(r.started).Seconds(); r.counts[written] > 1 {
		text += fmt.Sprintf(", %.0f a second", rate)
		if r.total > done {
			text += fmt.Sprintf(", %v left", time.Duration(float64(r.total-done)/rate+1)*time.Second)
		}
	}
	fmt.Fprint(r.to, clearLine, text)
}

func (r *Report) seen() (samples int) {
	for _, count := range r.counts {
		samples += count
	}
	return samples
}

// Summarise ends the report with the count of each outcome.
func (r *Report) Summarise() {
	if r.seen() == r.counts[noImage] {
		r.line("the inputs hold no image and no sample")
	}
	parts := []string{}
	for what, count := range r.counts {
		if count > 0 || outcome(what) == written {
			parts = append(parts, fmt.Sprint(count, " ", outcomeNames[what]))
		}
	}
	r.line(fmt.Sprintf("%s in %.1f s", strings.Join(parts, ", "), time.Since(r.started).Seconds()))
}

// Succeeded reports whether there was a sample, and none failed.
func (r *Report) Succeeded() bool {
	return r.counts[failed] == 0 && r.counts[written]+r.counts[alreadyDone] > 0
}

// printable escapes what a file's name could otherwise make a terminal do.
func printable(text string) string {
	var escaped strings.Builder
	for _, c := range text {
		if strconv.IsGraphic(c) {
			escaped.WriteRune(c)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		}
	}
	return escaped.String()
}
