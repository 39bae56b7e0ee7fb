package fast

import (
	"encoding/hex"
	"slices"
)

const (
	maxCodeBits = 16
	// maxValueBits is the most that 8-bit samples need. With no larger steps, a DC value cannot wrap round unseen.
	maxValueBits = 11
)

// A huffmanSpec is a table as the file has it: how many codes there are of each length, and then their symbols.
type huffmanSpec []byte

// The tables of the standard's Annex K, which Motion JPEG frames leave out.
var (
	standardDC = fromHex(
		"00010501010101010100000000000000"+"000102030405060708090a0b",
		"00030101010101010101010000000000"+"000102030405060708090a0b")
	standardAC = fromHex(
		"0002010303020403050504040000017d"+
			"01020300041105122131410613516107227114328191a1082342b1c11552d1f02433627282090a161718191a25262728292a3435363738"+
			"393a434445464748494a535455565758595a636465666768696a737475767778797a838485868788898a92939495969798999aa2a3a4a5"+
			"a6a7a8a9aab2b3b4b5b6b7b8b9bac2c3c4c5c6c7c8c9cad2d3d4d5d6d7d8d9dae1e2e3e4e5e6e7e8e9eaf1f2f3f4f5f6f7f8f9fa",
		"00020102040403040705040400010277"+
			"000102031104052131061241510761711322328108144291a1b1c109233352f0156272d10a162434e125f11718191a262728292a353637"+
			"38393a434445464748494a535455565758595a636465666768696a737475767778797a82838485868788898a92939495969798999aa2a3"+
			"a4a5a6a7a8a9aab2b3b4b5b6b7b8b9bac2c3c4c5c6c7c8c9cad2d3d4d5d6d7d8d9dae2e3e4e5e6e7e8e9eaf2f3f4f5f6f7f8f9fa")
)

func fromHex(luma, chroma string) (specs [2]huffmanSpec) {
	specs[0], _ = hex.DecodeString(luma)
	specs[1], _ = hex.DecodeString(chroma)
	return specs
}

func (s huffmanSpec) or(other huffmanSpec) huffmanSpec {
	if s == nil {
		return other
	}
	return s
}

// cutHuffmanSpec returns the table that data starts with, or nil if it is not all there.
func cutHuffmanSpec(data []byte) huffmanSpec {
	if len(data) < maxCodeBits {
		return nil
	}
	size := maxCodeBits
	for _, count := range data[:maxCodeBits] {
		size += int(count)
	}
	if size > min(len(data), maxCodeBits+256) {
		return nil
	}
	return data[:size]
}

// allSound reports whether each table's codes fit their lengths, with none of all ones, and its symbols suit 8-bit samples.
func allSound(specs []huffmanSpec, largestSymbol byte) bool {
	for _, s := range specs {
		if s == nil || slices.ContainsFunc(s[maxCodeBits:], func(symbol byte) bool { return symbol&15 > maxValueBits || symbol > largestSymbol }) {
			return false
		}
		used := 0
		for i, count := range s[:maxCodeBits] {
			used += int(count) << (maxCodeBits - 1 - i)
		}
		if used >= 1<<maxCodeBits {
			return false
		}
	}
	return true
}

// eachCode calls visit for each code of up to longest bits.
func (s huffmanSpec) eachCode(longest int, visit func(code, length int, symbol byte)) {
	code, symbols := 0, s[maxCodeBits:]
	for i, count := range s[:longest] {
		for _, symbol := range symbols[:count] {
			visit(code, i+1, symbol)
			code++
		}
		code, symbols = code<<1, symbols[count:]
	}
}

// The generator has the same value.
const codeBytes = 1 << 10

// A code is a table that decodes any symbol, by comparing.
type code struct {
	// limits[i] is where the codes of i+1 bits end, when all are aligned to the left of 16 bits.
	limits [maxCodeBits]uint16
	// offsets[i] turns a code of i+1 bits into the index of its symbol, modulo 256.
	offsets  [maxCodeBits]uint8
	symbols  [256]uint8
	advances [256]uint8                              // How far each symbol moves on in a sequential block.
	_        [codeBytes - 3*maxCodeBits - 2*256]byte // A shift finds one of several.
}

func (c *code) build(s huffmanSpec) {
	next, index := 0, 0
	for i, count := range s[:maxCodeBits] {
		c.offsets[i] = uint8(index - next)
		next, index = next+int(count), index+int(count)
		c.limits[i] = uint16(next << (maxCodeBits - 1 - i))
		next <<= 1
	}
	copy(c.symbols[:], s[maxCodeBits:])
}

// find returns the length of the code that bits start with, and the index of its symbol.
// The code is known to have more than the given bits. A length of 0 means that there is none.
func (c *code) find(bits uint64, over uint8) (length uint, index uint8) {
	for i := uint(over); i < maxCodeBits; i++ {
		if uint16(bits>>48) < c.limits[i] {
			return i + 1, uint8(bits>>(63-i)) + c.offsets[i]
		}
	}
	return 0, 0
}

// extend returns the signed value that the first size bits stand for.
func extend(bits uint64, size uint) int16 {
	return int16(bits>>1>>((63-size)&63)) - int16(int64(^bits)>>63)&(1<<(size&15)-1)
}
