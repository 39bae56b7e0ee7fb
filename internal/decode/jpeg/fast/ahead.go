package fast

import (
	"context"

	"github.com/refprep/refprep/internal/decode/codec"
)

const (
	// Below aheadPixels, handing rows to another core costs more than it saves.
	aheadPixels = 1_000_000
	// Rows are handed over in batches of about batchPixels, since waking a thread takes time.
	batchPixels = 200_000
	// The reader looks at two batches, while one waits for it and one is being decoded.
	batchesHeld = 4
)

func (f *Frame) batchRows() int { return codec.CeilDiv(batchPixels, max(f.width, margin)*8*f.lumaV) }

func (f *Frame) aheadRows() int { return batchesHeld * f.batchRows() }

// borrow returns nil unless a second core is worth having and is free.
func (f *Frame) borrow(lend func(memory int64) (giveBack func(), ok bool)) (giveBack func()) {
	if lend == nil || f.width*f.height < aheadPixels {
		return nil
	}
	var memory int64
	for c := range f.components {
		p := f.planeLayout(c, f.aheadRows())
		memory += codec.Pooled(int64(p.bytes()))
	}
	if giveBack, ok := lend(memory); ok {
		return giveBack
	}
	return nil
}

// ahead fills a sampler's planes on a goroutine of its own.
type ahead struct {
	batches  chan batch
	cancel   context.CancelFunc
	giveBack func()
}

// A batch says how many rows of MCUs are done, or why no more will be.
type batch struct {
	done     int
	err      error
	panicked any
}

func (s *sampler) decodeAhead(ctx context.Context, giveBack func()) *ahead {
	ctx, cancel := context.WithCancel(ctx)
	a := &ahead{make(chan batch, batchesHeld-3), cancel, giveBack}
	go func() {
		var b batch
		defer func() {
			b.panicked = recover()
			a.batches <- b
			close(a.batches)
		}()
		for {
			if b.done, b.err = s.decodeRows(ctx, b.done, s.batchRows()); b.err != nil || b.done == s.mcusDown() {
				return
			}
			a.batches <- b
		}
	}()
	return a
}

// next waits for a batch. The one before the last that it returned may then be overwritten.
func (a *ahead) next() (done int, err error) {
	b := <-a.batches
	if b.panicked != nil {
		panic(b.panicked) // Here a server can answer for it.
	}
	return b.done, b.err
}

// stop returns once the goroutine has left the planes alone.
func (a *ahead) stop() {
	a.cancel()
	for range a.batches {
	}
	a.giveBack()
}
