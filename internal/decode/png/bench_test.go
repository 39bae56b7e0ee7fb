package png

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func BenchmarkUnfilter(b *testing.B) {
	rng := rand.New(rand.NewPCG(7, 8))
	for filter, name := range []string{"none", "sub", "up", "average", "paeth"} {
		for _, step := range []int{1, 3, 4} {
			n := 1920 * step
			dst, src, above := make([]byte, n), randomBytes(rng, n), randomBytes(rng, n)
			b.Run(fmt.Sprint(name, "/", step), func(b *testing.B) {
				b.SetBytes(int64(n))
				for b.Loop() {
					unfilter(byte(filter), dst, src, above, step)
				}
			})
		}
	}
}
