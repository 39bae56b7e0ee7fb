// Package lmdb looks keys up in an LMDB 0.9 data file from a 64-bit, little-endian machine.
//
// It takes no lock and maps no memory, and trusts no number in the file.
package lmdb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"

	"github.com/refprep/refprep/internal/pool"
)

const (
	magic       = 0xBEEFC0DE
	dataVersion = 1
	minPageSize = 512
	maxPageSize = 64 << 10
	// maxDepth is LMDB's own limit. It ends a loop of branch pages.
	maxDepth  = 32
	emptyRoot = math.MaxUint64

	pageHeaderSize = 16
	nodeHeaderSize = 8

	branchPage   = 1
	leafPage     = 2
	overflowPage = 4

	inlineNode   = 0
	overflowNode = 1
)

// ErrNotFound means that the store has no such key.
var ErrNotFound = errors.New("the store has no such key")

var le = binary.LittleEndian

// meta is the start of pages 0 and 1: MDB_page, then MDB_meta.
type meta struct {
	_              [pageHeaderSize]byte
	Magic, Version uint32
	Map            [16]byte // The map's address and size.
	Free, Main     tree
	LastPage       uint64
	Transaction    uint64
}

// tree is MDB_db.
type tree struct {
	PageSize uint32 // Set in the tree of free pages only.
	Flags    uint16
	_        [26]byte // The depth, and the counts of pages.
	Entries  uint64
	Root     uint64
}

// DB is the main database of a file, as it was when opened. It is safe for concurrent use.
type DB struct {
	file     *io.SectionReader
	pageSize int64
	main     tree
}

// Open reads the header of file.
func Open(file *io.SectionReader) (*DB, error) {
	current, err := readMeta(file, 0)
	if err != nil {
		return nil, err
	}
	pageSize := current.Free.PageSize
	if pageSize < minPageSize || pageSize > maxPageSize || bits.OnesCount32(pageSize) != 1 {
		return nil, fmt.Errorf("the LMDB header is damaged: it gives a page size of %d", pageSize)
	}
	second, err := readMeta(file, int64(pageSize))
	if err != nil {
		return nil, errors.New("the second LMDB header is damaged or missing")
	}
	if second.Transaction > current.Transaction {
		current = second
	}
	if current.Main.Flags != 0 {
		return nil, fmt.Errorf("the database has flags %#x: only plain keys without duplicates are supported",
			current.Main.Flags)
	}
	return &DB{file, int64(pageSize), current.Main}, nil
}

func readMeta(file io.ReaderAt, offset int64) (meta, error) {
	var m meta
	err := binary.Read(io.NewSectionReader(file, offset, minPageSize), le, &m)
	switch {
	case err != nil:
		return m, fmt.Errorf("it has no LMDB header: %w", err)
	case m.Magic != magic && le.Uint32(m.Map[:]) == magic: // LMDB 1.0's page header is 8 bytes longer.
		return m, fmt.Errorf("it was written by LMDB 1.0 (data version %d), and only the format of LMDB 0.9 is supported. "+
			"Convert it with 1.0's mdb_dump and 0.9's mdb_load", le.Uint32(m.Map[4:]))
	case m.Magic != magic:
		return m, errors.New("it is not an LMDB data file from a 64-bit, little-endian machine")
	case m.Version != dataVersion:
		return m, fmt.Errorf("it has LMDB data version %d: only version 1, of LMDB 0.9, is supported", m.Version)
	}
	return m, nil
}

// Len returns the number of keys that the header claims, but no more than the file has room for.
func (db *DB) Len() int {
	return int(min(db.main.Entries, uint64(db.file.Size()/nodeHeaderSize)))
}

// Find returns the part of the file that holds the value of key, without reading it.
func (db *DB) Find(key []byte) (*io.SectionReader, error) {
	if db.main.Root == emptyRoot {
		return nil, ErrNotFound
	}
	buffer := pool.Get(int(db.pageSize))
	defer pool.Put(buffer)
	p := page(buffer)
	number := db.main.Root
	for range maxDepth {
		if err := db.read(p, number); err != nil {
			return nil, err
		}
		n, ok := p.floor(key)
		switch {
		case !ok:
			return nil, fmt.Errorf("LMDB page %d is not a sound branch or leaf", number)
		case p.flags() == branchPage:
			number = n.child()
		case bytes.Equal(n.key, key):
			return db.value(p, n)
		default:
			return nil, ErrNotFound
		}
	}
	return nil, errors.New("the LMDB branch pages form a loop")
}

// read fills p from the start of a page.
func (db *DB) read(p page, number uint64) error {
	if number >= uint64(db.file.Size()/db.pageSize) {
		return fmt.Errorf("LMDB page %d lies past the end of the file, which may be cut short", number)
	}
	if n, err := db.file.ReadAt(p, int64(number)*db.pageSize); n < len(p) {
		return err
	}
	if p.number() != number {
		return fmt.Errorf("LMDB page %d is overwritten", number)
	}
	return nil
}

// value locates the value of a node of leaf.
func (db *DB) value(leaf page, n node) (*io.SectionReader, error) {
	if n.flags != inlineNode && n.flags != overflowNode {
		return nil, fmt.Errorf("the key has LMDB flags %#x: sub-databases and duplicates are not supported", n.flags)
	}
	number, start, pages := leaf.number(), int64(n.end), int64(1)
	if n.flags == overflowNode {
		if n.end+8 > len(leaf) {
			return nil, fmt.Errorf("a node overruns LMDB page %d", number)
		}
		number, start = le.Uint64(leaf[n.end:]), pageHeaderSize
		header := make(page, pageHeaderSize)
		if err := db.read(header, number); err != nil {
			return nil, err
		}
		if header.flags() != overflowPage {
			return nil, fmt.Errorf("LMDB page %d does not start a value", number)
		}
		pages = header.overflowPages()
	}
	offset, size := int64(number)*db.pageSize+start, int64(n.size)
	if start+size > pages*db.pageSize {
		return nil, fmt.Errorf("a value of %d bytes overruns its place at LMDB page %d", size, number)
	}
	if offset+size > db.file.Size() {
		return nil, fmt.Errorf("a value of %d bytes runs past the end of the file, which may be cut short", size)
	}
	return io.NewSectionReader(db.file, offset, size), nil
}
