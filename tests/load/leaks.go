package main

import (
	"context"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// fixtures has a small file of every kind of every format, and damaged ones.
const fixtures = "internal/decode/*/testdata/files"

// answer is what must be the same each time that a request is sent.
type answer struct {
	status int
	hash   uint32
}

func ask(c *client, r request) (answer, error) {
	hash := crc32.NewIEEE()
	status, err := c.send(r, hash)
	return answer{status, hash.Sum32()}, err
}

// leaks sends 50,000 mixed requests. Nothing may pile up, and each reply must equal the one that its request
// got alone: pixels left in a recycled buffer would differ from one time to the next.
func leaks(ctx context.Context, t *trial) error {
	const rounds, perRound = 10, 5000
	requests, err := mixedRequests(t.photos)
	if err != nil {
		return err
	}
	s, err := start(ctx)
	if err != nil {
		return err
	}
	defer s.Kill()
	idleGoroutines := s.metric("go_goroutines")
	m := &mix{address: s.Address(), requests: requests}
	if err := m.learnAnswers(); err != nil {
		return err
	}
	var resident []float64
	for round := range rounds {
		m.send(ctx, round, perRound)
		resident = append(resident, s.residentMiB())
	}
	sleep(ctx, time.Second)

	t.check(m.outcomes.only(http.StatusOK, http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge,
		http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity), "%d kinds of request: %v", len(requests), &m.outcomes)
	t.check(m.different.Load() == 0, "%d replies differed from the reply to the same request alone (none)", m.different.Load())
	// The first rounds fill the buffer pool and the caches.
	early, late := slices.Max(resident[2:rounds/2]), slices.Max(resident[rounds/2:])
	t.check(late < 1.1*early, "RSS after each %d requests: %.0f MiB (the second half within 10%% of the first)", perRound, resident)
	goroutines, held := s.metric("go_goroutines"), s.heldBytes()
	const scraping = 3 // A scrape's own goroutines come and go.
	t.check(goroutines <= idleGoroutines+scraping, "goroutines: %.0f before, %.0f after", idleGoroutines, goroutines)
	t.check(held == 0, "%.0f bytes of the budget still held (none)", held)
	return s.err
}

// mixedRequests asks for small tensors of a few sizes, so that requests get each other's buffers.
func mixedRequests(photos [][]byte) ([]request, error) {
	folders, _ := filepath.Glob(fixtures)
	if len(folders) == 0 {
		return nil, fmt.Errorf("found no %s: run this from the repository's root", fixtures)
	}
	var files [][]byte
	for _, folder := range folders {
		more, err := readFolder(folder)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	const padded = "profile=mmdet&size=100x60&outputs=pixel_values,pixel_mask"
	requests := slices.Concat(
		uploads(mainJob+"&size=96", files...),
		uploads(mainJob+"&"+padded, files...),
		uploads("/v1/preprocess?format=npz&size=96&dtype=float16", photos...),
		uploads("/v1/preprocess?format=json&"+padded, photos...),
		uploads("/v1/preprocess?format=png&"+padded, photos[0]),
		uploads("/v1/preprocess?format=oip&size=96", photos[0], photos[0][:len(photos[0])/2], []byte("<html>")),
		uploads(mainJob+"&size=60000", photos[0]),
		uploads(mainJob+"&size=wide", photos[0]),
		[]request{
			get("/v1/profiles"), get("/nowhere"),
			post("/v1/tokenize", "application/json", []byte(`{"expression": ["the dog", "a tall man in a red coat"]}`)),
			post("/v1/collate", "application/json", []byte(`{"samples": [{"features": [[1], [2]], "tokens": [1]}, {"features": [[3]], "tokens": [2, 3]}]}`)),
			post("/v1/preprocess", "application/json", []byte(`{"image": `)),
		},
	)
	for i := range 20 { // A wide and a tall sample, so that both are padded.
		wide, tall := asPNG(scene(90+i, 40)), asPNG(scene(30, 70+i))
		requests = append(requests, postForm("/v1/batch?format=safetensors&profile=mmdet&size=100x60&mask_threshold=100",
			part{"image.0", wide}, part{"mask.0", wide}, part{"boxes.0", []byte("[[1,2,20,30]]")}, part{"image.1", tall}))
	}
	return requests, nil
}

type mix struct {
	address   string
	requests  []request
	answers   []answer
	outcomes  tally
	different atomic.Int64
}

func (m *mix) learnAnswers() error {
	c := client{address: m.address}
	defer c.close()
	for _, r := range m.requests {
		alone, err := ask(&c, r)
		if err != nil {
			return err
		}
		m.answers = append(m.answers, alone)
	}
	return nil
}

// send has 8 clients send that many random requests between them, and abandon a few more.
func (m *mix) send(ctx context.Context, seed, count int) {
	const clients = 8
	var running sync.WaitGroup
	for id := range clients {
		running.Go(func() {
			c, random := client{address: m.address}, rand.New(rand.NewPCG(uint64(seed), uint64(id)))
			defer c.close()
			for n := 0; n < count/clients && ctx.Err() == nil; n++ {
				i := random.IntN(len(m.requests))
				got, err := ask(&c, m.requests[i])
				if m.outcomes.add(got.status, 0, err); got != m.answers[i] {
					m.different.Add(1)
				}
				if n%25 == 0 { // Leave halfway through the request, or before the reply.
					m.abandon(m.requests[i][:len(m.requests[i])/(1+n%2)])
				}
			}
		})
	}
	running.Wait()
}

func (m *mix) abandon(r request) {
	conn, err := net.Dial("tcp", m.address)
	if err != nil {
		m.outcomes.add(broken, 0, err)
		return
	}
	defer conn.Close()
	_, _ = conn.Write(r) // The server may have refused it already.
}
