package checkpoint

import (
	"sync/atomic"

	"github.com/lode/lode/tools/writes"
)

// Jobs leads the writes of a conversation's background jobs to the task that is running. Between tasks they are nobody's.
type Jobs struct{ running atomic.Pointer[Task] }

func (j *Jobs) before(op writes.Op, path string) {
	t := j.running.Load()
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if j.running.Load() == t { // it may have closed meanwhile
		t.record.JobWrites(op, path)
	}
}
