package undo

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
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

	Title   string     `json:"title,omitempty"`   // of lineTask
	Head    string     `json:"head,omitempty"`    // of lineTask
	Began   int64      `json:"began,omitempty"`   // of lineTask, by the clock that stamps files
	Steps   []int      `json:"steps,omitempty"`   // of lineUndone and lineRedone, by number
	Skipped []quoted   `json:"skipped,omitempty"` // of lineUndone: the paths that were left as they were
	Entry   int        `json:"entry,omitempty"`   // the action's id in the journal
	Path    quoted     `json:"path,omitempty"`    // if the action can change no other
	Changes []change   `json:"changes,omitempty"` // of lineEnd
	Tests   bool       `json:"tests,omitempty"`   // the action is a test run
	Own     []change   `json:"own,omitempty"`     // of a test run's lineEnd: those changes that count as the task's
	Git     *gitChange `json:"git,omitempty"`     // of lineEnd
	Watched bool       `json:"watched,omitempty"` // of lineEnd: the changes are surely the command's own
}

const (
	lineTask   = "task"
	lineBegin  = "begin"
	lineEnd    = "end"
	lineUndone = "undone"
	lineRedone = "redone"
)

// Task is the record of one task.
type Task struct {
	// ID is the session's, a dot, and the number of the task's entry in the journal.
	ID      string    `json:"id"`
	Session string    `json:"session"`
	Title   string    `json:"title"`
	Time    time.Time `json:"time"`
	Undone  bool      `json:"undone"`

	store     *Store
	head      string
	steps     []step
	open      *line // the action that did not end
	running   bool
	skipped   []quoted // by the last undo
	unwritten []byte   // the end of the log, which the disk has had no room for

	began, lastAction, lastUndo int64
}

func taskID(session string, entry int) string { return session + "." + strconv.Itoa(entry) }

func (s *Store) newTask(id string) *Task {
	session, _, _ := strings.Cut(id, ".")
	return &Task{ID: id, Session: session, store: s}
}

func (t *Task) path(name string) string { return t.store.path("tasks", t.ID, name) }

func (t *Task) append(l line) error {
	encoded, err := json.Marshal(l)
	if err != nil {
		return err
	}
	t.take(encoded)
	// The newline comes first, to end a line that a crash tore.
	t.unwritten = append(append(t.unwritten, '\n'), encoded...)
	if err = t.writeLog(); err != nil && l.Kind == lineBegin { // the action will not run
		t.unwritten, t.open = nil, nil
	}
	return err
}

// writeLog brings the log up to date, and goes on where it stopped if an earlier try failed.
func (t *Task) writeLog() error {
	if len(t.unwritten) == 0 {
		return nil
	}
	log, err := os.OpenFile(t.path("log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	n, err := log.Write(t.unwritten)
	t.unwritten = t.unwritten[n:]
	return errors.Join(err, log.Sync(), log.Close())
}

// mark notes that steps have been undone or redone.
func (t *Task) mark(kind string, steps []step, skipped ...quoted) error {
	if len(steps) == 0 {
		return nil
	}
	l := line{Kind: kind, Time: time.Now().UnixNano(), Skipped: skipped}
	for _, s := range steps {
		l.Steps = append(l.Steps, s.number)
	}
	return t.append(l)
}

// take adds a line of the log to t, unless it is torn.
func (t *Task) take(text []byte) {
	var l line
	if json.Unmarshal(text, &l) != nil {
		return
	}
	switch l.Kind {
	case lineTask:
		t.Title, t.head, t.Time, t.began = l.Title, l.Head, time.Unix(0, l.Time), l.Began
	case lineBegin:
		t.open, t.lastAction = &l, l.Time
	case lineEnd:
		if l.Tests && (len(l.Own) > 0 || l.Git != nil) {
			own := line{Kind: lineEnd, Time: l.Time, Entry: l.Entry, Changes: l.Own, Git: l.Git, Watched: true}
			t.steps, l.Git = append(t.steps, step{line: own, number: len(t.steps), ofTests: true}), nil
		}
		t.steps, t.open = append(t.steps, step{line: l, number: len(t.steps)}), nil
	case lineUndone, lineRedone:
		for _, n := range l.Steps {
			if n >= 0 && n < len(t.steps) && t.steps[n].undone() == (l.Kind == lineRedone) {
				t.steps[n].toggled = append(t.steps[n].toggled, l.Time)
			}
		}
		if l.Kind == lineUndone {
			t.lastUndo, t.skipped = l.Time, l.Skipped
		}
	}
}

func (s *Store) readTask(id string) (*Task, error) {
	t := s.newTask(id)
	log, err := os.ReadFile(t.path("log"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	for text := range bytes.Lines(log) {
		t.take(text)
	}
	t.Undone = t.lastUndo != 0 && t.open == nil && !changed(t.applied()...)
	return t, nil
}

// step is an action that ended.
type step struct {
	line
	number int // among those of its task, from 0
	// toggled holds the times at which it was taken back, made again, taken back and so on.
	toggled []int64
	ofTests bool // it is what a test run did to source files, which counts as an action
}

func (s step) undone() bool { return len(s.toggled)%2 == 1 }

func (s step) undoneAt(moment int64) bool {
	before, _ := slices.BinarySearch(s.toggled, moment)
	return before%2 == 1
}

func isTests(s step) bool  { return s.Tests }
func isAction(s step) bool { return !s.Tests }

func only(steps []step, keep func(step) bool) []step {
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return !keep(s) })
}

// applied gives the steps that have not been taken back.
func (t *Task) applied() []step { return only(t.steps, func(s step) bool { return !s.undone() }) }

// shown gives the steps that an undo would take back, or once there are none, those that the last one did.
func (t *Task) shown() []step {
	if !t.Undone {
		return t.applied()
	}
	return only(t.steps, func(s step) bool { return s.undone() && s.toggled[len(s.toggled)-1] == t.lastUndo })
}

// changed does not count the caches that running anything leaves behind.
func changed(steps ...step) bool {
	for _, changes := range historyOf(only(steps, isAction)) {
		if slices.ContainsFunc(changes, func(c change) bool { return c.After.Gap != derived }) {
			return true
		}
	}
	return len(netRefs(steps)) > 0
}

// everChanged reports whether the task ever changed something, if only to change it back.
func (t *Task) everChanged() bool {
	return slices.ContainsFunc(t.steps, func(s step) bool { return changed(s) })
}
