package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/text/textfile"
)

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	Final   bool   `json:"final,omitempty"`
}

func (e editor) write(scope Scope, args writeArgs) (Action, error) {
	if strings.HasSuffix(args.Path, "/") {
		return Action{}, fmt.Errorf("%s names a folder. Write a file in it, and the folder is made", args.Path)
	}
	f, err := e.openToChange(args.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Action{}, err
	}
	if err := (insertion{f, 0, len(f.text), toLF(args.Content)}).checkPasted(); err != nil {
		return Action{}, err
	}
	lines := amount.Of(len(textfile.Lines(args.Content)), "line")
	if f.info == nil {
		return e.change(scope, f, []byte(args.Content), fmt.Sprintf("Created %s (%s).", f.path, lines), args.Final)
	}
	if err := scope.mayReplace(f, e.hint("edit", ", or use edit")); err != nil {
		return Action{}, err
	}
	doc := newDocument(f)
	raw, err := doc.replace(0, len(doc.text), toLF(strings.TrimPrefix(args.Content, "\uFEFF")))
	if err != nil {
		return Action{}, err
	}
	return e.change(scope, f, raw, fmt.Sprintf("Replaced %s (%s).", f.path, lines), args.Final)
}
