package session

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/parallel"
)

// ErrNotRunning means that a message had no task to go to, and was not kept.
var ErrNotRunning = errors.New("no task is running in the session")

// Abort is the Turn of a Message that stops the task.
const Abort = "abort"

// Message is what another process has to say to a running task.
type Message struct {
	Turn string `json:"turn"` // Steering, FollowUp or Abort
	Text string `json:"text,omitempty"`
}

// A message is a file in the inbox. The listener takes it by renaming it and the
// sender takes it back by removing it, so only one of them can. The journal is the receipt.
const posted, taken, listening = ".posted", ".taken", "listening"

const (
	listenEvery = 50 * time.Millisecond
	// betweenTasks is how long a sender waits for an open session to begin a task.
	betweenTasks = 3 * time.Second
	// takenWithin is how long it waits for a listener, which may be suspended.
	takenWithin = 10 * time.Second
)

func inboxOf(journal string) string { return strings.TrimSuffix(journal, extension) + ".inbox" }

// Running reports whether a task of the session listens for messages.
func (s Saved) Running() bool { return isLocked(filepath.Join(inboxOf(s.Path), listening)) }

// Listen hands receive each message that is sent to the session until stop has returned.
// It must have journalled a text by the time that it returns.
func (j *Journal) Listen(receive func(Message)) (stop func(), err error) {
	if j.file == nil {
		return func() {}, nil
	}
	inbox := inboxOf(j.Path())
	if isLocked(filepath.Join(inbox, listening)) { // for a task that is running, beside which no other can
		return func() {}, nil
	}
	if err := errors.Join(os.RemoveAll(inbox), os.MkdirAll(inbox, 0o700)); err != nil {
		return nil, err
	}
	lock, err := openLocked(filepath.Join(inbox, listening), os.O_CREATE)
	if err != nil {
		return nil, err
	}
	quit := make(chan struct{})
	go func() {
		for tick := time.Tick(listenEvery); ; {
			select {
			case <-tick:
				_ = parallel.Guard(func() { collect(inbox, receive) }) // the sender finds no receipt
			case <-quit:
				return
			}
		}
	}()
	return func() {
		quit <- struct{}{}
		_, _ = os.RemoveAll(inbox), closeLocked(lock) // the next listener clears what stays
	}, nil
}

// collect leaves what it cannot read to its sender, who will find no receipt.
func collect(inbox string, receive func(Message)) {
	files, _ := os.ReadDir(inbox)
	for _, file := range files {
		name, ok := strings.CutSuffix(filepath.Join(inbox, file.Name()), posted)
		if !ok || os.Rename(name+posted, name+taken) != nil {
			continue
		}
		var m Message
		if data, err := os.ReadFile(name + taken); err == nil && json.Unmarshal(data, &m) == nil {
			receive(m)
		}
		if m.Turn != Abort { // whose sender waits for the task's end
			_ = os.Remove(name + taken)
		}
	}
}

// Send gives m to the session's running task. It returns nil once the text is in
// the journal, or the task has stopped. After an error the text is not there.
func (s Saved) Send(ctx context.Context, m Message) error {
	m.Text = strings.ToValidUTF8(strings.TrimSpace(m.Text), "\uFFFD")
	before, err := Read(s.Path)
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(betweenTasks); s.InUse() && time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(listenEvery) {
		if !s.Running() {
			continue
		}
		failure := s.post(ctx, m)
		after, err := Read(s.Path)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(after[min(len(before), len(after)):], m.receipt) {
			return nil
		} else if failure != nil && !errors.Is(failure, fs.ErrNotExist) && s.Running() { // an inbox goes with its task
			return failure
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return ErrNotRunning
}

func (m Message) receipt(e Entry) bool {
	if m.Turn == Abort {
		return e.Kind == Done && e.Status == "interrupted"
	}
	return e.Kind == Queued && e.Turn == m.Turn && e.Text == m.Text
}

// post returns once the listener has dealt with m, or never will.
func (s Saved) post(ctx context.Context, m Message) error {
	name := filepath.Join(inboxOf(s.Path), fmt.Sprintf("%020d-%s", time.Now().UnixNano(), rand.Text()))
	data, _ := json.Marshal(m) // two strings
	if err := disk.WriteAtomic(name+posted, false, data); err != nil {
		return err
	}
	exists := func(state string) bool {
		_, err := os.Lstat(name + state)
		return err == nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, takenWithin, errors.New("the session's process does not answer, so nothing was sent: is it suspended?"))
	defer cancel()
	for exists(posted) && s.Running() && ctx.Err() == nil {
		time.Sleep(listenEvery / 5)
	}
	if os.Remove(name+posted) == nil {
		return context.Cause(ctx)
	}
	for exists(taken) && s.Running() {
		time.Sleep(listenEvery / 5)
	}
	return nil
}
