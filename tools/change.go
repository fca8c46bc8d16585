package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lode/lode/internal/text/textfile"
)

// openToChange is open for a file that is about to be written.
func (w *Workspace) openToChange(name string) (file, error) {
	f, err := w.open(name)
	switch {
	case inGit(f.path):
		return file{}, fmt.Errorf("%s belongs to git, and cannot be changed", f.path)
	case isSetting(f.path):
		return file{}, fmt.Errorf("%s can make lode start programs, so only the user may change it", f.path)
	case err == nil && f.info.Mode().Perm()&0o200 == 0:
		return file{}, fmt.Errorf("%s is read-only. Leave it, or tell the user", f.path)
	}
	return f, err
}

// change is the action that gives f the content raw, and answers with report.
func (w *Workspace) change(scope Scope, f file, raw []byte, report string) (Action, error) {
	if f.info != nil && bytes.Equal(f.raw, raw) {
		return Action{}, fmt.Errorf("%s already reads like that, so nothing was written", f.path)
	}
	text, _, isText := textfile.Decode(raw)
	if !isText {
		return Action{}, errors.New("the new content has NUL or other control characters. Write them as escape sequences")
	}
	from := "a/" + f.path
	if f.info == nil {
		from = "/dev/null"
	}
	diff := udiff.Unified(from, "b/"+f.path, f.text, string(text))
	return Action{Effect: Changes, Subject: f.path, Diff: diff, Old: f.text, New: string(text), Run: func(context.Context) (Output, error) {
		// An approval can take minutes, and the user has an editor too.
		now, err := w.openToChange(f.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Output{}, err
		}
		if now.path != f.path || (now.info == nil) != (f.info == nil) || !bytes.Equal(now.raw, f.raw) {
			return Output{}, fmt.Errorf("%s changed on disk just now. Nothing was written. Read it again", f.path)
		}
		if err := w.store(now, raw); err != nil {
			return Output{}, err
		}
		output := success(report + syntaxWarning(f, string(text)))
		output.Sighted = []Sighting{scope.sightChange(f, raw)}
		return output, nil
	}}, nil
}
