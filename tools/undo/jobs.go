package undo

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/tools/writes"
)

// JobWrites precedes a write by a background job. Once the task has acted, what jobs do to the project's files counts
// as a command of its own, which begins with the first such write and ends with [Recorder.Settle].
// Ignored files are left out: a server's caches, logs and database are no work of the task's.
func (r *Recorder) JobWrites(op writes.Op, absolute string) {
	s := r.task.store
	name, inside := disk.Below(s.root, absolute)
	if r.heartbeat == nil || !inside {
		return
	}
	if r.jobs == nil {
		if r.last[name].Ignored && r.last[name].Kind != folder || slices.ContainsFunc(parents(name), func(dir string) bool { return r.last[dir].Gap != "" }) {
			return
		}
		before, err := r.survey(context.Background())
		if err != nil { // a job cannot be kept from running, as an action is
			return
		}
		r.jobs = &underWay{line: line{Time: time.Now().UnixNano()}, before: before, claims: new(Claims)}
		r.jobs.claims.begin(&s.worktree, before, "", "")
		r.jobs.claims.rescued.room = 0
		r.jobs.claims.Watching()
	}
	r.jobs.claims.Before(op, absolute)
}

// Settle puts on record what jobs have written. While an action is under way it waits for a later call.
func (r *Recorder) Settle() error {
	if r.jobs == nil || r.task.open != nil {
		return nil
	}
	u := *r.jobs
	r.jobs = nil
	if n := len(r.task.steps); n > 0 {
		u.Entry = r.task.steps[n-1].Entry
	}
	end, after, err := r.task.outcome(context.Background(), u)
	r.last = after
	end.Changes = slices.DeleteFunc(end.Changes, func(c change) bool { return incidental([]change{c}) || c.gap() == derived })
	if len(end.Changes) == 0 {
		return err
	}
	r.touch(end.Changes)
	return errors.Join(err, r.task.store.flush(), r.task.append(end))
}
