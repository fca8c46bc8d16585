package session

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// ErrInUse means that another process is writing the journal.
var ErrInUse = errors.New("the session is open in another process")

// lockPatience bounds the wait for those who only look whether a file is locked.
const lockPatience = 5 * time.Second

// openLocked takes a lock that lasts until closeLocked, or the end of the process.
func openLocked(path string, flags int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|flags, 0o600)
	if err != nil {
		return nil, err
	}
	// An owner's lock is exclusive. One that is shared is a look by isLocked, and soon gone.
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(time.Millisecond) {
		if err = flock(file, syscall.LOCK_EX); !errors.Is(err, ErrInUse) || isLocked(path) || time.Now().After(deadline) {
			break
		}
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// closeLocked unlocks first, as a child that is just being started still shares the file.
func closeLocked(file *os.File) error {
	_ = flock(file, syscall.LOCK_UN) // closing does it too
	return file.Close()
}

// isLocked reports whether openLocked holds the file at path.
func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer closeLocked(file) //nolint:errcheck // it was only read
	return errors.Is(flock(file, syscall.LOCK_SH), ErrInUse)
}

func flock(file *os.File, how int) error {
	err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrInUse
	}
	return err
}
