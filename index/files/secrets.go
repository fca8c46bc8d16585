package files

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lode/lode/internal/git"
	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/internal/text/textfile"
)

// The search for secret files takes the shallowest folders first, and reads the start of each file.
const maxSecretFolders, maxSecretBytes = 20_000, 1 << 20

// NewMasker returns a masker that knows keys, and the values in the secret files under root as they are at each use.
// Those are mostly files that git ignores, so no listing has them.
func NewMasker(root string, keys ...string) *secret.Masker {
	w := &secretWatch{root: root, seen: map[string]*sighting{}}
	return secret.NewMasker(w.look, keys...)
}

// secretWatch reads a folder or a secret file again only if it has changed.
type secretWatch struct {
	root string
	seen map[string]*sighting // by absolute path
}

type sighting struct {
	info             fs.FileInfo // nil if a second change could look the same
	folders, secrets []string
}

func (w *secretWatch) look(learn func(path, text string)) {
	root, err := filepath.Abs(w.root)
	if err != nil {
		return
	}
	// A part of a repository often takes its settings from the top.
	for dir, top := root, git.Top(root); top != "" && len(dir) > len(top); {
		dir = filepath.Dir(dir)
		w.visit(dir, learn)
	}
	queue := []string{root}
	for i := 0; i < min(len(queue), maxSecretFolders); i++ {
		queue = append(queue, w.visit(queue[i], learn)...)
	}
}

// visit returns the folders in dir. What cannot be read can leak through no tool either.
func (w *secretWatch) visit(dir string, learn func(path, text string)) []string {
	s, changed := w.sight(dir)
	if changed != nil {
		children, _ := os.ReadDir(dir)
		if hasChild(children, isMarker) && isDependencies(dir, children) {
			children = nil
		}
		for _, child := range children {
			switch path := filepath.Join(dir, child.Name()); {
			case child.IsDir() && child.Name() != ".git" && !holdsDependencies(child.Name()):
				s.folders = append(s.folders, path)
			case !child.IsDir() && secret.IsFile(strings.TrimPrefix(path, w.root)):
				s.secrets = append(s.secrets, path)
			}
		}
	}
	for _, path := range s.secrets {
		if _, changed := w.sight(path); changed != nil && changed.Mode().IsRegular() {
			learn(path, readStart(path))
		}
	}
	return s.folders
}

// sight returns what is known of path. If that is out of date, it returns a blank sighting and the file's new state.
func (w *secretWatch) sight(path string) (s *sighting, changed fs.FileInfo) {
	info, err := os.Stat(path)
	if err != nil {
		return &sighting{}, nil
	}
	s = w.seen[path]
	if s != nil && os.SameFile(s.info, info) && s.info.ModTime().Equal(info.ModTime()) && s.info.Size() == info.Size() {
		return s, nil
	}
	s = &sighting{}
	if time.Since(info.ModTime()).Abs() > 2*time.Second {
		s.info = info
	}
	w.seen[path] = s
	return s, info
}

func readStart(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	raw, _ := io.ReadAll(io.LimitReader(file, maxSecretBytes)) // a part is better than nothing
	text, _, _ := textfile.Decode(raw)
	return string(text)
}
