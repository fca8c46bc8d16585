// Package audit keeps audit.jsonl: one line for each thing that lode did on a
// user's behalf, with what allowed it. It holds no prompts, replies or output.
package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/lode/lode/internal/secret"
)

// File is the log's name in its folder. Older lines are in File.1, File.2 and File.3.
const File = "audit.jsonl"

const (
	version  = 1
	maxFile  = 8 << 20
	oldFiles = 3
	// lockWait keeps a process that was suspended with the lock from holding up the others.
	lockWait = 250 * time.Millisecond
)

// Log appends to the audit log. It is safe for concurrent use, by several
// processes too, and holds no file open. A nil Log records nothing.
type Log struct {
	path, project string
	secrets       secret.Finder
	notify        func(string)
	maxFile       int64

	mu     sync.Mutex
	failed sync.Once
}

// Open returns the log in the folder home, for work in project. It touches no
// file. notify is told of the first failure to write, and of no other.
func Open(home, project string, secrets secret.Finder, notify func(string)) *Log {
	return &Log{path: filepath.Join(home, File), project: project, secrets: secrets, notify: notify, maxFile: maxFile}
}

// Check reports why the log that is in home could not be added to. It changes nothing.
func Check(home string) error {
	path := filepath.Join(home, File)
	if info, err := os.Stat(path); err != nil {
		return nil
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

// Write records entry. A failure never stops the caller, and the next Write tries again.
func (l *Log) Write(entry Entry) {
	if l == nil {
		return
	}
	line, err := json.Marshal(struct {
		Version int       `json:"v"`
		Time    time.Time `json:"time"`
		Process int       `json:"pid"`
		Project string    `json:"project"`
		Entry
	}{version, time.Now().UTC().Truncate(time.Millisecond), os.Getpid(), l.project, l.clean(entry)})
	if err == nil {
		err = l.append(append(line, '\n'))
	}
	if err != nil {
		l.failed.Do(func() {
			l.notify(fmt.Sprintf("the audit log cannot be written, and work goes on without it: %v (LODE_AUDIT=false turns it off)", err))
		})
	}
}

// append needs the lock only to rotate and to end a torn line: one write in append mode is never interleaved with another.
func (l *Log) append(line []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(l.path+".lock", flock.SetPermissions(0o600))
	defer lock.Close()
	locked, err := lock.TryLockContext(ctx, time.Millisecond)
	if ctx.Err() != nil {
		err = nil
	}
	if info, absent := os.Stat(l.path); locked && absent == nil && info.Mode().IsRegular() && info.Size()+int64(len(line)) > l.maxFile {
		err = l.rotate()
	}
	return cmp.Or(l.put(line, locked), err)
}

func (l *Log) put(line []byte, repair bool) error {
	file, err := os.OpenFile(l.path, os.O_RDWR|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", l.path)
	case info.Mode()&0o077 != 0:
		if err := file.Chmod(0o600); err != nil {
			return err
		}
	}
	var last [1]byte // a full disk or a power cut may have torn the line before
	if n, _ := file.ReadAt(last[:], info.Size()-1); repair && n == 1 && last[0] != '\n' {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(line)
	return err
}

func (l *Log) rotate() error {
	name := func(age int) string { return fmt.Sprintf("%s.%d", l.path, age) }
	for age := oldFiles; age > 1; age-- {
		if err := os.Rename(name(age-1), name(age)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.Rename(l.path, name(1))
}
