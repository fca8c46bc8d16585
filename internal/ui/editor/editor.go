// Package editor lets the user change a text in the editor that $VISUAL or $EDITOR names.
package editor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/lode/lode/internal/text/textfile"
)

// Edit is a text in a temporary file that only its owner can read.
type Edit struct {
	// Cmd opens the editor. The caller gives it a terminal, runs it, and calls [Edit.Finish].
	Cmd *exec.Cmd

	editor, path, text string
}

// Configured reports whether the user has named an editor.
func Configured() bool { return named() != "" }

func named() string {
	return cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")))
}

// Begin puts text in a file of the given name. As in git, the editor is a shell
// command, so it may have arguments; without one it is vi.
func Begin(name, text string) (*Edit, error) {
	dir, err := os.MkdirTemp("", "lode-edit-")
	if err != nil {
		return nil, fmt.Errorf("making a file to edit: %w", err)
	}
	e := &Edit{editor: cmp.Or(named(), "vi"), path: filepath.Join(dir, filepath.Base(name)), text: text}
	if err := os.WriteFile(e.path, []byte(text), 0o600); err != nil {
		os.RemoveAll(dir)
		return nil, fmt.Errorf("making a file to edit: %w", err)
	}
	e.Cmd = command(e.editor, e.path)
	return e, nil
}

// Finish takes the error of running Cmd, and returns the text as UTF-8 with LF
// line ends. The file is removed, unless it has changes that an error would lose.
func (e *Edit) Finish(ran error) (string, error) {
	raw, err := os.ReadFile(e.path)
	text, _, ok := textfile.Decode(raw)
	changed := err == nil && string(raw) != e.text
	switch {
	case ran != nil:
		err = fmt.Errorf("the editor %q failed (%w): $VISUAL or $EDITOR names another", e.editor, ran)
	case err != nil:
		err = fmt.Errorf("reading what the editor saved: %w", err)
	case !ok:
		err = errors.New("what the editor saved is not text")
	}
	if err != nil && changed {
		return "", fmt.Errorf("%w; your changes are in %s", err, e.path)
	}
	os.RemoveAll(filepath.Dir(e.path))
	return string(text), err
}
