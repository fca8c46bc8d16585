package chat

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// job is one thing that the user has asked for.
type job struct {
	run     func(context.Context) error
	input   Input // to give back if its turn never comes
	task    bool  // it lasts as long as a model or a command likes
	plain   bool  // it is a message of words alone, which can steer
	opening bool  // Stop leaves it alone

	stop     context.CancelFunc
	stopped  bool
	returned []Input // go back to the user when it has ended
}

// lane runs jobs one after another, and has no goroutine while there is none.
// The main lane has all that changes the conversation, and the side lane what
// only looks while the main one is taken.
type lane struct {
	now     *job
	waiting []*job
}

func (l *lane) has(test func(*job) bool) bool {
	return l.now != nil && test(l.now) || slices.ContainsFunc(l.waiting, test)
}

// clear empties the queue, and returns what the user had entered.
func (l *lane) clear() (inputs []Input) {
	l.waiting = slices.DeleteFunc(l.waiting, func(j *job) bool {
		if j.input.Text != "" {
			inputs = append(inputs, j.input)
		}
		return !j.opening
	})
	return inputs
}

// push needs the lock.
func (c *Chat) push(l *lane, j *job) {
	if c.life.Err() != nil {
		return
	}
	if l.waiting = append(l.waiting, j); l.now == nil {
		c.advance(l)
	}
}

// advance starts the lane's next job. It needs the lock.
func (c *Chat) advance(l *lane) {
	if len(l.waiting) == 0 || c.life.Err() != nil {
		return
	}
	j := l.waiting[0]
	ctx, stop := context.WithCancel(c.life)
	l.now, l.waiting, j.stop = j, l.waiting[1:], stop
	c.workers.Go(func() {
		defer stop()
		defer c.reportPanic()
		if err := j.run(ctx); err != nil && !errors.Is(err, errDismissed) && ctx.Err() == nil {
			c.fail(err)
		}
		c.measure()
		c.findPlan()
		c.update(func() {
			c.giveBack(j.returned)
			l.now = nil
			c.advance(l)
		})
	})
}

// Stop ends the running task or command. What was waiting for it comes back as a [Draft].
func (c *Chat) Stop() {
	c.update(func() {
		c.turn.close()
		for _, l := range []*lane{&c.main, &c.side} {
			if inputs := l.clear(); l.now == nil || l.now.opening {
				c.giveBack(inputs)
			} else {
				l.now.returned, l.now.stopped = append(l.now.returned, inputs...), true
				l.now.stop()
			}
		}
	})
}

// abandon has the main lane's job give inputs back, and with them all that was
// to follow it. After a Stop, what waits was entered since, and stays.
func (c *Chat) abandon(ctx context.Context, inputs ...Input) {
	c.update(func() {
		j := c.main.now
		if j.returned = slices.Concat(inputs, j.returned); ctx.Err() == nil {
			j.returned = append(j.returned, c.main.clear()...)
		}
	})
}

func (c *Chat) giveBack(inputs []Input) {
	if len(inputs) == 0 {
		return
	}
	draft, texts := Request{Action: Draft}, make([]string, len(inputs))
	for i, input := range inputs {
		texts[i], draft.Images = input.Text, append(draft.Images, input.Images...)
	}
	draft.Text = strings.Join(texts, "\n\n")
	c.out.put(draft)
}
