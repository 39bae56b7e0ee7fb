package tokenizer

import (
	"fmt"
	"sync/atomic"
	"unicode/utf8"
)

// endOfWord marks the last symbol of a word in CLIP's vocabulary.
const endOfWord = "</w>"

// bpe splits a word by byte-pair encoding: it starts from bytes, and merges neighbours in a learnt order.
type bpe struct {
	// The symbol of each byte within a word, and at its end, or noSymbol.
	inner, last [256]int32
	unknown     int32
	merges      map[pair]merge
	ids         map[string]int32
	// whole marks, by id, the tokens that merging is known to reach from their own spelling. Not every token is.
	whole []atomic.Bool
}

type pair struct{ left, right int32 }

type merge struct{ rank, id int32 }

const noSymbol = -1

// byteLetters are the printable characters that stand for the 256 bytes in a vocabulary.
var byteLetters = func() (letters [256]rune) {
	spare := rune(256)
	for b := range rune(256) {
		if letters[b] = b; b <= ' ' || 0x7f <= b && b <= 0xa0 || b == 0xad {
			letters[b] = spare
			spare++
		}
	}
	return letters
}()

func newBPE(vocabulary *Vocabulary, merges [][2]string, unknown string) (*bpe, error) {
	idOf := func(token string) int32 {
		if id, ok := vocabulary.ids[token]; ok {
			return id
		}
		return noSymbol
	}
	b := &bpe{unknown: idOf(unknown), merges: make(map[pair]merge, len(merges)), ids: vocabulary.ids, whole: make([]atomic.Bool, len(vocabulary.tokens))}
	for i, letter := range byteLetters {
		b.inner[i], b.last[i] = idOf(string(letter)), idOf(string(letter)+endOfWord)
		if b.unknown == noSymbol && min(b.inner[i], b.last[i]) == noSymbol {
			return nil, fmt.Errorf("the vocabulary lacks both the byte %#02x and the unknown token %s", i, unknown)
		}
	}
	for rank, parts := range merges {
		left, right, both := idOf(parts[0]), idOf(parts[1]), idOf(parts[0]+parts[1])
		if min(left, right, both) == noSymbol {
			return nil, fmt.Errorf("merge %d, of %q and %q, names a token that the vocabulary lacks", rank+1, parts[0], parts[1])
		}
		b.merges[pair{left, right}] = merge{int32(rank), both}
	}
	return b, nil
}

// symbol is a link in the list of a word's pieces. It stays at the place of its first byte.
type symbol struct {
	id, previous, next int32
	// merge is the one with the next symbol. Its rank is noSymbol if there is none.
	merge merge
}

// encode adds the ids of a word's pieces. Most words are one token, which is looked up.
func (b *bpe) encode(e *encoder, word []byte) {
	e.piece = e.piece[:0]
	for _, c := range word {
		e.piece = utf8.AppendRune(e.piece, byteLetters[c])
	}
	e.piece = append(e.piece, endOfWord...)
	id, listed := b.ids[string(e.piece)]
	if listed && b.whole[id].Load() {
		e.IDs = append(e.IDs, id)
		return
	}
	start := len(e.IDs)
	b.split(e, word)
	if listed && id != b.unknown && e.IDs[start] == id {
		b.whole[id].Store(true)
	}
}

// split merges a word's bytes. A queue of the possible merges keeps a long word's time near linear.
func (b *bpe) split(e *encoder, word []byte) {
	b.spell(e, word)
	symbols, end := e.symbols, int32(len(word))
	for at := range end - 1 {
		b.offerMerge(e, at)
	}
	for len(e.queue) > 0 {
		rank, at := e.queue.takeFirst()
		left := &symbols[at]
		if left.merge.rank != rank { // A neighbour has changed since it was offered.
			continue
		}
		right := &symbols[left.next]
		left.id, left.next = left.merge.id, right.next
		left.merge.rank, right.merge.rank = noSymbol, noSymbol
		if left.next < end {
			symbols[left.next].previous = at
			b.offerMerge(e, at)
		}
		if at > 0 {
			b.offerMerge(e, left.previous)
		}
	}
	for at := int32(0); at < end; at = symbols[at].next {
		e.IDs = append(e.IDs, symbols[at].id)
	}
}

// spell gives each byte of a word its symbol.
func (b *bpe) spell(e *encoder, word []byte) {
	e.symbols = e.symbols[:0]
	known := true
	for i, c := range word {
		id := b.inner[c]
		if i == len(word)-1 {
			id = b.last[c]
		}
		if id == noSymbol {
			id, known = b.unknown, false
		}
		e.symbols = append(e.symbols, symbol{id, int32(i - 1), int32(i + 1), merge{rank: noSymbol}})
	}
	if !known {
		e.noteUnknown(word)
	}
}

// offerMerge queues the merge of a symbol with the next, if the vocabulary has one.
func (b *bpe) offerMerge(e *encoder, at int32) {
	left := &e.symbols[at]
	var ok bool
	if left.merge, ok = b.merges[pair{left.id, e.symbols[left.next].id}]; ok {
		e.queue.add(left.merge.rank, at)
	} else {
		left.merge.rank = noSymbol
	}
}

// mergeQueue is a binary heap of merges, by rank and then from the left. container/heap would allocate for each.
type mergeQueue []int64

func (q *mergeQueue) add(rank, at int32) {
	entry := int64(rank)<<32 | int64(at)
	heap, i := append(*q, entry), len(*q)
	for ; i > 0 && heap[(i-1)/2] > entry; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i], *q = entry, heap
}

func (q *mergeQueue) takeFirst() (rank, at int32) {
	heap, n := *q, len(*q)-1
	first, moved, i := heap[0], heap[n], 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && heap[child+1] < heap[child] {
			child++
		}
		if moved <= heap[child] {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i], *q = moved, heap[:n]
	return int32(first >> 32), int32(first)
}
