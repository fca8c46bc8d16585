package tools

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
)

// MaxImage is in bytes. In base64 it is the 5 MB that the strictest provider takes.
const MaxImage = 3_750_000

// ImageType is the media type of an image that providers take, or else "". They
// refuse one whose type is not the one declared, so no name can settle it.
func ImageType(data []byte) string {
	if kind := http.DetectContentType(data); slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		return kind
	}
	return ""
}

func isImageName(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(path.Ext(name)))
}

func (w *Workspace) readImage(scope Scope, name string) (Action, error) {
	name, err := w.locate(name)
	if err != nil {
		return Action{}, err
	}
	info, err := w.root.Stat(name)
	switch {
	case err != nil:
		return Action{}, w.pathError(name, err)
	case !info.Mode().IsRegular():
		return Action{}, fmt.Errorf("%s is not a regular file", name)
	case !scope.Vision:
		return Action{}, fmt.Errorf("%s is an image, and this model cannot see images. Go on without it, or ask the user what it shows", name)
	case info.Size() > MaxImage:
		return Action{}, fmt.Errorf("%s is larger than %g MB, the limit for an image. Read a smaller copy", name, MaxImage/1e6)
	}
	data, err := w.root.ReadFile(name)
	if err != nil {
		return Action{}, w.pathError(name, err)
	}
	mediaType := ImageType(data)
	if mediaType == "" {
		return Action{}, fmt.Errorf("%s is not a PNG, JPEG, GIF or WebP image, whatever its name says", name)
	}
	action := Action{Effect: Looks, Subject: name, Run: func(context.Context) (Output, error) {
		return Output{Status: OK, Text: "The image " + name + " is attached.", Images: []Image{{mediaType, data}}}, nil
	}}
	if (file{path: name}).secret() {
		action.Effect = Reveals
	}
	return action, nil
}
