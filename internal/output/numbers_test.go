package output

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestNumbersAreRoundedAsStrconvRoundsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"0", "-0.0", "7", "1e3", "1.5E-2", "16777217.0", "0.000000000000000001", "999999999999999999.9", "1844674407370955161.7"}
	for range 20_000 {
		value := float32(random.NormFloat64() * math.Pow10(random.IntN(12)-4))
		halfway := (float64(value) + float64(math.Nextafter32(value, 0))) / 2
		words = append(words, strconv.FormatFloat(float64(value), 'f', -1, 32), strconv.FormatFloat(float64(value), 'f', -1, 64),
			strconv.FormatFloat(halfway, 'f', -1, 64), strconv.FormatFloat(halfway, 'f', random.IntN(22), 64))
	}
	values, err := parseNumbers(t.Context(), []byte("["+strings.Join(words, ", ")+"]"), len(words))
	if err != nil {
		t.Fatal(err)
	}
	for i, word := range words {
		if want, _ := strconv.ParseFloat(word, 32); math.Float32bits(values[i]) != math.Float32bits(float32(want)) {
			t.Fatalf("%s became %v, want %v", word, values[i], float32(want))
		}
	}
}
