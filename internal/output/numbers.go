package output

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/refprep/refprep/internal/fault"
)

// respellNonFinite makes valid JSON, in place, of the bare words that Python writes for values that JSON lacks.
// Grounding DINO's logits are full of -Infinity.
func respellNonFinite(text []byte) {
	for word, valid := range map[string]string{"Infinity": "1e999   ", "NaN": "{ }"} {
		for at := 0; ; at += len(word) {
			found := bytes.Index(text[at:], []byte(word))
			if at += found; found < 0 {
				break
			}
			before, after := bytes.TrimRight(text[:at], " \t\r\n-"), bytes.TrimLeft(text[at+len(word):], " \t\r\n")
			if len(before) > 0 && len(after) > 0 && strings.IndexByte("[,", before[len(before)-1]) >= 0 && strings.IndexByte(",]", after[0]) >= 0 {
				copy(text[at:], valid)
			}
		}
	}
}

func isSeparator(c byte) bool { return c == ',' || c == '[' || c == ']' || c <= ' ' }

// parseNumbers reads the count values of flat or nested data, which is known to be valid JSON.
func parseNumbers(ctx context.Context, text []byte, count int) ([]float32, error) {
	values := make([]float32, 0, count)
	for at := 0; at < len(text); at++ {
		if isSeparator(text[at]) {
			continue
		}
		if len(values) == count {
			return nil, fmt.Errorf("its shape has %d values, and its data more", count)
		}
		if len(values)%(1<<16) == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		value, length := parseDecimal(text[at:])
		if length == 0 {
			for at+length < len(text) && !isSeparator(text[at+length]) {
				length++
			}
			var err error
			if value, err = parseNumber(text[at : at+length]); err != nil {
				return nil, err
			}
		}
		values, at = append(values, value), at+length
	}
	if len(values) < count {
		return nil, fmt.Errorf("its shape has %d values, and its data %d", count, len(values))
	}
	return values, nil
}

// parseDecimal reads a number such as -12.345 at the start of text, faster than strconv and with the same result.
// Where it cannot be sure of that, the length is 0.
func parseDecimal(text []byte) (_ float32, length int) {
	const mostDigits = 19 // They fit a uint64.
	sign, digits, point := 1.0, uint64(0), 0
	if text[0] == '-' {
		sign, length = -1, 1
	}
	start := length
	for ; length < len(text); length++ {
		if digit := text[length] - '0'; digit <= 9 {
			digits = 10*digits + uint64(digit)
		} else if text[length] == '.' {
			point = length
		} else {
			break
		}
	}
	if point == 0 || length-start-1 > mostDigits || length == len(text) || !isSeparator(text[length]) {
		return 0, 0
	}
	// After two roundings this is within two steps of the number. That matters only halfway between two values of float32.
	value := sign * float64(digits) / math.Pow10(length-point-1)
	const half, doubt = 1 << 28, 4
	if rest := math.Float64bits(value) % (2 * half); rest >= half-doubt && rest <= half+doubt {
		return 0, 0
	}
	return float32(value), length
}

func parseNumber(word []byte) (float32, error) {
	switch word[0] {
	case 't':
		return 1, nil
	case 'f':
		return 0, nil
	case 'n':
		return 0, errors.New("it holds null, which some servers write for NaN and infinity alike. " +
			"Use the binary extension, or have the model clamp its logits")
	case '{':
		return 0, errors.New("it holds NaN, or an object")
	}
	value, err := strconv.ParseFloat(string(word), 32)
	if errors.Is(err, strconv.ErrSyntax) { // Out of range, it is infinite.
		return 0, fmt.Errorf("it holds %s, which is not a number", fault.Quote(string(word)))
	}
	return float32(value), nil
}
