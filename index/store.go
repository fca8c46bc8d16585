package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/gofrs/flock"

	"github.com/lode/lode/internal/disk"
)

// store is one index's folder on disk.
type store struct {
	dir  string
	root string // what is indexed; the store is removed once that is gone
}

const (
	manifestFile = "manifest"
	listingFile  = "listing"
	lockName     = "lock"
	rootFile     = "lode-root"
)

var errNoIndex = errors.New("there is no index yet")

// DefaultDir is where indexes are kept unless [Options] say otherwise. It need not exist.
func DefaultDir() (string, error) {
	if dir := os.Getenv("LODE_INDEX_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder for the index (%w); set LODE_INDEX_DIR", err)
	}
	return filepath.Join(cache, "lode", "index"), nil
}

func newStore(base, root, variant string) (_ store, err error) {
	if base == "" {
		if base, err = DefaultDir(); err != nil {
			return store{}, err
		}
	}
	base, err = filepath.Abs(base)
	name := strings.Trim(filepath.Base(root), "/.")
	name = fmt.Sprintf("%.40s-%016x", name, xxhash.Sum64String(root+"\x00"+variant))
	return store{dir: filepath.Join(base, name), root: root}, err
}

func (s store) path(name string) string { return filepath.Join(s.dir, name) }

func (s store) has(name string) bool {
	_, err := os.Stat(s.path(name))
	return err == nil
}

func (s store) cannotWrite(err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write the index in %s: %w (LODE_INDEX_DIR names another folder)", filepath.Dir(s.dir), err)
}

// lock makes this the only writer, and says whether there was another.
func (s store) lock(ctx context.Context) (unlock func(), waited bool, err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, false, s.cannotWrite(err)
	}
	lock := flock.New(s.path(lockName))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	}
	if err != nil {
		return nil, false, cmp.Or(ctx.Err(), s.cannotWrite(err))
	}
	if root, _ := os.ReadFile(s.path(rootFile)); string(root) != s.root {
		// The .gitignore keeps an index that lies inside a project from indexing itself.
		err = errors.Join(os.WriteFile(s.path(".gitignore"), []byte("*\n"), 0o600), disk.WriteAtomic(s.path(rootFile), false, []byte(s.root)))
		if err != nil {
			lock.Close()
			return nil, false, s.cannotWrite(err)
		}
	}
	return func() { lock.Close() }, !locked, nil
}

func (s store) manifest() (*manifest, error) {
	data, err := os.ReadFile(s.path(manifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNoIndex
	} else if err != nil {
		return nil, err
	}
	return decodeManifest(data)
}

// commit needs no flush to disk: a manifest that a power cut tears fails its checksum.
func (s store) commit(m *manifest) error {
	return s.cannotWrite(disk.WriteAtomic(s.path(manifestFile), false, m.encode()))
}

// sweep deletes every file that m does not need. Readers that have one open keep it.
func (s store) sweep(m *manifest) {
	keep := map[string]bool{manifestFile: true, listingFile: true, lockName: true, rootFile: true, "": true}
	for _, seg := range m.segments {
		keep[seg.name()] = true
	}
	files, _ := os.ReadDir(s.dir)
	for _, f := range files {
		if stem, _, _ := strings.Cut(f.Name(), "."); !keep[stem] {
			_ = os.Remove(s.path(f.Name())) // what stays is tried again next time
		}
	}
}

// writtenToday lets chores be left to a day's first update.
func (s store) writtenToday() bool {
	const day = 24 * time.Hour
	info, err := os.Stat(s.path(manifestFile))
	return err == nil && info.ModTime().Truncate(day).Equal(time.Now().Truncate(day))
}

// pruneOthers removes the indexes of folders that are gone.
func (s store) pruneOthers() {
	base := filepath.Dir(s.dir)
	others, _ := os.ReadDir(base)
	for _, other := range others {
		dir := filepath.Join(base, other.Name())
		if root, err := os.ReadFile(filepath.Join(dir, rootFile)); err == nil && filepath.IsAbs(string(root)) {
			if _, err := os.Stat(string(root)); errors.Is(err, fs.ErrNotExist) {
				_ = os.RemoveAll(dir)
			}
		}
	}
}

func (s store) size() (bytes int64) {
	files, _ := os.ReadDir(s.dir)
	for _, f := range files {
		if info, err := f.Info(); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}
