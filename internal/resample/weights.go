package resample

import (
	"math"
	"slices"
)

// fractionBits is the precision of Pillow's weights. torchvision's have fewer bits, and are shifted up to it.
const fractionBits = 22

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

// A span is one output's share of the inputs and of the pairs. Its last pair may end past the image, with weight 0.
type span struct {
	first  int32 // Input.
	offset int32 // In pairs.
	pairs  int32
}

func (s span) end() int { return int(s.first + 2*s.pairs) }

// weights are the coefficients of a convolution along one axis, with a span for each output that is kept.
type weights struct {
	spans []span
	pairs []pair
}

const spanBytes, pairBytes = 12, 8

func (w *weights) bytes() int { return cap(w.spans)*spanBytes + cap(w.pairs)*pairBytes }

func (w *weights) of(s span) []pair { return w.pairs[s.offset:][:s.pairs] }

// inputsOf returns the inputs that some consecutive spans read, if these start on even inputs.
func inputsOf(spans []span) (first, end int) { return int(spans[0].first), spans[len(spans)-1].end() }

func (a axis) radius() float64 { return float64(curves[a.filter].support * max(a.scale(), 1)) }

// maxPairs bounds the pairs of one span.
func (a axis) maxPairs() int { return min(int(2*a.radius())+1, a.in)/2 + 1 }

// weightsBytes bounds the memory that computing the weights takes.
func (a axis) weightsBytes() int {
	return a.kept()*(spanBytes+a.maxPairs()*pairBytes) + 2*a.maxPairs()*8
}

type weightsKey struct {
	axis
	even bool // Start each span on an even input.
}

var weightsCache cache[weightsKey, *weights]

func (a axis) weights(even bool) *weights {
	return weightsCache.get(weightsKey{a, even}, computeWeights)
}

// A sharer divides outputs among their inputs. It follows precompute_coeffs in Pillow's Resample.c, operation by operation, as PyTorch does.
type sharer struct {
	in            int
	scale, radius float64
	at            func(float64) float64
}

// shares writes to dst what each input of output i contributes, and returns the first of those inputs.
func (s sharer) shares(dst []float64, i int) (first int, shares []float64) {
	centre, shrink := float64((float64(i)+0.5)*s.scale), 1/max(s.scale, 1)
	first, end := max(int(centre-s.radius+0.5), 0), min(int(centre+s.radius+0.5), s.in)
	shares, sum := dst[:end-first], 0.0
	for j := range shares {
		shares[j] = s.at(float64((float64(first+j) - centre + 0.5) * shrink))
		sum += shares[j]
	}
	if sum != 0 {
		for j := range shares {
			shares[j] /= sum
		}
	}
	return first, shares
}

// torchBits returns the most fraction bits with which every weight of the axis, kept or not, fits 16 bits.
func (s sharer) torchBits(scratch []float64, outputs int) (bits int) {
	largest := 0.0
	// No weight reaches 2, so one of 1 settles it. That saves going through the millions of outputs of an enlarged sliver.
	for i := 0; i < outputs && largest < 1; i++ {
		_, shares := s.shares(scratch, i)
		for _, share := range shares {
			largest = max(largest, share)
		}
	}
	for bits < fractionBits && int(0.5+math.Ldexp(largest, bits+1)) < 1<<15 {
		bits++
	}
	return bits
}

func computeWeights(key weightsKey) *weights {
	s := sharer{key.in, key.scale(), key.radius(), curves[key.filter].at}
	w := &weights{make([]span, key.kept()), make([]pair, 0, key.kept()*key.maxPairs())}
	padded := make([]float64, 2*key.maxPairs()+1)
	bits := fractionBits
	if key.filter.IsTorchvision() {
		bits = s.torchBits(padded[1:], key.out)
	}
	unit := math.Ldexp(1, bits)
	fixed := func(share float64) int32 {
		return int32(float64(share*unit)+math.Copysign(0.5, share)) << (fractionBits - bits)
	}
	for i := range w.spans {
		first, shares := s.shares(padded[1:], key.seen(i))
		padded[1+len(shares)] = 0
		if key.mirrored {
			slices.Reverse(shares)
			first = key.in - first - len(shares)
		}
		if key.even && first%2 == 1 {
			first, shares = first-1, padded[:1+len(shares)]
		}
		shares = shares[:len(shares)+len(shares)%2]

		w.spans[i] = span{int32(first), int32(len(w.pairs)), int32(len(shares) / 2)}
		for j := 0; j < len(shares); j += 2 {
			w.pairs = append(w.pairs, newPair(fixed(shares[j]), fixed(shares[j+1])))
		}
	}
	return w
}
