package picture_test

import (
	"bytes"
	"encoding/binary"
	"image"
	"testing"

	"github.com/lode/lode/internal/picture"
)

func FuzzPicture(f *testing.F) {
	for _, seed := range [][]byte{asPNG(marked(4, 4)), photo(binary.BigEndian, "MM", 6), sample(f, "still.webp"), sample(f, "cmyk.jpg")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if header, _, _ := image.DecodeConfig(bytes.NewReader(data)); header.Width*header.Height > 1<<18 {
			t.Skip("too slow to fuzz")
		}
		if picture.Check(data) == nil {
			fit(t, data, 0)
		}
	})
}
