package png

import (
	"testing"

	"github.com/refprep/refprep/internal/decode/decodetest"
)

func TestFixtures(t *testing.T) { decodetest.Run(t, Open) }

func FuzzFixtures(f *testing.F) { decodetest.Fuzz(f, Open) }

func BenchmarkFixtures(b *testing.B) { decodetest.Benchmark(b, Open) }
