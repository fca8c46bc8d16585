// Package safetensors reads model weights.
package safetensors

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/lode/lode/internal/disk/mapped"
)

// File is a set of named tensors.
type File struct {
	data    []byte
	tensors map[string]struct {
		Type    string `json:"dtype"`
		Shape   []int  `json:"shape"`
		Offsets [2]int `json:"data_offsets"`
	}
}

// Parse reads the header of a safetensors file. The result points into data.
func Parse(data []byte) (*File, error) {
	if len(data) < 8 || binary.LittleEndian.Uint64(data) > uint64(len(data)-8) {
		return nil, errors.New("not a safetensors file")
	}
	end := 8 + binary.LittleEndian.Uint64(data)
	f := &File{data: data[end:]}
	if err := json.Unmarshal(data[8:end], &f.tensors); err != nil {
		return nil, fmt.Errorf("not a safetensors file: %w", err)
	}
	return f, nil
}

// Has reports whether the file holds the tensor.
func (f *File) Has(name string) bool {
	_, ok := f.tensors[name]
	return ok
}

var formats = map[string]struct {
	size int
	read func([]byte) float32
}{
	"F64":  {8, func(b []byte) float32 { return float32(math.Float64frombits(binary.LittleEndian.Uint64(b))) }},
	"F32":  {4, func(b []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b)) }},
	"F16":  {2, func(b []byte) float32 { return half(binary.LittleEndian.Uint16(b)) }},
	"BF16": {2, func(b []byte) float32 { return math.Float32frombits(uint32(binary.LittleEndian.Uint16(b)) << 16) }},
	"I64":  {8, func(b []byte) float32 { return float32(int64(binary.LittleEndian.Uint64(b))) }},
	"I32":  {4, func(b []byte) float32 { return float32(int32(binary.LittleEndian.Uint32(b))) }},
	"I8":   {1, func(b []byte) float32 { return float32(int8(b[0])) }},
}

// Floats returns a tensor's values and shape. The values may point into the file.
func (f *File) Floats(name string) ([]float32, []int, error) {
	t, ok := f.tensors[name]
	if !ok {
		return nil, nil, fmt.Errorf("no tensor named %s", name)
	}
	format, ok := formats[t.Type]
	if !ok {
		return nil, nil, fmt.Errorf("tensor %s has the unsupported type %s", name, t.Type)
	}
	count := 1
	for _, n := range t.Shape {
		if n <= 0 || n > len(f.data)/count {
			return nil, nil, fmt.Errorf("tensor %s is empty or cut short", name)
		}
		count *= n
	}
	start, end := t.Offsets[0], t.Offsets[1]
	if start < 0 || end > len(f.data) || start > end || end-start != count*format.size {
		return nil, nil, fmt.Errorf("tensor %s is cut short", name)
	}
	raw := f.data[start:end]
	if t.Type == "F32" && uintptr(unsafe.Pointer(&raw[0]))%4 == 0 {
		return mapped.As[float32](raw), t.Shape, nil
	}
	values := make([]float32, count)
	for i := range values {
		values[i] = format.read(raw[i*format.size:])
	}
	return values, t.Shape, nil
}

// half widens a finite 16-bit float. Multiplying by 2^112 corrects the
// exponent's bias, for subnormal numbers too.
func half(h uint16) float32 {
	return math.Float32frombits(uint32(h&0x8000)<<16|uint32(h&0x7fff)<<13) * 0x1p112
}
