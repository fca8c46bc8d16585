package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// imagesIn gives the size of each image in a request.
func imagesIn(t *testing.T, request modeltest.Request) (sizes string) {
	for _, found := range regexp.MustCompile(`base64,([^"]+)`).FindAllSubmatch(request.Body, -1) {
		header, _, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(found[1])))
		if err != nil {
			t.Fatal(err)
		}
		sizes += fmt.Sprintf("%dx%d ", header.Width, header.Height)
	}
	return sizes
}

func TestATallScreenshotIsCutOnEveryWayIn(t *testing.T) {
	d := newDesk(t, modeltest.Use("read", `{"path": "page.png"}`), modeltest.Say("A page."))
	d.settle(fmt.Sprintf("model = 'p:m'\n[profiles.p]\nbase_url = %q\nmodels.m = {window = 200000, vision = true}\n", d.model.URL))
	page := testenv.PNG(40, 8840)
	testenv.Write(t, d.root, map[string]string{"page.png": string(page), "page.dat": string(page)})
	h := d.start()
	pasted := sdk.ImageBlock(base64.StdEncoding.EncodeToString(page), "image/jpeg")
	must[sdk.PromptResponse](t)(h.prompt(h.open(d.root).SessionId, sdk.TextBlock("is @page.dat this?"), pasted))
	last := d.model.Requests()[1]
	if got := imagesIn(t, last); got != string(bytes.Repeat([]byte("40x1800 "), 15)) {
		t.Errorf("the model got %s", got)
	}
	inOrder(t, string(last.Body), "pasted image 1. It is cut into 5", "page.dat is attached. It is cut into 5", "page.png is attached. It is cut into 5")
}

func TestASessionThatHoldsATallScreenshotGoesOn(t *testing.T) {
	d := newDesk(t, modeltest.Say("One."), modeltest.Say("Two."))
	small, tall := testenv.PNG(2, 2), testenv.PNG(40, 15760)
	testenv.Write(t, d.root, map[string]string{"page.png": string(small)})
	must[[]byte](t)(d.lode("-C", d.root, "ask", "what is @page.png?").Output())
	file := must[[]string](t)(filepath.Glob(filepath.Join(d.dir, "home/sessions/*.jsonl")))[0]
	encoded := func(data []byte) []byte { return base64.StdEncoding.AppendEncode(nil, data) }
	if err := os.WriteFile(file, bytes.ReplaceAll(must[[]byte](t)(os.ReadFile(file)), encoded(small), encoded(tall)), 0o600); err != nil {
		t.Fatal(err)
	}

	must[[]byte](t)(d.lode("-C", d.root, "ask", "--continue", "and now?").Output())
	sent := d.model.Requests()[1]
	if got := imagesIn(t, sent); got != "20x2000 20x2000 20x2000 20x2000 " {
		t.Errorf("the model got %s", got)
	}
	tree := must[session.Tree](t)(session.Read(file))
	reply := tree.Latest().Last(session.Reply)
	if again := must[[]byte](t)(reply.Reply.Wire.Body(tree.At(reply.Through).Request())); !bytes.Equal(again, sent.Body) {
		t.Error("the journal does not give the bytes that were sent")
	}
}
