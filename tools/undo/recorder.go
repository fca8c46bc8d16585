package undo

import (
	"context"
	"errors"
	"maps"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lode/lode/internal/lifeline"
)

// Recorder records the actions of one task. It writes nothing until the first.
type Recorder struct {
	task  *Task
	title string

	inUse, alive *os.File
	stopWatch    func()               // nil until the record is held
	last         tree                 // the latest survey of the whole project
	touched      map[string]bool      // stay covered, ignored or not
	counted      map[[2]string][2]int // lines added and removed, by the hashes of two versions
}

// Action is something that may change files.
type Action struct {
	Entry int    // its id in the journal
	Path  string // the only file that it can change, or ""
	// Tests marks a test run. People edit while they wait for one, so what
	// changes during it is named, and never taken back.
	Tests bool
}

// Record returns a Recorder for the task that begins at this entry of a session's
// journal. It goes on with the task's record if there is one. The caller must close it.
func (s *Store) Record(ctx context.Context, session string, task int, title string) (*Recorder, error) {
	r := &Recorder{task: s.newTask(taskID(session, task)), title: title, touched: map[string]bool{}, counted: map[[2]string][2]int{}}
	if s.Has(session, task) {
		if err := r.start(ctx); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// ID is that of the task.
func (r *Recorder) ID() string { return r.task.ID }

// Has reports whether the task with this whole id is on record.
func (r *Recorder) Has(id string) bool { return r.task.store.has(id) }

// Begin saves what the action may change. The caller calls end after the action, however it went.
func (r *Recorder) Begin(ctx context.Context, a Action) (end func() error, err error) {
	s := r.task.store
	if r.stopWatch == nil {
		if err := r.start(ctx); err != nil {
			return nil, err
		}
	}
	var before tree
	if a.Path != "" {
		r.touched[a.Path] = true
		before, err = s.surveyPath(ctx, a.Path)
	} else {
		before, err = r.survey(ctx)
	}
	if err != nil {
		return nil, err
	}
	if err := writeTree(r.task.path("before"), before); err != nil {
		return nil, err
	}
	began, err := r.beat()
	if err != nil {
		return nil, err
	}
	if err := r.task.append(line{Kind: lineBegin, Time: began, Entry: a.Entry, Path: quoted(a.Path), Tests: a.Tests}); err != nil {
		return nil, err
	}
	return func() error {
		after, err := s.surveyAfter(context.WithoutCancel(ctx), before, a.Path)
		if err != nil {
			return err
		}
		if a.Path == "" {
			r.last = after
		}
		changes := compare(before, after, began)
		r.touch(changes)
		return r.task.append(line{Kind: lineEnd, Entry: a.Entry, Path: quoted(a.Path), Changes: changes, Tests: a.Tests})
	}, nil
}

func (r *Recorder) touch(changes []change) {
	for _, c := range changes {
		if c.Before.Hash != "" || c.After.Hash != "" {
			r.touched[string(c.Path)] = true
		}
	}
}

func (r *Recorder) start(ctx context.Context) (err error) {
	s := r.task.store
	defer func() {
		if err != nil {
			r.inUse.Close()
			r.alive.Close()
		}
	}()
	if err := s.create(); err != nil {
		return err
	}
	if r.inUse, err = lock(s.path("lock"), unix.LOCK_SH); err != nil {
		return err
	}
	// An earlier crash is settled before this task's changes blur it.
	if _, err := s.tasks(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(r.task.path(""), 0o700); err != nil {
		return err
	}
	var t *Task
	if t, r.alive, err = s.hold(ctx, r.task.ID, unix.LOCK_EX); err != nil {
		return err
	}
	now, err := r.beat()
	if err == nil && t.began == 0 {
		err = t.append(line{Kind: lineTask, Time: time.Now().UnixNano(), Began: now, Title: r.title, Head: s.head(ctx)})
	}
	if err != nil {
		return err
	}
	for _, step := range t.steps {
		r.touch(step.Changes)
	}
	r.task, r.stopWatch = t, r.watch()
	return nil
}

func (r *Recorder) survey(ctx context.Context) (tree, error) {
	if r.last == nil {
		r.last, _ = readTree(r.task.store.path("latest")) // without it, every file is read
		stored := map[string]bool{}
		for _, hash := range names(r.task.store.path("objects")) {
			stored[hash] = true
		}
		maps.DeleteFunc(r.last, func(_ string, st state) bool { return !stored[st.Hash] })
	}
	found, err := r.task.store.survey(ctx, r.last, r.touched)
	if err == nil {
		r.last = found
	}
	return found, err
}

// beat notes that the task is alive, and returns the time by the clock that stamps files.
func (r *Recorder) beat() (int64, error) {
	if _, err := r.alive.WriteAt([]byte("\n"), 0); err != nil {
		return 0, err
	}
	info, err := r.alive.Stat()
	if err != nil {
		return 0, err
	}
	return info.ModTime().UnixNano(), nil
}

// watch makes the time of the file alive that of this process's death, which
// parts a killed command's changes from the user's later ones. A shell that
// outlives the process gives the moment; should it die too, a beat gives the second.
func (r *Recorder) watch() (stop func()) {
	witness := lifeline.HoldFiles([]*os.File{r.alive}, "echo >&3")
	stopped, ticker := make(chan struct{}), time.NewTicker(time.Second)
	go func() {
		for {
			select {
			case <-ticker.C:
				_, _ = r.beat() // the next action reports a failing disk
			case <-stopped:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		close(stopped)
		witness.Release()
	}
}

// Close ends the record, and clears out old ones.
func (r *Recorder) Close() error {
	if r.stopWatch == nil {
		return nil
	}
	var err error
	if r.last != nil {
		err = writeTree(r.task.store.path("latest"), r.last)
	}
	r.stopWatch()
	return errors.Join(err, r.alive.Close(), r.inUse.Close(), r.task.store.prune())
}
