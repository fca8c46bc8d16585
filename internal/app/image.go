package app

import (
	"errors"
	"fmt"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/picture"
)

// ErrNoImage is [AddImage]'s error for data of another kind.
var ErrNoImage = errors.New("an attachment is neither text nor a PNG, JPEG, GIF or WebP image")

// AddImage adds to a message's images, so that a bad one is refused while the user still has the message.
// They are scaled when their task begins, which knows the room for them.
func AddImage(images []llm.Image, data []byte) ([]llm.Image, error) {
	switch err := picture.Check(data); {
	case errors.Is(err, picture.ErrFormat):
		return images, ErrNoImage
	case err != nil:
		return images, fmt.Errorf("the attachment is %w", err)
	case len(images) == picture.MaxCount:
		return images, fmt.Errorf("the prompt has more than %d images, which is the limit", picture.MaxCount)
	}
	return append(images, llm.Image{MediaType: picture.Type(data), Data: data}), nil
}
