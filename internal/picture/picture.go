// Package picture turns an image into what every provider of models takes: upright, opaque 8-bit PNGs or JPEGs of
// a bounded size. The same bytes always give the same result, and a result needs no further change.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // of an animation, it gives the first frame
	"net/http"
	"slices"
	"strings"

	_ "golang.org/x/image/webp" // still images only
)

// The limits of what is read.
const (
	MaxFile   = 50_000_000 // bytes
	maxPixels = 100_000_000
)

// The limits of what is sent.
const (
	// maxSide is Anthropic's limit once a request has more than 20 images.
	maxSide = 2000
	// MaxBytes lets five images, in base64, stay within Groq's 4 MB for a request, and twenty within Gemini's 20 MB.
	MaxBytes = 590_000
	// MaxCount is the most that a user attaches to one message.
	MaxCount = 20
	// MaxParts is the most into which a tall image is cut.
	MaxParts = 8
	// Tokens is about what a large image costs.
	Tokens = 1600
)

var (
	// ErrFormat is the error for data of another kind.
	ErrFormat = errors.New("not a PNG, JPEG, GIF or WebP image")
	// ErrTooLarge is the error for more than [MaxFile] bytes.
	ErrTooLarge = fmt.Errorf("larger than %d MB, the limit for an image", MaxFile/1_000_000)
)

// Image is an encoded picture.
type Image struct {
	MediaType string
	Data      []byte
}

// Fitted is an image as a model gets it.
type Fitted struct {
	Parts []Image // from top to bottom
	// Note tells the model how they differ from the original, in a sentence. It is empty if they look the same.
	Note string
}

// Type is the media type that data begins as, or "" if it is of no format that [Fit] reads.
func Type(data []byte) string {
	kind := http.DetectContentType(data)
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		return ""
	}
	return kind
}

// Check returns the error that [Fit] would.
func Check(data []byte) error {
	_, err := decode(withoutDamagedMetadata(data))
	return err
}

// Fit leaves an image as it is if it can. A tall one, such as a whole web page, is cut into as many parts as tokens
// pay for, so that its text stays legible. An error reads on from "the file is".
func Fit(data []byte, tokens int) (Fitted, error) {
	data = withoutDamagedMetadata(data)
	decoded, err := decode(data)
	if err != nil {
		return Fitted{}, err
	}
	kind, from := Type(data), source{decoded, orientation(data)}
	width, height := from.size()
	if max(width, height) <= maxSide && len(data) <= MaxBytes && from.isPlain() && (kind == "image/png" || kind == "image/jpeg") {
		return Fitted{Parts: []Image{{kind, data}}}, nil
	}
	// Noise compresses so badly that only fewer pixels help.
	for side := maxSide; ; side = side * 3 / 4 {
		page := layOut(width, height, side, min(max(tokens/Tokens, 1), MaxParts))
		if parts, fits := from.render(page, kind != "image/jpeg"); fits {
			return Fitted{parts, from.describe(page)}, nil
		}
	}
}

// decode reads the header first, since a small file can claim any size.
func decode(data []byte) (image.Image, error) {
	if Type(data) == "" {
		return nil, ErrFormat
	}
	if len(data) > MaxFile {
		return nil, ErrTooLarge
	}
	header, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && float64(header.Width)*float64(header.Height) > maxPixels {
		return nil, fmt.Errorf("%d by %d pixels, and the limit is %d million", header.Width, header.Height, maxPixels/1_000_000)
	}
	var decoded image.Image
	if err == nil {
		decoded, _, err = image.Decode(bytes.NewReader(data))
	}
	switch {
	case err != nil && isAnimatedWebP(data):
		return nil, errors.New("an animated WebP, which lode cannot read: save a frame as PNG")
	case err != nil:
		return nil, fmt.Errorf("a damaged or incomplete image (%w)", err)
	case decoded.Bounds().Empty():
		return nil, errors.New("an image without pixels")
	}
	return decoded, nil
}

func isAnimatedWebP(data []byte) bool {
	const flags, animation = 20, 2
	return len(data) > flags && string(data[8:16]) == "WEBPVP8X" && data[flags]&animation != 0
}

// describe gives the sizes, which a model needs to name a place in the original.
func (s source) describe(page layout) string {
	var changes []string
	if width, height := s.size(); width != page.width || height != page.height {
		changes = append(changes, fmt.Sprintf("scaled from %dx%d to %dx%d", width, height, page.width, page.height))
	}
	if page.parts > 1 {
		changes = append(changes, fmt.Sprintf("cut into %d parts from top to bottom, which overlap a little", page.parts))
	}
	if !s.isOpaque() {
		changes = append(changes, "shown on grey where it is transparent")
	}
	if changes == nil {
		return ""
	}
	return "It is " + strings.Join(changes, ", and ") + "."
}
