package pool

import "testing"

func TestBuffersAreReusedWithinTheirSize(t *testing.T) {
	first := Get(100_000)
	Put(first)
	if other := Get(50_000); &other[0] == &first[0] {
		t.Error("a buffer twice the size was handed out")
	}
	if again := Get(99_000); &again[0] != &first[0] || len(again) != 99_000 {
		t.Error("the buffer was not reused")
	}
}

func TestCapacityWastesAQuarterAtMost(t *testing.T) {
	for n := smallest; n < 1<<30; n += n/7 + 1 {
		if capacity := capacityFor(n); capacity < n || capacity > n+n/4 {
			t.Errorf("%d bytes take %d", n, capacity)
		}
	}
}

func TestIdleMemoryIsBounded(t *testing.T) {
	for range 5 {
		Put(make([]byte, maxIdleBytes/2))
	}
	if idle.bytes > maxIdleBytes {
		t.Errorf("%d bytes are idle", idle.bytes)
	}
}
