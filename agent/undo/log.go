package undo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// quoted is a path that survives JSON even if it is not UTF-8.
type quoted string

func (q quoted) MarshalText() ([]byte, error) {
	text := strconv.Quote(string(q))
	return []byte(text[1 : len(text)-1]), nil
}

func (q *quoted) UnmarshalText(text []byte) error {
	name, err := strconv.Unquote(`"` + string(text) + `"`)
	*q = quoted(name)
	return err
}

// line is a line of a task's log.
type line struct {
	Kind string `json:"kind"`
	Time int64  `json:"time,omitempty"` // Unix nanoseconds

	Title   string   `json:"title,omitempty"`   // of lineTask
	Head    string   `json:"head,omitempty"`    // of lineTask
	Entry   int      `json:"entry,omitempty"`   // the action's id in the journal
	Path    quoted   `json:"path,omitempty"`    // if the action can change no other
	Changes []change `json:"changes,omitempty"` // of lineEnd
	Tests   bool     `json:"tests,omitempty"`   // the action is a test run
}

const (
	lineTask   = "task"
	lineBegin  = "begin"
	lineEnd    = "end"
	lineUndone = "undone"
)

// Task is the record of one task.
type Task struct {
	Session string    `json:"session"`
	Title   string    `json:"title"`
	Time    time.Time `json:"time"`
	Undone  bool      `json:"undone"`

	store   *Store
	head    string
	steps   []line // one for each action that ended
	open    *line  // the action that did not
	running bool
}

func (s *Store) append(session string, l line) error {
	encoded, err := json.Marshal(l)
	if err != nil {
		return err
	}
	log, err := os.OpenFile(s.path("tasks", session, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	// The newline comes first, to end a line that a crash tore.
	_, err = log.Write(append([]byte("\n"), encoded...))
	return errors.Join(err, log.Sync(), log.Close())
}

func (s *Store) readTask(session string) (*Task, error) {
	log, err := os.ReadFile(s.path("tasks", session, "log"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	t := &Task{Session: session, store: s}
	for text := range bytes.Lines(log) {
		var l line
		if json.Unmarshal(text, &l) != nil {
			continue
		}
		switch l.Kind {
		case lineTask:
			t.Title, t.head, t.Time = l.Title, l.Head, time.Unix(0, l.Time)
		case lineBegin:
			t.open = &l
		case lineEnd:
			t.steps, t.open = append(t.steps, l), nil
		case lineUndone:
			t.Undone = true
		}
	}
	return t, nil
}

// tasks lists the records, newest first, and completes those that a crash cut short.
func (s *Store) tasks(ctx context.Context) ([]*Task, error) {
	var tasks []*Task
	for _, session := range names(s.path("tasks")) {
		if info, err := os.Stat(s.path("tasks", session)); err != nil || !info.IsDir() {
			continue
		}
		t, err := s.settle(ctx, session)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	slices.SortFunc(tasks, func(a, b *Task) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.Session, b.Session)) })
	return tasks, nil
}

func (s *Store) settle(ctx context.Context, session string) (*Task, error) {
	alive, err := lock(s.path("tasks", session, "alive"), unix.LOCK_EX|unix.LOCK_NB)
	running := errors.Is(err, unix.EWOULDBLOCK)
	if err != nil && !running {
		return nil, err
	}
	defer alive.Close()
	t, err := s.readTask(session)
	if err != nil {
		return nil, err
	}
	if t.running = running; running || t.open == nil {
		return t, nil
	}
	info, err := alive.Stat()
	if err != nil {
		return nil, err
	}
	changes, err := s.salvage(ctx, t, info.ModTime().UnixNano())
	if err != nil {
		return nil, err
	}
	end := line{Kind: lineEnd, Entry: t.open.Entry, Changes: changes, Path: t.open.Path, Tests: t.open.Tests}
	t.steps, t.open = append(t.steps, end), nil
	return t, s.append(session, end)
}

// salvage works out what the action that was under way did until the task
// died. A file that was written later is not laid to its charge. A deletion has
// no time, and is: bringing a file back loses nothing.
func (s *Store) salvage(ctx context.Context, t *Task, died int64) ([]change, error) {
	before, err := readTree(s.path("tasks", t.Session, "before"))
	if err != nil { // one damaged record must not bar the others
		return []change{{Path: ".", Before: state{Kind: other, Gap: "the record of the last action is damaged"}}}, nil
	}
	after, err := s.surveyAfter(ctx, before, string(t.open.Path))
	if err != nil {
		return nil, err
	}
	changes := compare(before, after, t.open.Time)
	for i, c := range changes {
		if c.After.Stamp.Changed > died && (c.After.Kind != folder || c.Before.Hash == "") {
			changes[i].Before = c.Before.without(unclaimed)
		}
	}
	return changes, nil
}

// surveyAfter covers all that before did, even what has since become ignored.
func (s *Store) surveyAfter(ctx context.Context, before tree, only string) (tree, error) {
	if only != "" {
		return s.surveyPath(ctx, only)
	}
	saved := make(map[string]bool, len(before))
	for name, st := range before {
		if st.Hash != "" {
			saved[name] = true
		}
	}
	return s.survey(ctx, before, saved)
}
