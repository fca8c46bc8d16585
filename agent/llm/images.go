package llm

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/lode/lode/internal/picture"
)

// What one request may hold. Anthropic takes 100 images, and Azure 50. The bytes are 16 MB in base64, which leaves
// room for text within Gemini's 20 MB.
const usualImages, maxImageBytes = 50, picture.MaxCount * picture.MaxBytes

// fitImages is req for a provider that takes at most limit images, or the usual number for 0. It returns the limit
// that it went by, or 0 if req needed no change.
func fitImages(req Request, limit int) (fitted Request, applied int) {
	if limit <= 0 {
		limit = usualImages
	}
	req.Messages = slices.Clone(req.Messages)
	for i := range req.Messages {
		if repairImages(&req.Messages[i]) {
			applied = limit
		}
	}
	for i, surplus := 0, surplusImages(req.Messages, limit); surplus > 0; i++ {
		m := &req.Messages[i]
		if n := min(surplus, len(m.Images)); n > 0 {
			m.Text += fmt.Sprintf("\n[No room in the request for the first %d of the %d images here.]", n, len(m.Images))
			m.Images, surplus, applied = m.Images[n:], surplus-n, limit
		}
	}
	return req, applied
}

// surplusImages counts the oldest images that must go. Whenever a limit is passed it frees half of the room, so that
// requests keep their beginning, and so their cache, for a while. Images that the model has yet to see go last.
func surplusImages(messages []Message, limit int) (dropped int) {
	var sizes []int
	total, seen := 0, 0
	exceeds := func(share int) bool { return (len(sizes)-dropped)*share > limit || total*share > maxImageBytes }
	for _, m := range messages {
		if m.Role == Assistant {
			seen = len(sizes)
		}
		for _, image := range m.Images {
			sizes, total = append(sizes, len(image.Data)), total+len(image.Data)
		}
		for full := exceeds(1); exceeds(1) || full && exceeds(2) && dropped < seen; dropped++ {
			total -= sizes[dropped]
		}
	}
	return dropped
}

// repairImages reports whether it changed m. Images are fitted as they enter a conversation, but an older journal
// holds them as they came, and a provider that refuses one refuses every later request.
func repairImages(m *Message) (changed bool) {
	images := m.Images
	m.Images = nil
	for _, image := range images {
		r := repairOf(image.Data)
		if r == nil {
			m.Images = append(m.Images, image)
			continue
		}
		changed = true
		for _, part := range r.Parts {
			m.Images = append(m.Images, Image(part))
		}
		if r.Note != "" {
			m.Text += "\n[Of an image here: " + r.Note + "]"
		}
	}
	return changed
}

// repairs has each result of repairOf, by the image's hash, so that a process decodes an image once.
var repairs sync.Map

// repairOf is nil for an image that needs none, and has no parts for one that cannot be read.
func repairOf(data []byte) *picture.Fitted {
	key := sha256.Sum256(data)
	if known, ok := repairs.Load(key); ok {
		return known.(*picture.Fitted)
	}
	fitted, err := picture.Fit(data, picture.MaxParts/2*picture.Tokens) // the window has counted only one part
	repair := &fitted
	if err != nil {
		repair.Note = fmt.Sprintf("It is left out, as it is %v.", err)
	} else if slices.Equal(fitted.Parts[0].Data, data) {
		repair = nil
	}
	repairs.Store(key, repair)
	return repair
}
