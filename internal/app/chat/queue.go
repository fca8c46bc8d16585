package chat

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/errkind"
)

// job is one thing that the user has asked for.
type job struct {
	run     func(context.Context) error
	input   Input      // to give back if its turn never comes
	task    bool       // it lasts as long as a model or a command likes
	plain   *loop.Task // its message, if that has no brief and so can join a running task
	opening bool       // it opens the chat, and Stop leaves it alone

	stop     context.CancelFunc
	stopped  bool
	returned []Input // go back to the user when it has ended
}

// notTaken marks a job's error so that the queue gives its input back. It keeps nil.
func notTaken(err error) error {
	if err == nil {
		return nil
	}
	return errkind.Mark(command.ErrNotTaken, err)
}

// lane runs jobs one after another, and has no goroutine while there is none.
type lane struct {
	now     *job
	waiting []*job
}

// jobs lists the running one too.
func (l *lane) jobs() []*job {
	if l.now == nil {
		return l.waiting
	}
	return append([]*job{l.now}, l.waiting...)
}

// inputs are what the user entered for the jobs that wait.
func (l *lane) inputs() (inputs []Input) {
	for _, j := range l.waiting {
		if j.input.Text != "" {
			inputs = append(inputs, j.input)
		}
	}
	return inputs
}

// clear drops the jobs that wait, and returns their inputs.
func (l *lane) clear() []Input {
	inputs := l.inputs()
	l.waiting = nil
	return inputs
}

// queue runs the user's jobs. All its methods but abandon need the lock that update takes.
type queue struct {
	out     *outbox
	life    context.Context
	guard   panicGuard
	update  func(change func())
	ended   func(context.Context, error) // called after each job, without the lock
	workers sync.WaitGroup

	main lane // has all that changes the conversation
	side lane // has what only looks, while the main lane is taken
}

// push adds a job to the main lane.
func (q *queue) push(j *job) { q.pushTo(&q.main, j) }

func (q *queue) pushTo(l *lane, j *job) {
	if q.life.Err() == nil {
		l.waiting = append(l.waiting, j)
		q.advance(l)
	}
}

// advance starts the lane's next job, if the lane is free.
func (q *queue) advance(l *lane) {
	if l.now != nil || len(l.waiting) == 0 || q.life.Err() != nil {
		return
	}
	j := l.waiting[0]
	ctx, stop := context.WithCancel(q.life)
	l.now, l.waiting, j.stop = j, l.waiting[1:], stop
	q.spawn(func() {
		defer stop()
		err := j.run(ctx)
		if errors.Is(err, command.ErrNotTaken) {
			q.abandon(ctx, j.input)
		}
		q.ended(ctx, err)
		q.update(func() {
			q.giveBack(j.returned)
			l.now = nil
			q.advance(l)
		})
	})
}

// spawn runs work on a goroutine that [Chat.Close] waits for.
func (q *queue) spawn(work func()) { q.workers.Go(func() { q.guard.run(work) }) }

// busy reports whether there is a job that stop would end.
func (q *queue) busy() bool {
	return slices.ContainsFunc(slices.Concat(q.main.jobs(), q.side.jobs()), func(j *job) bool { return !j.opening })
}

// working reports whether a task runs or waits that has not been stopped.
func (q *queue) working() bool {
	return slices.ContainsFunc(q.main.jobs(), func(j *job) bool { return j.task && !j.stopped })
}

// stop cancels the running jobs, and gives back those that wait.
func (q *queue) stop() {
	for _, l := range []*lane{&q.main, &q.side} {
		inputs := l.clear()
		if l.now == nil || l.now.opening {
			q.giveBack(inputs)
			continue
		}
		l.now.returned, l.now.stopped = append(l.now.returned, inputs...), true
		l.now.stop()
	}
}

// abandon has the main lane's job give inputs back, and with them all that was to follow it. If the job was stopped,
// what waits was entered since, and stays.
func (q *queue) abandon(ctx context.Context, inputs ...Input) {
	q.update(func() {
		j := q.main.now
		j.returned = slices.Concat(inputs, j.returned)
		if ctx.Err() == nil {
			j.returned = append(j.returned, q.main.clear()...)
		}
	})
}

// giveBack puts inputs in the client's editor, as one draft.
func (q *queue) giveBack(inputs []Input) {
	draft := command.Request{Action: command.Draft}
	var texts []string
	for _, input := range inputs {
		if input.Text != "" {
			texts, draft.Images = append(texts, input.Text), append(draft.Images, input.Images...)
			draft.Files = append(draft.Files, input.Files...)
		}
	}
	if texts != nil {
		draft.Text = strings.Join(texts, "\n\n")
		q.out.put(draft)
	}
}
