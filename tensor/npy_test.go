package tensor

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

// npyFixture is a file that NumPy wrote in testdata/generate.py, with its values or why it is refused.
type npyFixture struct {
	File, Float32 []byte
	Shape         []int
	Holds         string
}

func npyFixtures(name string) (fixtures []npyFixture) {
	for line := range bytes.Lines(must(os.ReadFile("testdata/" + name + ".jsonl"))) {
		fixtures = append(fixtures, unmarshal[npyFixture](line))
	}
	return fixtures
}

func unmarshal[T any](document []byte) (value T) {
	must(0, json.Unmarshal(document, &value))
	return value
}

func readNPY(file []byte) (NPYHeader, []float32, error) {
	header, payload, err := ParseNPY(file)
	if err != nil {
		return header, nil, err
	}
	values, err := header.Float32s(payload)
	return header, values, err
}

func npyFile(dict string, payloadBytes int) []byte {
	file := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(dict)))
	return slices.Concat(file, []byte(dict), make([]byte, payloadBytes))
}

func TestNPYMatchesNumPy(t *testing.T) {
	for _, f := range npyFixtures("numbers") {
		header, values, err := readNPY(f.File)
		if err != nil || !slices.Equal(header.Shape, f.Shape) || !bytes.Equal(bytesOf(values), f.Float32) {
			t.Errorf("%+v: got %v, %v, want %v", header, values, err, View[float32](f.Float32))
		}
		for n := range f.File {
			if _, _, err := readNPY(f.File[:n]); err == nil {
				t.Errorf("%+v: no error when cut to %d bytes", header, n)
			}
		}
	}
}

func TestNPYOfOtherTypesParsesButHasNoValues(t *testing.T) {
	for _, f := range npyFixtures("refused") {
		header, _, err := readNPY(f.File)
		if !slices.Equal(header.Shape, f.Shape) || err == nil || !strings.Contains(err.Error(), "holds "+f.Holds) {
			t.Errorf("got %+v, %v, want shape %v and an error about %s", header, err, f.Shape, f.Holds)
		}
	}
}

func TestNPYFromOtherWriters(t *testing.T) {
	header, values, err := readNPY(npyFile(`{"shape":(2L,3L,),"fortran_order":False,"descr":"=f4"}`, 24))
	if err != nil || len(values) != 6 || !slices.Equal(header.Shape, []int{2, 3}) {
		t.Errorf("got %+v, %v, %v", header, values, err)
	}
}

func TestDamagedNPY(t *testing.T) {
	shaped := func(shape string, payloadBytes int) []byte {
		return npyFile("{'descr': '<f4', 'fortran_order': True, 'shape': "+shape+"}", payloadBytes)
	}
	for want, file := range map[string][]byte{
		"not a .npy file;": []byte("[[1, 2]]"),
		".npz":             []byte("PK\x03\x04"),
		"version 4.0":      []byte("\x93NUMPY\x04\x00\x00\x00\x00\x00"),
		"ends inside":      []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff"),
		"not a dictionary": shaped("((2,)", 8),
		"descr is not":     npyFile("{'fortran_order': True, 'shape': ()}", 4),
		"neither True":     npyFile("{'descr': '<f4', 'fortran_order': 1, 'shape': ()}", 4),
		"unknown type":     npyFile("{'descr': '', 'fortran_order': True, 'shape': ()}", 4),
		"is not a size":    shaped("(-1, -1)", 4),
		"at most 64":       shaped("("+strings.Repeat("1,", 65)+")", 4),
		"no array can":     shaped("(4294967296, 4294967296)", 0),
		"the file has 12":  shaped("(2,)", 12),
		"the file has 4":   shaped("(1000000, 1000000)", 4),
	} {
		if _, _, err := readNPY(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave the error %v, want one with %q", file, err, want)
		}
	}
}

func FuzzParseNPY(f *testing.F) {
	for _, fixture := range slices.Concat(npyFixtures("numbers"), npyFixtures("refused")) {
		f.Add(fixture.File)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		header, values, err := readNPY(file)
		if err == nil && (len(values) != Tensor{Shape: header.Shape}.Len() || len(values) > len(file)) {
			t.Errorf("%d values from %d bytes with %+v", len(values), len(file), header)
		}
	})
}
