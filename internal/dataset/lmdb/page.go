package lmdb

import (
	"bytes"
	"sort"
)

// page is MDB_page: a header, the offsets of its nodes in key order, a gap, and the nodes.
type page []byte

func (p page) number() uint64       { return le.Uint64(p) }
func (p page) flags() uint16        { return le.Uint16(p[10:]) }
func (p page) offsetsEnd() int      { return int(le.Uint16(p[12:])) }
func (p page) overflowPages() int64 { return int64(le.Uint32(p[12:])) }

// node is MDB_node.
type node struct {
	size  uint32
	flags uint16
	key   []byte
	// end is where the key ends in the page. In a leaf, the value or its page number follows.
	end int
}

// child returns the page that a branch node points to, whose number takes the place of size and flags.
func (n node) child() uint64 { return uint64(n.size) | uint64(n.flags)<<32 }

// node returns the i-th node, and whether it lies within the page.
func (p page) node(i int) (node, bool) {
	at := int(le.Uint16(p[pageHeaderSize+2*i:]))
	if at < p.offsetsEnd() || at+nodeHeaderSize > len(p) {
		return node{}, false
	}
	end := at + nodeHeaderSize + int(le.Uint16(p[at+6:]))
	if end > len(p) {
		return node{}, false
	}
	return node{le.Uint32(p[at:]), le.Uint16(p[at+4:]), p[at+nodeHeaderSize : end], end}, true
}

// floor returns the last node whose key is at most key, or else the first node.
// It reports false if p is not a sound branch or leaf.
func (p page) floor(key []byte) (node, bool) {
	count := (p.offsetsEnd() - pageHeaderSize) / 2
	if p.flags() != branchPage && p.flags() != leafPage || count < 1 || p.offsetsEnd() > len(p) {
		return node{}, false
	}
	sound := true
	// Node 0 is left out: in a branch it counts as lowest, whatever its key.
	last := sort.Search(count-1, func(i int) bool {
		n, ok := p.node(i + 1)
		sound = sound && ok
		return bytes.Compare(n.key, key) > 0
	})
	n, ok := p.node(last)
	return n, ok && sound
}
