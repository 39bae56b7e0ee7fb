// Library turns a photo and an expression into tensors without a server.
//
//	go run ./examples/library PHOTO EXPRESSION
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
	"github.com/refprep/refprep/tokenizer"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: library PHOTO EXPRESSION")
	}
	photo, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	if err := printTensors(context.Background(), photo, os.Args[2]); err != nil {
		log.Fatal(err)
	}
	printTokens(os.Args[2])
}

func printTensors(ctx context.Context, photo []byte, expression string) error {
	sample := preprocess.Sample{Image: &preprocess.File{Data: photo}, Expressions: []string{expression}}
	// Settings are the options of the HTTP API.
	result, err := preprocess.Process(ctx, sample, preprocess.Setting{Name: "profile", Value: "caris"})
	if err != nil {
		return err
	}
	defer result.Release() // The tensors must not be read after this.

	for _, t := range result.Tensors {
		switch t.DType {
		case tensor.Float32:
			fmt.Println(t.Name, t.Shape, tensor.View[float32](t.Data)[:3])
		case tensor.Int64:
			fmt.Println(t.Name, t.Shape, tensor.View[int64](t.Data)[:8])
		}
	}
	return nil
}

// printTokens uses the tokenizer alone, which needs no cgo.
func printTokens(expression string) {
	const maxTokens, keepSep = 20, false
	bert := tokenizer.Default()
	ids, _ := bert.Encode(nil, expression, maxTokens, keepSep)
	for _, id := range ids {
		fmt.Println(id, bert.Token(id))
	}
}
