package session

import (
	"cmp"
	"errors"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// ErrInUse means that another process is writing the journal.
var ErrInUse = errors.New("the session is open in another process")

// lockTimeout bounds the wait for processes that only check whether a file is locked.
const lockTimeout = 5 * time.Second

// lockedFile is open for appending, and locked until closeLocked or the end of the process.
type lockedFile struct {
	*os.File
	lock *flock.Flock
}

func openLocked(path string, flags int) (*lockedFile, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|flags, 0o600)
	if err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetFlag(os.O_WRONLY))
	// An owner's lock is exclusive. A shared one is a check by isLocked, and soon gone.
	for deadline := time.Now().Add(lockTimeout); ; time.Sleep(time.Millisecond) {
		locked, err := lock.TryLock()
		if locked {
			return &lockedFile{file, lock}, nil
		}
		if err != nil || isLocked(path) || time.Now().After(deadline) {
			file.Close()
			return nil, cmp.Or(err, ErrInUse)
		}
	}
}

func closeLocked(file *lockedFile) error { return errors.Join(file.Close(), file.lock.Close()) }

// isLocked reports whether openLocked holds the file at path.
func isLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
