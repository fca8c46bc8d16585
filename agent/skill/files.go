package skill

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

const (
	maxFileBytes = 4 << 20
	maxListed    = 1000
)

// open gives a page of the skill's instructions, or of a file or a folder of its own.
func (e Entry) open(file string, offset, tokens int) (string, error) {
	head, text := fmt.Sprintf("<lode>Follow the skill %s where it serves the user's task.%s</lode>\n", e.Name, e.filesNote()), e.body
	file = filepath.Clean(file)
	if !isInstructions(file) {
		var err error
		if text, err = e.file(file); err != nil {
			return "", fmt.Errorf("%s of the skill %s: %w", brief(file, 200), e.Name, cmp.Or(errors.Unwrap(err), err))
		}
		head = ""
	} else if offset > 0 {
		head = ""
	}
	page, more, err := tools.Page(text, offset, tokens-textsize.EstimateTokens(head))
	return head + cmp.Or(page, "It is empty.") + more, err
}

func isInstructions(file string) bool {
	file = filepath.Clean(file)
	return file == "SKILL.md" || file == "."
}

// filesNote says where the skill's other files are, and names the first few.
func (e Entry) filesNote() string {
	if e.Path == "" {
		return ""
	}
	dir := filepath.Dir(e.Path)
	files := list(os.DirFS(dir), ".", 12)
	if files == nil {
		return ""
	}
	return fmt.Sprintf(" The skill tool reads its files, which are in %s: %s", dir, brief(strings.Join(files, ", "), 240))
}

// list gives up to limit of the files below dir, without hidden ones and the SKILL.md.
func list(fsys fs.FS, dir string, limit int) (files []string) {
	_ = fs.WalkDir(fsys, dir, func(path string, d fs.DirEntry, err error) error { // what cannot be read is left out
		hidden := err == nil && path != dir && (strings.HasPrefix(d.Name(), ".") || d.Name() == "node_modules")
		switch {
		case hidden && d.IsDir():
			return fs.SkipDir
		case err != nil, hidden, d.IsDir(), path == "SKILL.md":
		case len(files) == limit:
			files = append(files, "…")
			return fs.SkipAll
		default:
			files = append(files, path)
		}
		return nil
	})
	return files
}

// file is the text of a file in the skill's folder, or the listing of a folder there.
func (e Entry) file(name string) (string, error) {
	if e.Path == "" {
		return "", errors.New("it has no files. Leave file out")
	}
	dir := filepath.Dir(e.Path)
	name, err := locate(dir, name)
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	switch info, err := root.Stat(name); {
	case err != nil:
		return "", err
	case info.IsDir():
		return strings.Join(list(root.FS(), name, maxListed), "\n"), nil
	case !info.Mode().IsRegular() || info.Size() > maxFileBytes:
		return "", errors.New("it is not a regular file of up to 4 MB")
	}
	raw, err := root.ReadFile(name)
	if err != nil {
		return "", err
	}
	text, _, ok := textfile.Decode(raw)
	if !ok {
		return "", errors.New("it is not text")
	} else if files.IsSecret(name, text) || strings.Contains("/"+strings.ToLower(name), "/.git/") {
		return "", errors.New("it may hold secrets, so it is not shown")
	}
	return string(files.HideKeys(text)), nil
}

// locate resolves links, so that a file is judged by its real name, which it gives relative to dir.
func locate(dir, name string) (string, error) {
	outside := errors.New("it is outside the skill's folder. For a file of the project, use read")
	name = strings.TrimPrefix(name, dir+string(filepath.Separator))
	if !filepath.IsLocal(name) {
		return "", outside
	}
	top, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(filepath.Join(top, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("there is no such file. It has: " + cmp.Or(brief(strings.Join(list(os.DirFS(top), ".", 40), ", "), 600), "none"))
	} else if err != nil {
		return "", err
	}
	if name, err = filepath.Rel(top, resolved); err != nil || !filepath.IsLocal(name) {
		return "", outside
	}
	return name, nil
}
