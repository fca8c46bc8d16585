package undo

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// Recorder records the actions of one task. It writes nothing until the first.
type Recorder struct {
	task  *Task
	title string

	inUse     *flock.Flock
	heartbeat *heartbeat           // nil until the first action
	last      tree                 // the latest survey of the whole project
	touched   map[string]bool      // stay covered, ignored or not
	counted   map[[2]string][2]int // lines added and removed, by the hashes of two versions
	jobs      *underWay            // what background jobs are writing, if anything
}

// Action is something that may change files.
type Action struct {
	Entry int    // its id in the journal
	Path  string // the only file that it can change, or ""
	Edit  *Edit  // if not nil, what it does to that file
	// Tests marks a test run. People edit while they wait for one, so what changes during it is only named,
	// unless it is known that the tests rewrote a source file.
	Tests bool
	// Command is the line that a command runs. Claims, if not nil, is to observe it.
	Command string
	Claims  *Claims
}

// Edit is known to write just Content, or nothing if it has Failed by its end. Whatever else the file then holds,
// as after an editor's save or a formatter, is someone else's.
type Edit struct {
	Content []byte
	Failed  bool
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
	if r.heartbeat == nil {
		if err := r.start(ctx); err != nil {
			return nil, err
		}
	}
	// Until the last action's end is written, its change can be worked out only from the files that are replaced here.
	if err := cmp.Or(r.Settle(), r.task.writeLog()); err != nil {
		return nil, err
	}
	u := underWay{line: line{Kind: lineBegin, Entry: a.Entry, Path: quoted(a.Path), Tests: a.Tests}, command: a.Command, claims: a.Claims, edit: a.Edit}
	if a.Path != "" {
		r.touched[a.Path] = true
		u.before, err = s.surveyPaths(ctx, a.Path)
	} else {
		u.before, err = r.survey(ctx)
	}
	if err != nil {
		return nil, err
	}
	saved := []string{r.task.path(beforeFile)}
	if a.Path == "" {
		u.repo, saved = s.repository(ctx, true), append(saved, r.task.path(refsFile))
		err = writeGob(r.task.path(refsFile), u.repo)
	}
	os.Remove(r.task.path(claimsFile))
	if err := cmp.Or(err, writeGob(r.task.path(beforeFile), u.before), s.flush(saved...)); err != nil {
		return nil, err
	}
	if u.Time, err = r.heartbeat.beat(); err != nil {
		return nil, err
	}
	if err := r.task.append(u.line); err != nil {
		return nil, err
	}
	if a.Claims != nil {
		a.Claims.begin(&s.worktree, u.before, u.repo.CommonDir, r.task.path(claimsFile))
		if a.Tests { // the ignored files that they replace are a build's
			a.Claims.rescued.room = 0
		}
	}
	return func() error {
		end, after, err := r.task.outcome(context.WithoutCancel(ctx), u)
		if a.Path == "" {
			r.last = after
		}
		r.touch(end.Changes)
		return errors.Join(err, s.flush(), r.task.append(end))
	}, nil
}

func (r *Recorder) touch(changes []change) {
	for _, c := range changes {
		if c.Before.Hash+c.After.Hash != "" && c.Before.Time == 0 { // what was rescued can be again
			r.touched[string(c.Path)] = true
		}
	}
}

// start takes the locks, and begins the task's record or goes on with it.
func (r *Recorder) start(ctx context.Context) (err error) {
	s := r.task.store
	if err := s.create(); err != nil {
		return err
	}
	if r.inUse, err = s.use(); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			r.inUse.Close()
		}
	}()
	// Records that a crash cut short are completed first, or this task's changes would count as theirs.
	if _, err := s.tasks(ctx); err != nil {
		return err
	}
	alive, err := lockHeartbeat(r.task.path("alive"))
	if err != nil {
		return err
	}
	t, err := s.loadTask(ctx, r.task.ID)
	var now int64
	if err == nil {
		now, err = alive.beat()
	}
	if err == nil && t.began == 0 {
		err = t.append(line{Kind: lineTask, Time: time.Now().UnixNano(), Began: now, Title: r.title, Head: s.repository(ctx, false).position()})
	}
	if err != nil {
		alive.file.Close()
		return err
	}
	for _, step := range t.steps {
		r.touch(step.Changes)
	}
	alive.start()
	r.task, r.heartbeat = t, alive
	return nil
}

func (r *Recorder) survey(ctx context.Context) (tree, error) {
	if r.last == nil {
		r.last, _ = readGob[tree](r.task.store.path("latest")) // without it, every file is read
		stored := r.task.store.stored()
		maps.DeleteFunc(r.last, func(_ string, st state) bool { return !stored(st.Hash, st.Size) })
	}
	found, err := r.task.store.survey(ctx, r.last, r.touched)
	if err == nil {
		r.last = found
	}
	return found, err
}

// Close ends the record, and clears out old ones.
func (r *Recorder) Close() error {
	if r.heartbeat == nil {
		return nil
	}
	err := errors.Join(r.Settle(), r.task.writeLog())
	if r.last != nil {
		err = errors.Join(err, writeGob(r.task.store.path("latest"), r.last))
	}
	return errors.Join(err, r.heartbeat.stop(), r.inUse.Close(), r.task.store.prune())
}
