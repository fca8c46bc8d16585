package config

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/lode/lode/internal/disk"
)

// What one look at a project's trusted files may cover.
const (
	maxTrustedEntries = 20_000
	maxTrustedBytes   = 256 << 20
)

const serversFile = ".mcp.json"

// CoveredFile is a file or a folder of a project that counts only with trust.
type CoveredFile struct {
	Path    string   `json:"path"`
	Names   []string `json:"names,omitempty"` // of what is directly in a folder
	Changed bool     `json:"changed"`         // it is not what was trusted
	Problem string   `json:"problem,omitempty"`

	sum string // empty if there is nothing at Path
}

// ProjectFolders lists the project's folders of a kind ("skills", "agents" or
// "commands") that exist, from the repository's top down to the working folder.
// They may be used only if trusted, which is worked out afresh at each call.
func (s *Settings) ProjectFolders(kind string) (dirs []string, trusted bool) {
	if s == nil {
		return nil, false
	}
	dirs = existing(s.Project.places(kind))
	return dirs, len(dirs) > 0 && s.Project.Trust() == Trusted
}

// UserFolders lists the user's own folders of a kind that exist: in ~/.agents,
// ~/.claude and LODE_HOME, in that order.
func (s *Settings) UserFolders(kind string) []string {
	var dirs []string
	if s == nil || s.home == "" {
		return nil
	}
	if home, err := os.UserHomeDir(); err == nil {
		dirs = foldersIn(home, kind)
	}
	return existing(append(dirs, filepath.Join(s.home, kind)))
}

func foldersIn(dir, kind string) []string {
	return []string{filepath.Join(dir, ".agents", kind), filepath.Join(dir, ".claude", kind)}
}

func existing(dirs []string) []string {
	return slices.DeleteFunc(dirs, func(dir string) bool {
		info, err := os.Stat(dir)
		return err != nil || !info.IsDir()
	})
}

// places lists where folders of these kinds would be. Those in the user's home folder are the user's own.
func (p *Project) places(kinds ...string) (dirs []string) {
	home, _ := os.UserHomeDir()
	for _, folder := range p.folders {
		if !disk.SameFile(home, folder) {
			for _, kind := range kinds {
				dirs = append(dirs, foldersIn(folder, kind)...)
			}
		}
	}
	return dirs
}

func (p *Project) serverFiles() (files []string) {
	for _, folder := range p.folders {
		files = append(files, filepath.Join(folder, serversFile))
	}
	return files
}

// paths lists all that trust covers beside the settings, be it there or not.
func (p *Project) paths() []string {
	return append(p.serverFiles(), p.places("skills", "agents", "commands")...)
}

// checksums takes that of each of paths, and compares it with what was trusted.
func (p *Project) checksums(sums map[string]string) (all []CoveredFile) {
	var w walk
	for _, path := range p.paths() {
		h := CoveredFile{Path: path}
		if _, err := os.Stat(path); !isAbsent(err) {
			w.sum, w.names = sha256.New(), nil
			if err := w.add(path, "", nil); err != nil {
				h.Problem = err.Error()
			}
			h.Names, h.sum = w.names, fmt.Sprintf("%x", w.sum.Sum(nil))
		}
		h.Changed = h.Problem != "" || h.sum != sums[path]
		all = append(all, h)
	}
	return all
}

// walk follows links, as those who read the files do.
type walk struct {
	sum     hash.Hash
	names   []string
	entries int
	bytes   int64
}

func (w *walk) add(file, name string, above []os.FileInfo) error {
	info, err := os.Stat(file)
	switch {
	case err != nil: // what cannot be read has no effect, and changes the sum once it can
	case info.Mode().IsRegular():
		w.bytes += info.Size()
		if w.bytes > maxTrustedBytes {
			return fmt.Errorf("trust covers up to %d MiB of files: move out what is large", maxTrustedBytes>>20)
		}
		fmt.Fprintf(w.sum, "%q %x\n", name, contentSum(file, info.Size()))
	case info.IsDir() && !slices.ContainsFunc(above, func(dir os.FileInfo) bool { return os.SameFile(dir, info) }):
		entries, _ := os.ReadDir(file)
		w.entries += len(entries)
		if w.entries > maxTrustedEntries {
			return fmt.Errorf("trust covers up to %d files and folders: move out what is not needed", maxTrustedEntries)
		}
		for _, entry := range entries {
			if !entry.IsDir() && (entry.Name() == ".DS_Store" || strings.HasSuffix(entry.Name(), ".pyc")) {
				continue // they appear through mere use
			}
			if name == "" {
				w.names = append(w.names, entry.Name())
			}
			if err := w.add(filepath.Join(file, entry.Name()), path.Join(name, entry.Name()), append(above, info)); err != nil {
				return err
			}
		}
	}
	return nil
}

// contentSum is the same for a text whatever its line ends and encoding.
func contentSum(file string, size int64) []byte {
	sum := sha256.New()
	if size == 0 { // a kernel's file that claims this may never end
		return nil
	} else if text, err := readText(file); err == nil {
		sum.Write(text)
	} else if f, err := os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
		defer f.Close()
		_, _ = io.CopyN(sum, f, size) // less gives another sum
	}
	return sum.Sum(nil)
}
