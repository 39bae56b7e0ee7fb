package resample

import "sync"

const maxCachedBytes = 2 << 20

// A cache keeps the weights of recent sizes, up to maxCachedBytes. Its values are shared, and never written.
type cache[K comparable, V interface{ bytes() int }] struct {
	mutex  sync.Mutex
	values map[K]V
	bytes  int
}

func (c *cache[K, V]) get(key K, compute func(K) V) V {
	const entryBytes = 256 // The key, the map's slot and the value's header.
	c.mutex.Lock()
	value, ok := c.values[key]
	c.mutex.Unlock()
	if ok {
		return value
	}

	value = compute(key)
	size := value.bytes() + entryBytes
	if size > maxCachedBytes/4 {
		return value
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// A miss costs microseconds, so starting afresh is as good as choosing what to keep.
	if c.values == nil || c.bytes+size > maxCachedBytes {
		c.values, c.bytes = map[K]V{}, 0
	}
	c.values[key] = value
	c.bytes += size
	return value
}
