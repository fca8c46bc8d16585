package app

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/lode/lode/agent/llm"
)

// The limits of attached images, which are those of images in files.
const maxImages, maxImage = 20, 3_750_000

// ErrNoImage is [AddImage]'s error for data of another kind.
var ErrNoImage = errors.New("an attachment is neither text nor a PNG, JPEG, GIF or WebP image")

// AddImage adds to a message's images. It takes the type from the data, as providers refuse one that is misstated.
func AddImage(images []llm.Image, data []byte) ([]llm.Image, error) {
	kind := http.DetectContentType(data)
	switch {
	case !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind):
		return images, ErrNoImage
	case len(data) > maxImage:
		return images, fmt.Errorf("an image has %d bytes, and the limit is %d: scale it down", len(data), maxImage)
	case len(images) == maxImages:
		return images, fmt.Errorf("the prompt has more than %d images, which is the limit", maxImages)
	}
	return append(images, llm.Image{MediaType: kind, Data: data}), nil
}
