package handlers

import (
	"context"
	"net/http"

	"github.com/refprep/refprep/internal/reply"
	"github.com/refprep/refprep/preprocess"
)

// job is a planned request, and what its reply needs besides the result.
type job struct {
	*preprocess.Plan
	records   []any
	inference *reply.Inference // Under /v2.
}

// A planner reads one route's request. The job may refer to the body.
type planner func(ctx context.Context, x *exchange) (*job, error)

// compute is the path of a request for tensors: on one worker, it is planned, run and encoded.
func (s *Server) compute(plan planner) http.HandlerFunc {
	return s.withBody(func(x *exchange) (r *reply.Reply, err error) {
		err = x.work(func(ctx context.Context) error {
			planned, err := plan(ctx, x)
			if err == nil {
				r, err = x.runAndEncode(ctx, planned)
			}
			return err
		})
		return r, err
	})
}

// withBody reads a request's body, asks answer for the reply, and writes it. It holds
// no worker, so that a slow client costs memory alone: answer takes one with exchange.work.
func (s *Server) withBody(answer func(*exchange) (*reply.Reply, error)) http.HandlerFunc {
	return handle(func(x *exchange) error {
		defer x.memory.Keep(0)
		defer x.freeInputs()
		if err := s.admission.CheckQueue(); err != nil {
			return err
		}
		if err := x.readBody(); err != nil {
			return err
		}
		x.lap("read")
		x.memory.SetServing(true)
		x.afterEncoding(func() { x.memory.SetServing(false) })
		r, err := answer(x)
		if err != nil {
			return err
		}
		defer r.Release()
		x.freeInputs()
		x.memory.Keep(r.Memory())
		x.sendReply(r)
		return nil
	})
}

// work runs task on a worker. A request's first call starts its deadline, and inflates its body.
func (x *exchange) work(task func(context.Context) error) error {
	take := x.server.admission.TakeWorker
	if x.untilDeadline != nil {
		take = x.server.admission.RetakeWorker
	}
	if err := take(x.context()); err != nil {
		return err
	}
	defer x.server.admission.ReleaseWorker()
	x.lap("queue")
	if x.untilDeadline == nil {
		ctx, cancel := context.WithTimeout(x.r.Context(), x.server.config.Deadline)
		x.untilDeadline = ctx
		x.afterEncoding(cancel)
		if err := x.inflate(); err != nil {
			return err
		}
	}
	return task(x.untilDeadline)
}

// context ends when the client leaves, or when the deadline passes.
func (x *exchange) context() context.Context {
	if x.untilDeadline != nil {
		return x.untilDeadline
	}
	return x.r.Context()
}

func (x *exchange) runAndEncode(ctx context.Context, j *job) (*reply.Reply, error) {
	encoder := reply.Encoder{Options: j.Options(), Inference: j.inference}
	encodingMemory, err := encoder.Check(j.Tensors(), x.server.config.MaxReply)
	if err != nil {
		return nil, err
	}
	encoder.Defer(j.Plan)
	result, err := x.run(ctx, j.Plan, encodingMemory)
	if err != nil {
		return nil, err
	}
	result.Meta.Records = j.records
	r, err := encoder.Encode(ctx, result)
	x.lap("encode")
	if err == nil {
		x.describe(&result.Meta)
	}
	return r, err
}

// run reserves a plan's memory, and that much more for what follows, and runs the plan. It needs a worker.
func (x *exchange) run(ctx context.Context, plan *preprocess.Plan, moreMemory int64) (*preprocess.Result, error) {
	if err := x.memory.Grow(plan.Memory() + moreMemory); err != nil {
		return nil, err
	}
	x.lap("plan")
	result, err := plan.Run(ctx, x.server.admission)
	if err != nil {
		return nil, err
	}
	x.lap("run")
	for _, stage := range result.Stages {
		x.addStage(stage)
	}
	return result, nil
}
