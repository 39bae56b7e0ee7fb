package tokenizer_test

import (
	"fmt"

	"github.com/refprep/refprep/tokenizer"
)

func Example() {
	bert := tokenizer.Default()
	ids, truncated := bert.Encode(nil, "The left giraffe", 20, false)
	for _, id := range ids {
		fmt.Println(id, bert.Token(id))
	}
	fmt.Println("truncated:", truncated)
	// Output:
	// 101 [CLS]
	// 1996 the
	// 2187 left
	// 21025 gi
	// 27528 ##raf
	// 7959 ##fe
	// 102 [SEP]
	// truncated: false
}
