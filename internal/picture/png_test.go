package picture

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"testing"
)

func TestOnlyDamagedMetadataIsForgiven(t *testing.T) {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	const afterHeader = 33
	clean := encoded.Bytes()
	fitted, err := Fit(slices.Insert(slices.Clone(clean), afterHeader, []byte("\x00\x00\x00\x02iCCPabBAD!")...), Tokens)
	if err != nil || !bytes.Equal(fitted.Parts[0].Data, clean) {
		t.Errorf("with a damaged profile: %v", err)
	}
	clean[afterHeader-1]++
	if Check(clean) == nil {
		t.Error("a damaged header is accepted")
	}
}
