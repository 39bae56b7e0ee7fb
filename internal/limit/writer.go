package limit

import (
	"context"
	"io"
	"slices"
)

// UntilDone returns a writer that fails once ctx is done, even in the middle of a long write.
func UntilDone(ctx context.Context, to io.Writer) io.Writer { return untilDone{ctx, to} }

type untilDone struct {
	ctx context.Context
	to  io.Writer
}

func (u untilDone) Write(data []byte) (int, error) {
	for piece := range slices.Chunk(data, 1<<20) {
		if err := u.ctx.Err(); err != nil {
			return 0, err
		}
		if _, err := u.to.Write(piece); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}
