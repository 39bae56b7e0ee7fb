package tensor

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/x448/float16"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func bytesOf[T Element](values []T) []byte {
	return must(binary.Append(nil, binary.LittleEndian, values))
}

func vector[T Element](dtype DType, values ...T) Tensor {
	return Tensor{Name: "x", DType: dtype, Shape: []int{len(values)}, Data: bytesOf(values)}
}

func generate[T Element](dtype DType, n int, value func(i int) T) Tensor {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return vector(dtype, values...)
}

func written(e *Encoded, err error) []byte {
	defer must(e, err).Release()
	var out bytes.Buffer
	if n := must(e.WriteTo(&out)); n != e.Size() || n != int64(out.Len()) {
		panic(fmt.Sprintf("wrote %d bytes, reported %d, promised %d", out.Len(), n, e.Size()))
	}
	return out.Bytes()
}

// anyTensors draws finite tensors. Each repeats few or many distinct values, to fill the float cache or overflow it.
func anyTensors(t *rapid.T) (tensors []Tensor) {
	name := rapid.StringOf(rapid.RuneFrom([]rune("ab\"\\%<\n é狗")))
	for _, name := range rapid.SliceOfNDistinct(name, 0, 4, rapid.ID).Draw(t, "names") {
		tensor := Tensor{
			Name:  name,
			DType: rapid.SampledFrom([]DType{Float16, Float32, Int32, Int64, Uint8}).Draw(t, "dtype"),
			Shape: rapid.SampledFrom([][]int{{}, {0}, {1}, {2, 0, 3}, {3, 5}, {513}, {3, 31, 33}}).Draw(t, "shape"),
		}
		distinct := rapid.SampledFrom([]uint64{2, 300, math.MaxUint64}).Draw(t, "distinct")
		spread := rapid.SampledFrom([]uint64{1, 0x9e3779b97f4a7c15}).Draw(t, "spread")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		for len(tensor.Data) < tensor.Bytes() {
			bits := random.Uint64N(distinct) * spread
			if tensor.DType == Float32 && bits>>23&0xff == 0xff || tensor.DType == Float16 && bits>>10&0x1f == 0x1f {
				continue
			}
			tensor.Data = append(tensor.Data, binary.LittleEndian.AppendUint64(nil, bits)[:tensor.DType.Size()]...)
		}
		tensors = append(tensors, tensor)
	}
	return tensors
}

type listedTensor struct {
	Name, DType, Datatype string
	Shape                 []int
	Data                  []json.Number
	Parameters            map[string]int
	Offsets               [2]int `json:"data_offsets"`
}

// readBack parses numbers as Python and NumPy do: as integers if they look like them, else through float64.
func readBack(dtype DType, numbers []json.Number) (data []byte) {
	for _, number := range numbers {
		whole, err := number.Int64()
		value, bits := float64(whole), uint64(whole)
		if err != nil {
			value = must(number.Float64())
		}
		switch dtype {
		case Float32:
			bits = uint64(math.Float32bits(float32(value)))
		case Float16:
			bits = uint64(float16.Fromfloat32(float32(value)))
		}
		data = append(data, binary.LittleEndian.AppendUint64(nil, bits)[:dtype.Size()]...)
	}
	return data
}

func checkJSON(t rapid.TB, tensors ...Tensor) {
	document := unmarshal[struct {
		Tensors map[string]listedTensor
		Meta    []int
	}](written(EncodeJSON(context.Background(), tensors, []byte("[7]"))))
	if len(document.Tensors) != len(tensors) || !slices.Equal(document.Meta, []int{7}) {
		t.Fatalf("got %d tensors and meta %v", len(document.Tensors), document.Meta)
	}
	for _, want := range tensors {
		got := document.Tensors[want.Name]
		if got.DType != string(want.DType) || !slices.Equal(got.Shape, want.Shape) || !bytes.Equal(readBack(want.DType, got.Data), want.Data) {
			t.Fatalf("%q of %s %v reads back differently", want.Name, want.DType, want.Shape)
		}
	}
}

func TestJSONRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkJSON(t, anyTensors(t)...) })
}

func TestJSONOfEveryFloat16(t *testing.T) {
	checkJSON(t, generate(Float16, 2*0x7c00, func(i int) uint16 { return uint16(i>>1 | i<<15) }))
}

func TestJSONOfAwkwardValues(t *testing.T) {
	twiceRounded := math.Float32frombits(0x15ae43fd)
	floats := []float32{0, float32(math.Copysign(0, -1)), twiceRounded, -twiceRounded, -math.MaxFloat32, 1e-45, -0.000100000005, 1e21}
	checkJSON(t, vector(Float32, floats...))
	checkJSON(t, vector(Float32, slices.Repeat(floats, 30_000)...)) // Several chunks.
	checkJSON(t, vector[int64](Int64, math.MinInt64, -1, 255, 256, math.MaxInt64))
	for _, v := range floats {
		if got := must(strconv.ParseFloat(string(appendFloat(nil, v)), 32)); float32(got) != v {
			t.Errorf("%v reads back as %v when parsed as float32", v, got)
		}
	}
}

func TestTextBytesIsWhatAValueAdds(t *testing.T) {
	for value, one := range map[float64]Tensor{
		-0.000100000005: vector[float32](Float32, -0.000100000005),
		0.1:             vector[uint16](Float16, 0x2e66),
		255:             vector[uint8](Uint8, 255),
		math.MinInt32:   vector[int32](Int32, math.MinInt32),
		math.MinInt64:   vector[int64](Int64, math.MinInt64),
	} {
		two := Tensor{Name: one.Name, DType: one.DType, Shape: []int{2}, Data: bytes.Repeat(one.Data, 2)}
		added := len(written(EncodeJSON(t.Context(), []Tensor{two}, nil))) - len(written(EncodeJSON(t.Context(), []Tensor{one}, nil)))
		if got := TextBytes(one.DType, value); got != added || got > MaxTextBytes(one.DType) {
			t.Errorf("TextBytes(%s, %v) = %d, want %d, at most %d", one.DType, value, got, added, MaxTextBytes(one.DType))
		}
	}
}

func TestTextBuffersFitTheText(t *testing.T) {
	e := must(EncodeJSON(t.Context(), []Tensor{{DType: Int64, Shape: []int{2 << 20}, Data: make([]byte, 16<<20)}}, nil))
	defer e.Release()
	held := 0
	for _, buffer := range e.pooled {
		held += cap(buffer)
	}
	if int64(held) > e.Size()+maxChunkBytes {
		t.Errorf("%d bytes of buffers for %d of text", held, e.Size())
	}
}

func TestSummaryStatistics(t *testing.T) {
	const n = 40_000 // Several blocks, with the extremes in the last.
	pick := func(i int) int { return max(0, i-(n-3)) }
	for want, tensor := range map[string]Tensor{
		"[-0.5 2.5 1]":   generate(Float32, n, func(i int) float32 { return []float32{1, -0.5, 2.5}[pick(i)] }),
		"[-1 3 1]":       generate(Float16, n, func(i int) uint16 { return []uint16{0x3c00, 0xbc00, 0x4200}[pick(i)] }),
		"[0 255 0.0064]": generate(Uint8, n, func(i int) uint8 { return []uint8{0, 1, 255}[pick(i)] }),
		"[-9 -5 -7]":     generate(Int32, n, func(i int) int32 { return []int32{-7, -9, -5}[pick(i)] }),
		"[0 40000 2]":    generate(Int64, n, func(i int) int64 { return []int64{0, n, n}[pick(i)] }),
	} {
		got := unmarshal[struct{ Tensors map[string]map[string]any }](written(EncodeSummary(t.Context(), []Tensor{tensor}, nil, nil))).Tensors["x"]
		if fmt.Sprint([]any{got["min"], got["max"], got["mean"]}) != want || got["data"] != nil ||
			got["sha256"] != fmt.Sprintf("%x", sha256.Sum256(tensor.Data)) {
			t.Errorf("%s: got %v, want %s", tensor.DType, got, want)
		}
	}
}

