package tools

import (
	"errors"
	"fmt"
)

// Errors of [Workspace.View], beside [io/fs.ErrNotExist].
var (
	ErrBinary = errors.New("a binary file, not text")
	ErrSecret = errors.New("may hold secrets")
)

// View is a text file for a person to look at.
type View struct {
	Path     string // from the root, with links resolved
	Text     string // UTF-8, with LF line ends
	Encoding string // as it is stored
}

// View opens what the read tool would open without asking. With an error the View may still have its Path.
func (w *Workspace) View(name string) (View, error) {
	f, err := w.open(name)
	if f.path != "" && f.secret() {
		err = fmt.Errorf("%s %w, and is not shown", f.path, ErrSecret)
	}
	if err != nil {
		return View{Path: f.path}, err
	}
	return View{Path: f.path, Text: f.text, Encoding: f.encoding.String()}, nil
}
