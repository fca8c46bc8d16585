package safetensors

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
)

func floats(dtype, shape string, end int, data string) ([]float32, error) {
	header := fmt.Sprintf(`{"__metadata__": {"format": "pt"}, "t": {"dtype": %q, "shape": %s, "data_offsets": [0, %d]}}`, dtype, shape, end)
	f, err := Parse(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...))
	if err != nil {
		return nil, err
	}
	values, _, err := f.Floats("t")
	return values, err
}

func TestEveryTypeReadsAsFloats(t *testing.T) {
	for dtype, data := range map[string]string{
		"F64": "\x00\x00\x00\x00\x00\x00\x00\xc0", "F32": "\x00\x00\x00\xc0", "F16": "\x00\xc0", "BF16": "\x00\xc0",
		"I64": "\xfe\xff\xff\xff\xff\xff\xff\xff", "I32": "\xfe\xff\xff\xff", "I8": "\xfe",
	} {
		if got, err := floats(dtype, "[2, 1]", 2*len(data), data+data); !slices.Equal(got, []float32{-2, -2}) {
			t.Errorf("%s: got %v, %v", dtype, got, err)
		}
	}
	if got, err := floats("F16", "[2]", 4, "\x01\x00\xff\x7b"); !slices.Equal(got, []float32{0x1p-24, 65504}) {
		t.Errorf("the smallest and largest F16: got %v, %v", got, err)
	}
}

func TestDamagedFiles(t *testing.T) {
	for _, c := range []struct {
		dtype, shape string
		end          int
	}{{"F32", "[2]", 8}, {"F32", "[1]", 3}, {"F32", "[0]", 0}, {"F32", "[-1]", -4}, {"I8", "[4294967296, 4294967296]", 0}, {"BOOL", "[4]", 4}, {"F32", "[", 4}} {
		if _, err := floats(c.dtype, c.shape, c.end, "1234"); err == nil {
			t.Errorf("%+v is taken", c)
		}
	}
	for _, data := range []string{"", "<html>not found</html>"} {
		if _, err := Parse([]byte(data)); err == nil {
			t.Errorf("%q is taken", data)
		}
	}
}
