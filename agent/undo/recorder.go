package undo

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Recorder records the actions of one task. It does nothing until the first.
type Recorder struct {
	store   *Store
	session string
	started int64

	inUse, alive *os.File
	stopWatch    func()
	last         tree            // the latest survey of the whole project
	touched      map[string]bool // stay covered, ignored or not
}

// Action is something that may change files.
type Action struct {
	Session, Title string // of its task
	Entry          int    // its id in the journal
	Path           string // the only file that it can change, or ""
	// Tests marks a test run. People edit while they wait for one, so what
	// changes during it is named, and never taken back.
	Tests bool
}

// Record returns a Recorder, which the caller must close.
func (s *Store) Record() *Recorder { return &Recorder{store: s, touched: map[string]bool{}} }

// Begin saves what the action may change. The caller calls end after the action, however it went.
func (r *Recorder) Begin(ctx context.Context, a Action) (end func() error, err error) {
	s := r.store
	if r.session == "" {
		if err := r.start(ctx, a); err != nil {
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
	if err := writeTree(s.path("tasks", r.session, "before"), before); err != nil {
		return nil, err
	}
	began, err := r.beat()
	if err != nil {
		return nil, err
	}
	if err := s.append(r.session, line{Kind: lineBegin, Time: began, Entry: a.Entry, Path: quoted(a.Path), Tests: a.Tests}); err != nil {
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
		for _, c := range changes {
			if c.Before.Hash != "" || c.After.Hash != "" {
				r.touched[string(c.Path)] = true
			}
		}
		return s.append(r.session, line{Kind: lineEnd, Entry: a.Entry, Path: quoted(a.Path), Changes: changes, Tests: a.Tests})
	}, nil
}

func (r *Recorder) start(ctx context.Context, a Action) (err error) {
	s := r.store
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
	if err := os.MkdirAll(s.path("tasks", a.Session), 0o700); err != nil {
		return err
	}
	if r.alive, err = lock(s.path("tasks", a.Session, "alive"), unix.LOCK_EX); err != nil {
		return err
	}
	if r.started, err = r.beat(); err != nil {
		return err
	}
	if err := s.append(a.Session, line{Kind: lineTask, Time: time.Now().UnixNano(), Title: a.Title, Head: s.head(ctx)}); err != nil {
		return err
	}
	r.session, r.stopWatch = a.Session, r.watch()
	return nil
}

func (r *Recorder) survey(ctx context.Context) (tree, error) {
	if r.last == nil {
		r.last, _ = readTree(r.store.path("latest")) // without it, every file is read
		stored := map[string]bool{}
		for _, hash := range names(r.store.path("objects")) {
			stored[hash] = true
		}
		maps.DeleteFunc(r.last, func(_ string, st state) bool { return !stored[st.Hash] })
	}
	found, err := r.store.survey(ctx, r.last, r.touched)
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
	witness := exec.Command("/bin/sh", "-c", "read line; echo")
	witness.Stdout, witness.Dir, witness.Env, witness.SysProcAttr = r.alive, "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	lifeline, err := witness.StdinPipe()
	if err == nil {
		err = witness.Start()
	}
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
		if err == nil {
			lifeline.Close()
			_ = witness.Wait()
		}
	}
}

// Changed lists the files that the task's edits and commands have changed so far, other than caches.
func (r *Recorder) Changed() (paths []string, err error) {
	if r.session == "" {
		return nil, nil
	}
	t, err := r.store.readTask(r.session)
	if err != nil {
		return nil, err
	}
	history := historyOf(t.stepsOf(false))
	for _, name := range sortedKeys(history) {
		// A folder stands for its files if they were not looked at.
		if c := history[name][0]; c.gap() != derived && (c.gap() != "" || c.Before.Hash+c.After.Hash != "") {
			paths = append(paths, c.label())
		}
	}
	return paths, nil
}

// Close ends the record, and clears out old ones.
func (r *Recorder) Close() error {
	if r.session == "" {
		return nil
	}
	var err error
	if r.last != nil {
		err = writeTree(r.store.path("latest"), r.last)
	}
	r.stopWatch()
	return errors.Join(err, r.alive.Close(), r.inUse.Close(), r.store.prune())
}
