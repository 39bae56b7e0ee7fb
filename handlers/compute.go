package handlers

import (
	"context"
	"net/http"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/preprocess"
)

// job is a planned request, and what its reply needs besides the result.
type job struct {
	*preprocess.Plan
	records   []any
	inference *inference // Under /v2.
}

// A planner reads one route's request. The job may refer to the body.
type planner func(ctx context.Context, x *exchange, body []byte) (*job, error)

// compute is the path of every request for tensors: read, queue, plan, run, encode, write, release.
// Only the middle steps hold a worker, so that a slow client costs memory alone.
func (s *Server) compute(plan planner) http.HandlerFunc {
	return handle(func(x *exchange) error {
		defer x.memory.Keep(0)
		defer x.freeInputs()
		if err := s.admission.CheckQueue(); err != nil {
			return err
		}
		body, err := x.readBody()
		if err != nil {
			return err
		}
		x.lap("read")
		reply, err := s.work(x, plan, body)
		if err != nil {
			return err
		}
		defer reply.release()
		x.freeInputs()
		x.memory.Keep(reply.memory())
		x.sendReply(reply)
		return nil
	})
}

func (s *Server) work(x *exchange, plan planner, body []byte) (*reply, error) {
	x.memory.SetServing(true)
	defer x.memory.SetServing(false)
	if err := s.admission.TakeWorker(x.r.Context()); err != nil {
		return nil, err
	}
	defer s.admission.ReleaseWorker()
	x.lap("queue")
	ctx, cancel := context.WithTimeout(x.r.Context(), s.config.Deadline)
	defer cancel()

	body, err := x.inflate(body)
	if err != nil {
		return nil, err
	}
	job, err := plan(ctx, x, body)
	if err != nil {
		return nil, err
	}
	if err := job.checkFormat(); err != nil {
		return nil, err
	}
	size, buffered := job.replyBound()
	if size > s.config.MaxReply {
		return nil, fault.New(fault.TooLarge, "as %s the reply could take %s, and the limit is %s (--max-reply). Ask for smaller or fewer tensors",
			job.Options().Format, fault.Size(size), fault.Size(s.config.MaxReply))
	}
	if err := x.memory.Grow(job.Memory() + buffered); err != nil {
		return nil, err
	}
	x.lap("plan")

	result, err := job.Run(ctx, s.admission)
	if err != nil {
		return nil, err
	}
	x.lap("run")
	x.stages = append(x.stages, result.Stages...)
	reply, err := job.encode(ctx, result)
	x.lap("encode")
	return reply, err
}
