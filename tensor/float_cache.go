package tensor

import (
	"sync"
	"unsafe"
)

const (
	cacheBits = 14
	// maxCached covers the 3 x 256 values of a normalised image. Data with more is not worth caching.
	maxCached = 1024
	// minCachedLen is the least number of elements that repays setting up a cache.
	minCachedLen = 2048
)

// floatCache is an open-addressed table from a float's bits to its text.
// It is sparse because each collision costs a mispredicted branch.
type floatCache struct {
	entries [1 << cacheBits]cachedFloat
	count   int
}

// cachedFloat fills half a cache line. A free one has length 0 and bits 0, so 0 must be the first number put in.
type cachedFloat struct {
	text   [maxFloatText]byte
	length int
	bits   uint32
}

var idleCaches = sync.Pool{New: func() any { return new(floatCache) }}

// cacheFor returns a fresh cache, or nil if t has no use for one.
func cacheFor(t Tensor) *floatCache {
	if t.DType != Float32 && t.DType != Float16 || t.Len() < minCachedLen {
		return nil
	}
	c := idleCaches.Get().(*floatCache)
	*c = floatCache{}
	c.put(0, []byte("0,"))
	return c
}

func (c *floatCache) release() {
	if c != nil {
		idleCaches.Put(c)
	}
}

func firstSlot(bits uint32) uint32 { return bits * 0x9e3779b1 >> (32 - cacheBits) }

// find returns the entry for bits, or else the free one where it belongs.
func (c *floatCache) find(bits uint32) *cachedFloat {
	for slot := firstSlot(bits); ; slot++ {
		if entry := &c.entries[slot%(1<<cacheBits)]; entry.bits == bits || entry.length == 0 {
			return entry
		}
	}
}

// put adds bits, and reports whether there is room for more.
func (c *floatCache) put(bits uint32, text []byte) bool {
	entry := c.find(bits)
	entry.bits, entry.length = bits, copy(entry.text[:], text)
	c.count++
	return c.count < maxCached
}

// appendCached appends values up to the first that is not in c, and returns the rest.
func appendCached[Bits uint16 | uint32](dst []byte, values []Bits, c *floatCache) ([]byte, []Bits) {
	_, _ = dst[:len(dst)+maxFloatText*len(values)], c.count // Checked once, not in the loop.
	start, n := unsafe.Pointer(unsafe.SliceData(dst)), len(dst)
	for i, bits := range values {
		entry := &c.entries[firstSlot(uint32(bits))]
		if entry.bits != uint32(bits) {
			if entry = c.find(uint32(bits)); entry.length == 0 {
				return dst[:n], values[i:]
			}
		}
		*(*[maxFloatText]byte)(unsafe.Add(start, n)) = entry.text
		n += entry.length
	}
	return dst[:n], nil
}

// floatFormatter formats each distinct value once, for as long as there are few of them.
func floatFormatter[Bits uint16 | uint32](cache *floatCache, value func(Bits) float32) formatter {
	return func(dst, data []byte) ([]byte, error) {
		for values := elements[Bits](data); ; values = values[1:] {
			if cache != nil {
				dst, values = appendCached(dst, values, cache)
			}
			if len(values) == 0 {
				return dst, nil
			}
			v, start := value(values[0]), len(dst)
			if !isFinite(float64(v)) {
				return dst, ErrNotFinite
			}
			dst = append(appendFloat(dst, v), ',')
			if cache != nil && !cache.put(uint32(values[0]), dst[start:]) {
				cache = nil
			}
		}
	}
}
