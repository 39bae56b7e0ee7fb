package resample

import (
	"math"
	"slices"
)

// In this package, a float64 or float32 call around a product stops Go from fusing it with a later
// addition, as it does on arm64. The libraries round twice.

// fractionBits is the precision of Pillow's weights.
const fractionBits = 22

// An axis is one stored direction of a resize.
type axis struct {
	in, out int
	filter  Filter
	// mirrored is set where the library would see the axis reversed. Weights are not quite symmetric.
	mirrored bool
}

// A pair holds the weights of two neighbouring inputs, each as high<<16 + low.
// Vector units multiply 16-bit words or bytes, two at a time, but not 22-bit numbers.
type pair struct {
	low  [2]int16
	high [4]int8 // Twice over, to be loaded as 32 bits.
}

func newPair(a, b int32) pair {
	highA, highB := int8((a+1<<15)>>16), int8((b+1<<15)>>16)
	return pair{[2]int16{int16(a), int16(b)}, [4]int8{highA, highB, highA, highB}}
}

func (p *pair) weights() (a, b twoSums) {
	return twoSums(p.high[0])<<16 + twoSums(p.low[0]), twoSums(p.high[1])<<16 + twoSums(p.low[1])
}

// A span is one output's share of the inputs and of the pairs. Its last pair may end past the image, with weight 0.
type span struct {
	first  int32 // Input.
	offset int32 // In pairs.
	pairs  int32
}

func (s span) end() int { return int(s.first + 2*s.pairs) }

// weights are Pillow's coefficients for one axis.
type weights struct {
	spans []span
	pairs []pair
}

const spanBytes, pairBytes = 12, 8

func (w *weights) bytes() int { return cap(w.spans)*spanBytes + cap(w.pairs)*pairBytes }

func (w *weights) of(s span) []pair { return w.pairs[s.offset:][:s.pairs] }

func (a axis) scale() float64 { return float64(a.in) / float64(a.out) }

func (a axis) radius() float64 {
	if a.filter == PillowBicubic {
		return 2 * max(a.scale(), 1)
	}
	return max(a.scale(), 1)
}

// maxPairs bounds the pairs of one span.
func (a axis) maxPairs() int { return min(int(2*a.radius())+1, a.in)/2 + 1 }

// weightsBytes bounds the memory that computing the weights takes.
func (a axis) weightsBytes() int {
	return a.out*(spanBytes+a.maxPairs()*pairBytes) + 2*a.maxPairs()*8
}

type weightsKey struct {
	axis
	even bool // Start each span on an even input.
}

var weightsCache cache[weightsKey, *weights]

func (a axis) weights(even bool) *weights {
	return weightsCache.get(weightsKey{a, even}, computeWeights)
}

// computeWeights follows precompute_coeffs and normalize_coeffs_8bpc in Pillow's Resample.c, operation by operation.
func computeWeights(key weightsKey) *weights {
	scale, radius := key.scale(), key.radius()
	shrink := 1 / max(scale, 1)
	w := &weights{make([]span, key.out), make([]pair, 0, key.out*key.maxPairs())}
	padded := make([]float64, 2*key.maxPairs()+1)
	for i := range w.spans {
		seen := i
		if key.mirrored {
			seen = key.out - 1 - i
		}
		centre := float64((float64(seen) + 0.5) * scale)
		first, end := max(int(centre-radius+0.5), 0), min(int(centre+radius+0.5), key.in)

		shares, sum := padded[1:1+end-first], 0.0
		for j := range shares {
			shares[j] = key.filter.at(math.Abs(float64((float64(first+j) - centre + 0.5) * shrink)))
			sum += shares[j]
		}
		padded[1+len(shares)] = 0
		if key.mirrored {
			slices.Reverse(shares)
			first = key.in - end
		}
		if key.even && first%2 == 1 {
			first, shares = first-1, padded[:1+len(shares)]
		}
		shares = shares[:len(shares)+len(shares)%2]

		w.spans[i] = span{int32(first), int32(len(w.pairs)), int32(len(shares) / 2)}
		for j := 0; j < len(shares); j += 2 {
			w.pairs = append(w.pairs, newPair(fixedPoint(shares[j]/sum), fixedPoint(shares[j+1]/sum)))
		}
	}
	return w
}

func fixedPoint(share float64) int32 {
	return int32(float64(share*(1<<fractionBits)) + math.Copysign(0.5, share))
}

// at returns a Pillow filter's value at distance x from its centre.
func (f Filter) at(x float64) float64 {
	switch {
	case f == PillowBilinear && x < 1:
		return 1 - x
	case f == PillowBilinear || x >= 2:
		return 0
	case x < 1:
		return float64((float64(1.5*x)-2.5)*x*x) + 1
	default:
		return float64((float64((float64((x-5)*x)+8)*x) - 4) * -0.5)
	}
}
