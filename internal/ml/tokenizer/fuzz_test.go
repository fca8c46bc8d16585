package tokenizer

import (
	"bytes"
	"slices"
	"testing"

	"github.com/lode/lode/internal/ml/safetensors"
)

// One input stands for each file of a model: its weights, and its vocabulary as published and as stored.
func FuzzModelFiles(f *testing.F) {
	for _, description := range []string{
		`{"model":{"type":"WordPiece","unk_token":"?","vocab":{"?":0,"a":1,"##b":2,"語":3}}}`,
		`{"model":{"type":"Unigram","unk_id":0,"vocab":[["?",0],["▁a",-1],["b",-2],["▁",-3]]}}`,
	} {
		v, err := FromJSON([]byte(description))
		if err != nil {
			f.Fatal(err)
		}
		f.Add([]byte(description), "Ab, é語")
		f.Add(v.Bytes(), "ab c")
		for _, damage := range []byte{1, 0x7f} { // every slot is taken, by the first piece or by none that exists
			block := bytes.Clone(v.Bytes())
			for slot := range v.slots {
				block[4*(headerWords+slot)] = damage
			}
			f.Add(block, "ab c")
		}
	}
	const header = `{"w":{"dtype":"F16","shape":[1,2],"data_offsets":[0,4]}}`
	f.Add(append([]byte{byte(len(header)), 0, 0, 0, 0, 0, 0, 0}, header+"\x00\x3c\x00\xc0"...), "w")
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		data = bytes.Clone(data) // aligned, as a mapped file is
		checkTensor(t, data, text)
		v, err := FromJSON(data)
		if err != nil {
			if v, err = FromBytes(data); err != nil {
				return
			}
		}
		ids := v.Text(nil, text)
		if slices.ContainsFunc(ids, func(id int32) bool { return id < 0 || int(id) >= v.Size() }) {
			t.Errorf("the ids %v are not all among %d", ids, v.Size())
		}
		if stored, err := FromBytes(bytes.Clone(v.Bytes())); err != nil || !slices.Equal(stored.Text(nil, text), ids) {
			t.Errorf("once stored, it no longer gives %v: %v", ids, err)
		}
	})
}

func checkTensor(t *testing.T, data []byte, name string) {
	file, err := safetensors.Parse(data)
	if err != nil {
		return
	}
	values, shape, err := file.Floats(name)
	count := 1
	for _, n := range shape {
		count *= n
	}
	if err == nil && (len(values) != count || count > len(data)) {
		t.Errorf("%d bytes give %d values of the shape %v", len(data), len(values), shape)
	}
}
