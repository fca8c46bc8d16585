package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/lode/lode/retrieve/navigate"
)

// folder locates name, and reports whether it is one of the project's folders.
func (w *Workspace) folder(name string) (string, bool) {
	path, err := w.locate(name)
	if err != nil {
		return "", false
	}
	info, err := w.root.Stat(path)
	return path, err == nil && info.IsDir()
}

// readFolder gives a folder's map, or its entries if the index has nothing there.
func (w *Workspace) readFolder(scope Scope, folder string, args readArgs) (Action, error) {
	if args.Symbol != "" {
		return Action{}, fmt.Errorf("%s is a folder%s", folder, w.hint("search", ". Use search with symbol to find a definition"))
	}
	return Action{Effect: Looks, Subject: folder, Run: func(ctx context.Context) (Output, error) {
		tokens := min(scope.Tokens, maxSearchTokens)
		outline, err := navigate.OutlineOf(ctx, w.config.Index, folder, tokens-hintTokens)
		switch {
		case err != nil && !errors.Is(err, navigate.ErrBadPlace):
			return Output{}, err
		case outline.Text == "":
			return w.listFolder(folder, tokens)
		}
		return success(outline.Text + "[Main symbols only. For more, read a file or a subfolder" + w.hint("find", "; find lists every file") + ".]"), nil
	}}, nil
}

func (w *Workspace) listFolder(folder string, tokens int) (Output, error) {
	entries, err := fs.ReadDir(w.root.FS(), folder)
	if err != nil {
		return Output{}, w.pathError(folder, err)
	}
	var folders, files []string
	for _, entry := range entries {
		switch {
		case inGit(entry.Name()):
		case entry.IsDir():
			folders = append(folders, entry.Name()+"/")
		default:
			files = append(files, entry.Name())
		}
	}
	if folders == nil && files == nil {
		return success("The folder is empty."), nil
	}
	return success(list(append(folders, files...), tokens, w.hint("find", "Use find with a pattern."))), nil
}
