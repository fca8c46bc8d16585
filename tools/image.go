package tools

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/lode/lode/internal/picture"
)

// ImageTokens is the room for a result's images. It is twice that for text, as the model cannot ask for the rest.
func (s Scope) ImageTokens() int { return 2 * s.Tokens }

func isImageName(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(path.Ext(name)))
}

// holdsImage finds an image whose name does not say so.
func (r reader) holdsImage(name string) bool {
	_, start, err := r.head(name, 512)
	return err == nil && picture.Type(start) != ""
}

// head reads at most size bytes of a regular file, and gives its path in the project.
func (r reader) head(name string, size int64) (string, []byte, error) {
	name, err := r.locate(name)
	if err != nil {
		return "", nil, err
	}
	if info, err := r.root.Stat(name); err == nil && !info.Mode().IsRegular() { // opening a pipe would wait
		return "", nil, fmt.Errorf("%s is not a regular file", name)
	}
	f, err := r.root.Open(name)
	if err != nil {
		return "", nil, r.pathError(name, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, size))
	return name, data, err
}

func (r reader) readImage(scope Scope, name string) (Action, error) {
	name, data, err := r.head(name, picture.MaxFile+1)
	if err != nil {
		return Action{}, err
	}
	if !scope.Vision {
		return Action{}, fmt.Errorf("%s is an image, and this model cannot see images. Go on without it, or ask the user what it shows", name)
	}
	fitted, err := picture.Fit(data, scope.ImageTokens())
	if err != nil {
		return Action{}, fmt.Errorf("%s is %w", name, err)
	}
	action := Action{Effect: Looks, Subject: name, Run: func(context.Context) (Output, error) {
		text := strings.TrimSpace("The image " + name + " is attached. " + fitted.Note)
		return Output{Status: OK, Text: text, Images: fitted.Parts}, nil
	}}
	if (file{path: name}).secret() {
		action.Effect = Reveals
	}
	return action, nil
}
