package tools_test

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/tools"
)

func TestReadAnImage(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	f := setup(t, files{"misnamed.JPG": picture.String(), "text.png": "words", "large": picture.String() + strings.Repeat("x", 20<<20), "cut.png": picture.String()[:50]})
	f.expect("read", args{"path": "misnamed.JPG"}, "this model cannot see images")

	all := f.workspace.Tools()
	read, sighted := all[slices.IndexFunc(all, func(tool tools.Tool) bool { return tool.Name == "read" })], tools.Scope{Vision: true}
	action, err := read.Prepare(sighted, `{"path": "misnamed.JPG"}`)
	f.must(err)
	output, err := action.Run(t.Context())
	f.must(err)
	if len(output.Images) != 1 || output.Images[0].MediaType != "image/png" || !bytes.Equal(output.Images[0].Data, picture.Bytes()) {
		t.Errorf("got %+v", output)
	}
	action, err = read.Prepare(sighted, `{"path": "large"}`)
	f.must(err)
	if output, _ := action.Run(t.Context()); len(output.Images) != 1 || len(output.Images[0].Data) > 1000 {
		t.Errorf("a large image without an extension gave %q", output.Text)
	}
	for path, want := range map[string]string{"text.png": "not a PNG", "cut.png": "damaged or incomplete", "../a.png": "outside the project", "no.png": "does not exist"} {
		if _, err := read.Prepare(sighted, `{"path": "`+path+`"}`); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
