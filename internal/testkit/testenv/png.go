package testenv

import (
	"bytes"
	"image"
	"image/png"
)

// PNG is a black image.
func PNG(width, height int) []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height))) // a buffer takes it all
	return out.Bytes()
}
