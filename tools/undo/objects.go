package undo

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/lode/lode/internal/disk"
)

// objects is a folder of file contents, each named by its hash.
type objects struct {
	folder string

	mu        sync.Mutex
	unflushed []string
}

func hashOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// put gives the hash even if it fails.
func (o *objects) put(content []byte) (string, error) {
	hash := hashOf(content)
	path := filepath.Join(o.folder, hash)
	if info, err := os.Stat(path); err == nil && info.Size() == int64(len(content)) {
		return hash, nil
	}
	if err := disk.WriteAtomic(path, false, content); err != nil {
		return hash, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unflushed = append(o.unflushed, path)
	return hash, nil
}

// fewFiles is how many are flushed one by one. For more, it is cheaper to flush their whole file system.
const fewFiles = 64

// flush makes what has been put, and the files in also, last through a power failure.
func (o *objects) flush(also ...string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	paths := slices.Concat(o.unflushed, also)
	o.unflushed = nil
	if len(paths) > fewFiles {
		return withFile(o.folder, syncFileSystem)
	}
	var err error
	folders := map[string]bool{}
	for _, path := range paths {
		err, folders[filepath.Dir(path)] = errors.Join(err, withFile(path, (*os.File).Sync)), true
	}
	for dir := range folders {
		_ = withFile(dir, (*os.File).Sync) // some file systems cannot, and need not
	}
	return err
}

func withFile(path string, do func(*os.File) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return do(f)
}

// content is that of a saved file or link, and empty for anything else.
func (o *objects) content(st state) ([]byte, error) {
	if st.Hash == "" {
		return nil, nil
	}
	content, err := os.ReadFile(filepath.Join(o.folder, st.Hash))
	if err != nil || hashOf(content) != st.Hash {
		return nil, errors.New("its saved copy is missing or damaged")
	}
	return content, nil
}
