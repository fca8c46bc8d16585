// Package undo records what each action of a task does to a project's files and git refs,
// and takes it back without losing what anyone else did.
//
// A project's records are a folder of their own, which only its owner can read:
//
//	root            the project's path
//	objects/HASH    the content of a file or the target of a link
//	packs/NAME      many such contents; NAME.index says where each is
//	latest          the last survey, so that unchanged files are not read again
//	tasks/ID/log    a line for the task, one before and after each action, and one for each undo and redo
//	tasks/ID/before the survey that preceded the latest action; before-git has the refs
//	tasks/ID/claims the paths that the latest command's processes wrote
//	tasks/ID/alive  locked while the task runs; its time says when it stopped
//
// Its names may change in any release.
package undo

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/lifeline"
)

// Limits on what is covered.
const (
	maxFileBytes    = 32 << 20
	maxIgnoredBytes = 1 << 20
	// maxTreeBytes is how much of a project is saved, smallest files first.
	maxTreeBytes = 1 << 30
)

// format is that of the records that this package reads and writes. Each format has a folder of its own.
const format = 1

// Store is the records of one project.
type Store struct {
	worktree
	dir string
}

// worktree is a project's files, which it surveys and restores.
type worktree struct {
	objects
	root string // with links resolved
	home string // lode's data folder, which is never surveyed
}

// Open returns the records under home of the project in root. It writes nothing.
func Open(home, root string) (*Store, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	} else if !errors.Is(err, os.ErrNotExist) { // records outlive their project
		return nil, err
	}
	dir := filepath.Join(home, "undo", "v"+strconv.Itoa(format), hashOf([]byte(root))[:24])
	return &Store{worktree{objects{folder: filepath.Join(dir, "objects"), packs: packs(filepath.Join(dir, "packs"))}, root, home}, dir}, nil
}

// checkFormat refuses a project that has newer records too, as its latest task may be among them.
func (s *Store) checkFormat() error {
	for _, name := range names(filepath.Join(s.home, "undo")) {
		dir := filepath.Join(s.home, "undo", name, filepath.Base(s.dir))
		if theirs, _ := strconv.Atoi(strings.TrimPrefix(name, "v")); theirs > format && len(names(dir)) > 0 {
			return fmt.Errorf("%s has format %d, and this lode reads up to %d: upgrade lode", dir, theirs, format)
		}
	}
	return nil
}

func (s *Store) path(parts ...string) string { return filepath.Join(s.dir, filepath.Join(parts...)) }

func (s *Store) create() error {
	return errors.Join(os.MkdirAll(s.path("objects"), 0o700), os.MkdirAll(s.path("tasks"), 0o700), disk.WriteAtomic(s.path("root"), false, []byte(s.root)))
}

func encodeGob(value any) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(value)
	return encoded.Bytes(), err
}

func writeGob(path string, value any) error {
	encoded, err := encodeGob(value)
	if err != nil {
		return err
	}
	return disk.WriteAtomic(path, false, encoded)
}

// readGob gives the zero T with any error.
func readGob[T any](path string) (value T, err error) {
	encoded, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&value); err != nil {
		return *new(T), fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}

// names lists a folder in no order, and as empty if it cannot be read.
func names(dir string) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	found, _ := folder.Readdirnames(-1)
	return found
}

// TemporaryHome makes a home for [Open] that lasts until remove is called, or the process ends.
func TemporaryHome() (home string, remove func(), err error) {
	if home, err = os.MkdirTemp("", "lode-undo-"); err != nil {
		return "", nil, err
	}
	line := lifeline.Hold(`rm -rf -- "$1"`, home)
	return home, func() {
		os.RemoveAll(home)
		line.Release()
	}, nil
}