func TestSummaryListsUpTo512ValuesOnOneLine(t *testing.T) {
	for n, want := range map[int]string{512: `"data": [0` + strings.Repeat(", 0", 511) + "]\n", 513: `"mean": 0` + "\n"} {
		got := string(written(EncodeSummary(t.Context(), []Tensor{vector(Uint8, make([]uint8, n)...)}, nil, nil)))
		if !strings.Contains(got, want) || !strings.HasSuffix(got, "}\n") {
			t.Errorf("%d values: %s", n, got)
		}
	}
}

func TestSafetensorsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tensors, meta := anyTensors(t), `{"a":"\"é\""}`
		file := written(EncodeSafetensors(tensors, []byte(meta)))
		start := 8 + int(binary.LittleEndian.Uint64(file))
		header, end, previous := unmarshal[map[string]json.RawMessage](file[8:start]), start, 0
		if got := unmarshal[map[string]string](header["__metadata__"])["meta"]; got != meta {
			t.Fatalf("meta is %s", got)
		}
		for _, want := range tensors {
			got := unmarshal[listedTensor](header[want.Name])
			from, to := start+got.Offsets[0], start+got.Offsets[1]
			position := bytes.Index(file, []byte(","+quote(want.Name)+":{"))
			if from%want.DType.Size() != 0 || position < previous || !slices.Equal(got.Shape, want.Shape) || !bytes.Equal(file[from:to], want.Data) {
				t.Fatalf("%q is wrong, out of order or unaligned: %+v", want.Name, got)
			}
			end, previous = end+len(want.Data), position
		}
		if end != len(file) {
			t.Fatalf("the file has %d bytes, want %d", len(file), end)
		}
	})
}

func TestNPZRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tensors := anyTensors(t)
		file := written(EncodeNPZ(tensors))
		archive := must(zip.NewReader(bytes.NewReader(file), int64(len(file))))
		for i, want := range tensors {
			member := must(io.ReadAll(must(archive.File[i].Open()))) // This checks the CRC.
			header, payload, err := ParseNPY(member)
			if err != nil || archive.File[i].Name != want.Name+".npy" || (len(member)-len(payload))%64 != 0 ||
				!slices.Equal(header.Shape, want.Shape) || !bytes.Equal(payload, want.Data) {
				t.Fatalf("%q reads back as %+v, %v", want.Name, header, err)
			}
		}
	})
}

func TestOIPRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tensors := anyTensors(t)
		asBinary := rapid.SliceOfN(rapid.Bool(), len(tensors), len(tensors)).Draw(t, "binary")
		e, headerLength, err := EncodeOIP(context.Background(), map[string]any{"id": `"%s`}, "outputs", tensors, asBinary)
		body := written(e, err)
		message, rest := unmarshal[struct {
			ID      string
			Outputs []listedTensor
		}](body[:headerLength]), body[headerLength:]
		for i, want := range tensors {
			got := message.Outputs[i]
			data := readBack(want.DType, got.Data)
			if size, ok := got.Parameters["binary_data_size"]; ok {
				data, rest = rest[:size], rest[size:]
			}
			if got.Name != want.Name || (got.Data == nil) != asBinary[i] || !slices.Equal(got.Shape, want.Shape) || !bytes.Equal(data, want.Data) {
				t.Fatalf("%q reads back differently", want.Name)
			}
		}
		if message.ID != `"%s` || len(rest) != 0 {
			t.Fatalf("id is %q, and %d bytes are left over", message.ID, len(rest))
		}
	})
}

