package loop

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// ErrSummaryRejected is matched by the error for a summary that failed a check.
var ErrSummaryRejected = errors.New("the summary was rejected")

// recordSummary journals a step, and returns its event.
func (a *Agent) recordSummary(e session.Entry) (Summary, error) {
	e.Kind = session.Summary
	event := Summary{Stage: e.Status, Form: e.Digest.Form, From: e.Digest.From, Through: e.Digest.Through, Reason: e.Text, Room: e.Room}
	if notes := e.Digest.Notes; len(notes) > 0 {
		event.Text = notes[len(notes)-1]
	}
	return event, a.journal.Append(e)
}

// summaryJob is one request for a summary. It runs on a goroutine of its own.
type summaryJob struct {
	draft
	model  Model
	cancel func()
	wake   func() // calls it off, unless it has begun
	done   chan struct{}

	// The goroutine owns these until done is closed.
	events []Summary
	reply  llm.Reply
	err    error
}

// launch starts job after a delay. What becomes of it is for collect to report.
func (r *run) launch(job *summaryJob, delay time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	resting, wake := context.WithTimeout(ctx, delay)
	job.cancel, job.wake, job.done = cancel, wake, make(chan struct{})
	r.context.job.Store(job)
	if delay == 0 {
		event, err := r.recordSummary(session.Entry{Status: session.SummaryStarted, Digest: &job.digest})
		job.err = err
		r.config.Emit(event)
	}
	go func() {
		defer close(job.done)
		defer cancel()
		if delay > 0 {
			if <-resting.Done(); !errors.Is(resting.Err(), context.DeadlineExceeded) {
				return
			}
			job.err = job.record(r.Agent, session.Entry{Status: session.SummaryStarted, Digest: &job.digest})
		}
		if job.err == nil {
			job.err = job.write(ctx, r.Agent)
		}
	}()
}

func (job *summaryJob) record(a *Agent, e session.Entry) error {
	event, err := a.recordSummary(e)
	event.Usage = job.reply.Usage
	job.events = append(job.events, event)
	return err
}

// write asks the model, and journals a candidate or a rejection.
func (job *summaryJob) write(ctx context.Context, a *Agent) (err error) {
	a.context.writing.Add(1)
	defer a.context.writing.Add(-1)
	job.reply, err = a.aside(ctx, job.model, session.Summarise, job.request)
	outcome := session.Entry{Status: session.SummaryRejected, Digest: &job.digest}
	switch {
	case ctx.Err() != nil:
		outcome.Text, err = "it was stopped", context.Canceled
	case err != nil:
		outcome.Text, err = "the request failed: "+err.Error(), fmt.Errorf("asking for a summary: %w", err)
	default:
		digest, flaw := job.check(job.reply)
		if outcome.Text = flaw; flaw == "" {
			outcome.Status, outcome.Digest = session.SummaryCandidate, &digest
		} else {
			err = fmt.Errorf("%w: %s", ErrSummaryRejected, flaw)
		}
	}
	if failure := job.record(a, outcome); failure != nil {
		return failure
	}
	return err
}

// collect reports and charges a job that has ended.
func (r *run) collect() {
	c := &r.context
	job := c.job.Load()
	if job == nil {
		return
	}
	select {
	case <-job.done:
	default:
		return
	}
	c.job.Store(nil)
	r.pay(job.reply)
	for _, event := range job.events {
		r.config.Emit(event)
	}
	switch {
	case errors.Is(job.err, context.Canceled):
	case job.err != nil:
		c.failures, c.flaw, c.failedAt, c.failedIn = c.failures+1, "", len(r.journal.History()), r.entry
		if errors.Is(job.err, ErrSummaryRejected) {
			c.flaw = job.events[len(job.events)-1].Reason
		}
	case job.events != nil:
		c.failures, c.flaw = 0, ""
	}
}

// await sees the job through, if there is one. An interrupt stops it.
func (r *run) await(ctx context.Context) error {
	if job := r.context.job.Load(); job != nil {
		job.wake()
		defer context.AfterFunc(ctx, job.cancel)()
		<-job.done
		r.collect()
	}
	return ctx.Err()
}
