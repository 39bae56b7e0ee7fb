package main

import (
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"
	"github.com/rs/zerolog/diode"
)

const (
	logQueueLines = 8192
	logInterval   = 20 * time.Millisecond
)

func newLogger(to io.Writer, level string) zerolog.Logger {
	if isatty.IsTerminal(os.Stderr.Fd()) {
		to = zerolog.ConsoleWriter{Out: to, TimeFormat: time.TimeOnly}
	}
	parsed, _ := zerolog.ParseLevel(level) // The flag's enum has checked it.
	return zerolog.New(to).Level(parsed).With().Timestamp().Logger()
}

// logQueue keeps a log's reader who stalls or leaves from holding up requests: it loses lines instead, and counts them.
type logQueue struct {
	diode            diode.Writer
	waiting, dropped atomic.Int64
}

func newLogQueue(to io.Writer) *logQueue {
	q := new(logQueue)
	q.diode = diode.NewWriter(&logBatch{queue: q, to: to}, logQueueLines, logInterval, nil)
	return q
}

// Write drops the line if the diode is full. The diode would do that itself, but count it only once the reader is back.
func (q *logQueue) Write(line []byte) (int, error) {
	if q.waiting.Add(1) > logQueueLines {
		q.waiting.Add(-1)
		q.dropped.Add(1)
		return len(line), nil
	}
	return q.diode.Write(line)
}

// flush waits until every line is written, or the reader has taken none for two seconds.
func (q *logQueue) flush() {
	const patience = 2 * time.Second
	for left, since := q.waiting.Load(), time.Now(); left > 0 && time.Since(since) < patience; time.Sleep(time.Millisecond) {
		if now := q.waiting.Load(); now < left {
			left, since = now, time.Now()
		}
	}
}

// logBatch takes the diode's lines, and writes those that came together in one call.
type logBatch struct {
	queue *logQueue
	to    io.Writer
	text  []byte
	lines int64
}

func (b *logBatch) Write(line []byte) (int, error) {
	const enough = 3 << 10 // A pipe does not mix a write of up to 4 KiB with another process's.
	b.text, b.lines = append(b.text, line...), b.lines+1
	if b.lines < b.queue.waiting.Load() && len(b.text) < enough {
		return len(line), nil
	}
	if _, err := b.to.Write(b.text); err != nil {
		b.queue.dropped.Add(b.lines)
	}
	b.queue.waiting.Add(-b.lines)
	b.text, b.lines = b.text[:0], 0
	return len(line), nil
}
