package resample

import "context"

// batchStrips is how many strips are handed over together, since waking a thread costs the decoder time.
const batchStrips = 4

// An aheadReader fills a window on a goroutine of its own.
type aheadReader struct {
	free     chan struct{} // A token for each strip that may be overwritten.
	reports  chan report
	released int // Strips handed back so far.
	cancel   context.CancelFunc
}

// A report says how far reading has got, or why it ended.
type report struct {
	rows     int
	err      error
	panicked any
}

func readAhead(w *window) *aheadReader {
	ctx, cancel := context.WithCancel(w.ctx)
	r := &aheadReader{free: make(chan struct{}, w.strips), reports: make(chan report, w.strips), cancel: cancel}
	for range w.strips {
		r.free <- struct{}{}
	}
	go r.run(ctx, w)
	return r
}

func (r *aheadReader) run(ctx context.Context, w *window) {
	var latest report
	defer func() {
		latest.panicked = recover()
		r.reports <- latest
		close(r.reports)
	}()
	for {
		<-r.free
		latest.rows, latest.err = w.fill(ctx, latest.rows)
		if latest.err != nil || latest.rows == w.height {
			return
		}
		if latest.rows%(batchStrips*stripRows) == 0 || len(r.free) == 0 {
			r.reports <- latest
		}
	}
}

// next hands back the first done strips of the image, waits for more rows, and returns how many have been read.
func (r *aheadReader) next(done int) (rows int, err error) {
	for ; r.released < done; r.released++ {
		r.free <- struct{}{}
	}
	return (<-r.reports).result()
}

// stop returns once the goroutine has left the source alone.
func (r *aheadReader) stop() {
	r.cancel()
	close(r.free)
	for report := range r.reports {
		_, _ = report.result() // Only a panic still matters.
	}
}

func (r report) result() (rows int, err error) {
	if r.panicked != nil {
		panic(r.panicked)
	}
	return r.rows, r.err
}
