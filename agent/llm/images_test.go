package llm

import (
	"bytes"
	"image"
	"image/png"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/internal/picture"
)

func blankImage(width, height, padding int) Image {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height)))
	return Image{"image/png", append(out.Bytes(), make([]byte, padding)...)}
}

func TestOldImagesAreRepairedOnce(t *testing.T) {
	small, tall := blankImage(2, 2, 0), blankImage(10, 9000, 0)
	req := Request{Messages: []Message{{Role: User, Text: "look", Images: []Image{small, {"image/png", tall.Data[:60]}, tall}}}}
	first, applied := fitImages(req, 0)
	second, _ := fitImages(req, 0)
	m := first.Messages[0]
	if applied != 50 || len(m.Images) != 5 || !strings.Contains(m.Text, "damaged") || !strings.Contains(m.Text, "4 parts") {
		t.Fatalf("%d images, for a limit of %d: %s", len(m.Images), applied, m.Text)
	}
	if &m.Images[1].Data[0] != &second.Messages[0].Images[1].Data[0] || len(req.Messages[0].Images) != 3 {
		t.Error("the work was done again, or the request itself was changed")
	}
	if _, applied := fitImages(first, 0); applied != 0 {
		t.Error("a fit request was changed")
	}
}

func TestOldestImagesMakeRoomNowAndThen(t *testing.T) {
	for _, c := range []struct{ limit, most, rewrites int }{{0, 50, 1}, {5, 5, 14}} {
		var req, before Request
		most, rewrites := 0, 0
		for range 60 {
			req.Messages = append(req.Messages, Message{Role: Assistant}, Message{Role: ToolResult, Images: []Image{blankImage(2, 2, 0)}})
			fitted, _ := fitImages(req, c.limit)
			if len(fitted.Messages[len(req.Messages)-1].Images) != 1 {
				t.Fatal("the newest image is left out")
			}
			if before.Messages != nil && !reflect.DeepEqual(fitted.Messages[:len(before.Messages)], before.Messages) {
				rewrites++
			}
			count := 0
			for _, m := range fitted.Messages {
				count += len(m.Images)
			}
			before, most = fitted, max(most, count)
		}
		if most != c.most || rewrites != c.rewrites {
			t.Errorf("%+v: at most %d images, with %d rewrites", c, most, rewrites)
		}
	}
}

func TestAFullMessageOfImagesTakesAllTheRoom(t *testing.T) {
	large := blankImage(2, 2, picture.MaxBytes-100)
	fitted, _ := fitImages(Request{Messages: []Message{
		{Role: User, Images: []Image{large}}, {Role: Assistant}, {Role: User, Images: slices.Repeat([]Image{large}, picture.MaxCount)},
	}}, 0)
	if old, fresh := fitted.Messages[0], fitted.Messages[2]; len(old.Images) != 0 || !strings.Contains(old.Text, "No room") || len(fresh.Images) != 20 {
		t.Errorf("%d old images, %d new ones, and %q", len(old.Images), len(fresh.Images), old.Text)
	}
}