var encoders = map[string]func(context.Context, ...Tensor) (*Encoded, error){
	"json":        func(ctx context.Context, ts ...Tensor) (*Encoded, error) { return EncodeJSON(ctx, ts, nil) },
	"summary":     func(ctx context.Context, ts ...Tensor) (*Encoded, error) { return EncodeSummary(ctx, ts, nil, nil) },
	"safetensors": func(_ context.Context, ts ...Tensor) (*Encoded, error) { return EncodeSafetensors(ts, nil) },
	"npz":         func(_ context.Context, ts ...Tensor) (*Encoded, error) { return EncodeNPZ(ts) },
	"oip-json": func(ctx context.Context, ts ...Tensor) (*Encoded, error) {
		e, _, err := EncodeOIP(ctx, nil, "inputs", ts, make([]bool, len(ts)))
		return e, err
	},
}

func TestTextFormatsRefuseNonFiniteValuesAndStopWhenCancelled(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, format := range []string{"json", "summary", "oip-json"} {
		for _, n := range []int{0, 5000} {
			for _, tensor := range []Tensor{
				vector(Float32, append(make([]float32, n), float32(math.NaN()))...),
				vector(Float32, append(make([]float32, n), float32(math.Inf(-1)))...),
				vector(Float16, append(make([]uint16, n), 0x7c00)...),
			} {
				if _, err := encoders[format](t.Context(), tensor); !errors.Is(err, ErrNotFinite) {
					t.Errorf("%s of %s %v: %v", format, tensor.DType, tensor.Shape, err)
				}
				if _, err := encoders[format](cancelled, tensor); !errors.Is(err, context.Canceled) {
					t.Errorf("%s, cancelled: %v", format, err)
				}
			}
		}
	}
}

func TestUnusableTensorsAreRefused(t *testing.T) {
	named := func(name string) Tensor { return Tensor{Name: name, DType: Uint8, Data: []byte{1}} }
	for format, encode := range encoders {
		bad := [][]Tensor{{named("a"), named("a")}, {named("\xff")}}
		switch format {
		case "safetensors":
			bad = append(bad, []Tensor{named("__metadata__")})
		case "npz":
			bad = append(bad, []Tensor{named("a\x00b")}, []Tensor{named(strings.Repeat("a", 1<<16))})
		}
		for i, tensors := range bad {
			if _, err := encode(t.Context(), tensors...); !errors.Is(err, ErrName) {
				t.Errorf("%s, names %d: %v", format, i, err)
			}
		}
		if _, err := encode(t.Context(), Tensor{DType: Int32, Shape: []int{2}}); err == nil {
			t.Errorf("%s encoded a tensor without data", format)
		}
	}
}

func TestWriteToStopsAtAnError(t *testing.T) {
	file := must(os.Create(t.TempDir() + "/closed"))
	file.Close()
	if n, err := Raw([]byte("a")).WriteTo(file); n != 0 || !errors.Is(err, fs.ErrClosed) {
		t.Errorf("got %d, %v", n, err)
	}
}

func BenchmarkEncode(b *testing.B) {
	const n = 3 * 480 * 480
	random := rand.New(rand.NewPCG(1, 2))
	pixel := func(i int) float32 {
		return (float32(random.IntN(256))/255 - []float32{0.485, 0.456, 0.406}[i*3/n]) / []float32{0.229, 0.224, 0.225}[i*3/n]
	}
	inputs := map[string]Tensor{
		"float32":  generate(Float32, n, pixel),
		"float16":  generate(Float16, n, func(i int) uint16 { return float16.Fromfloat32(pixel(i)).Bits() }),
		"uint8":    generate(Uint8, n, func(int) uint8 { return uint8(random.Uint32()) }),
		"mask":     generate(Int64, n, func(int) int64 { return random.Int64N(2) }),
		"features": generate(Float32, n, func(int) float32 { return float32(random.NormFloat64()) }),
	}
	for _, format := range []string{"json", "summary", "safetensors", "npz"} {
		for _, name := range slices.Sorted(maps.Keys(inputs)) {
			b.Run(format+"/"+name, func(b *testing.B) {
				for b.Loop() {
					must(encoders[format](b.Context(), inputs[name])).Release()
				}
			})
		}
	}
}
