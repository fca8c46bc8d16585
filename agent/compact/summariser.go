package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/parallel"
)

// summariser has one summary written at a time, on a goroutine of its own.
type summariser struct {
	recorder *event.Recorder
	job      atomic.Pointer[job] // the one whose outcome has not been collected
	writing  atomic.Int32        // how many requests are on their way

	// The rest belongs to whoever runs the task.
	model  Model
	meter  *budget.Meter
	failed failures
}

// failures describes the summaries that have failed in a row.
type failures struct {
	times     int
	flaw      string // of the last, if it was rejected
	at        int    // the length of the conversation then
	inThisRun bool
}

// job is one request for a summary.
type job struct {
	*draft
	cancel  func()
	callOff func() // cancels it, unless it has begun
	done    chan struct{}

	// The goroutine owns these until done is closed.
	events []event.Summary
	reply  llm.Reply
	err    error
}

func (s *summariser) pending() int {
	if job := s.job.Load(); job != nil {
		return job.tokens()
	}
	return 0
}

func (s *summariser) afford(d *draft) error { return s.meter.Afford(d.tokens() + s.pending()) }

// launch starts on d after a delay. What becomes of it is for collect to report.
func (s *summariser) launch(d *draft, delay time.Duration) *job {
	ctx, cancel := context.WithCancel(context.Background())
	resting, callOff := context.WithTimeout(ctx, delay)
	j, model := &job{draft: d, cancel: cancel, callOff: callOff, done: make(chan struct{})}, s.model
	s.job.Store(j)
	started := session.Entry{Kind: session.Summary, Status: session.SummaryStarted, Digest: &d.digest}
	if delay == 0 {
		j.err = s.recorder.Record(started)
	}
	go func() {
		defer close(j.done)
		defer cancel()
		fault := parallel.Guard(func() {
			if delay > 0 {
				<-resting.Done()
				if !errors.Is(resting.Err(), context.DeadlineExceeded) {
					return
				}
				j.err = s.record(j, started)
			}
			if j.err == nil {
				j.err = s.write(ctx, model, j)
			}
		})
		if fault != nil {
			rejected := session.Entry{Kind: session.Summary, Status: session.SummaryRejected, Digest: &j.digest, Text: fault.Error()}
			j.err = cmp.Or(parallel.Catch(func() error { return s.record(j, rejected) }), fault)
		}
	}()
	return j
}

// record journals a step of j at once, and keeps its event for collect.
func (s *summariser) record(j *job, e session.Entry) error {
	recorded, err := s.recorder.RecordQuietly(e)
	step := recorded.(event.Summary)
	step.Usage = j.reply.Usage
	j.events = append(j.events, step)
	return err
}

// write asks the model, and journals a candidate or a rejection.
func (s *summariser) write(ctx context.Context, model Model, j *job) (err error) {
	s.writing.Add(1)
	defer s.writing.Add(-1)
	j.reply, err = model.Aside(ctx, session.Summarise, j.request)
	outcome := session.Entry{Kind: session.Summary, Status: session.SummaryRejected, Digest: &j.digest}
	switch {
	case ctx.Err() != nil:
		outcome.Text, err = "it was stopped", context.Canceled
	case err != nil:
		outcome.Text, err = "the request failed: "+err.Error(), fmt.Errorf("asking for a summary: %w", err)
	default:
		if digest, flaw := j.check(j.reply); flaw == "" {
			outcome.Status, outcome.Digest = session.SummaryCandidate, &digest
		} else {
			outcome.Text, err = flaw, fmt.Errorf("%w: %s", ErrRejected, flaw)
		}
	}
	return cmp.Or(s.record(j, outcome), err)
}

// collect reports and charges a job that has ended.
func (s *summariser) collect() {
	j := s.job.Load()
	if j == nil {
		return
	}
	select {
	case <-j.done:
	default:
		return
	}
	s.job.Store(nil)
	s.meter.ChargeAside(j.reply)
	for _, step := range j.events {
		s.recorder.Publish(step)
	}
	switch {
	case errors.Is(j.err, context.Canceled):
	case j.err != nil:
		s.failed = failures{times: s.failed.times + 1, at: len(s.recorder.History()), inThisRun: true}
		if errors.Is(j.err, ErrRejected) {
			s.failed.flaw = j.events[len(j.events)-1].Reason
		}
	case j.events != nil:
		s.failed = failures{}
	}
}

// await sees the job through, if one has begun. The end of ctx stops it.
func (s *summariser) await(ctx context.Context) error {
	if j := s.job.Load(); j != nil {
		j.callOff()
		defer context.AfterFunc(ctx, j.cancel)()
		<-j.done
		s.collect()
	}
	return ctx.Err()
}

// catchUp takes in what was done in the background. A model that takes one request at a time has to finish that first.
func (s *summariser) catchUp(ctx context.Context) error {
	if s.model.Serial() {
		return s.await(ctx)
	}
	if j := s.job.Load(); j != nil {
		j.callOff()
	}
	s.collect()
	return nil
}
