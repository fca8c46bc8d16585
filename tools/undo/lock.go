package undo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/lode/lode/internal/lifeline"
)

var errRunning = errors.New("still running")

// use keeps the records from being pruned until the lock is closed. A store that does not exist yet needs none.
func (s *Store) use() (*flock.Flock, error) {
	lock := flock.New(s.path("lock"))
	if err := lock.RLock(); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return lock, nil
}

// lockTask takes a task's record for the caller alone, or fails with errRunning.
func (s *Store) lockTask(id string) (*flock.Flock, error) {
	lock := flock.New(s.path("tasks", id, "alive"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("task %s is %w: stop it first", id, errRunning)
	}
	return lock, err
}

// heartbeat holds a running task's lock, and makes the file's time that of this process's death. That time
// tells a killed command's changes from the user's later ones. A shell that outlives the process gives the
// moment; should it die too, the last beat gives the second.
type heartbeat struct {
	file    *os.File
	shell   *lifeline.Line
	stopped chan struct{}
}

// lockHeartbeat does without package flock, which hides its descriptor: the shell must inherit the lock,
// so that nobody reads the time before the shell has set it.
func lockHeartbeat(path string) (*heartbeat, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(file.Fd()), unix.LOCK_EX)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return &heartbeat{file: file, stopped: make(chan struct{})}, nil
}

// beat notes that the task is alive, and returns the time by the clock that stamps files.
func (h *heartbeat) beat() (int64, error) {
	if _, err := h.file.WriteAt([]byte("\n"), 0); err != nil {
		return 0, err
	}
	info, err := h.file.Stat()
	if err != nil {
		return 0, err
	}
	return info.ModTime().UnixNano(), nil
}

func (h *heartbeat) start() {
	h.shell = lifeline.HoldFiles([]*os.File{h.file}, "echo >&3")
	go func() {
		for {
			select {
			case <-time.After(time.Second):
				_, _ = h.beat() // the next action reports a failing disk
			case <-h.stopped:
				return
			}
		}
	}()
}

func (h *heartbeat) stop() error {
	close(h.stopped)
	_, _ = h.beat() // an action whose end could not be written lasted until now
	h.shell.Release()
	return h.file.Close()
}
