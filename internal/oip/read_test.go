package oip

import (
	"errors"
	"testing"
)

func TestStringsAreBoundedOverAllTensors(t *testing.T) {
	body := []byte(`{"outputs": [{"data": ["a", "b"]}, {"data": [["c"], ["d"]]}]}`)
	if message, err := Read(body, "", 4); err != nil || len(message.Outputs[1].Strings) != 2 {
		t.Errorf("with room for all: %v, %v", message, err)
	}
	if _, err := Read(body, "", 3); !errors.Is(err, ErrTooMany) {
		t.Errorf("with room for each tensor alone: %v", err)
	}
}
