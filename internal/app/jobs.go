package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/jobs"
)

// Jobs are the conversation's commands in the background.
func (c *Conversation) Jobs() *jobs.Set { return &c.jobs }

// JobOutput is what is kept of a job's output, without secrets.
func (c *Conversation) JobOutput(job *jobs.Job) string { return c.recorder.Secrets.Mask(job.Output()) }

// announceJob tells the clients of a change.
func (c *Conversation) announceJob(job jobs.Info) {
	c.options.Emit(job)
	if job.Failed {
		c.notify(fmt.Sprintf("background job %d has failed: %s", job.ID, job.Ending))
	}
}

const (
	jobsGoneStatus = "jobs_gone" // of the note that follows
	jobsGoneNote   = "<lode>The background jobs from before this session was resumed have ended. Start again any that you need.</lode>"
	jobsEndedNote  = "<lode>A background job has ended. Its last output:</lode>\n"
)

// tellOfJobs is the step that tells the model of jobs that have ended. News that comes after its answer waits for the next task.
func (c *Conversation) tellOfJobs(l *loop.Loop) loop.Step {
	return func(context.Context) error {
		if c.recorder.History().Answered() {
			return nil
		}
		if c.jobsGone {
			c.jobsGone = false
			if err := c.recorder.Record(session.Entry{Kind: session.Note, Status: jobsGoneStatus, Text: jobsGoneNote}); err != nil {
				return err
			}
		}
		if reports := c.workspace.EndedJobs(l.Scope(c.window.Budget().Result(jobs.MaxRunning))); reports != "" {
			return l.Note(jobsEndedNote + reports)
		}
		return nil
	}
}

// hadJobs reports whether the model of a saved session may think that a job is running.
func hadJobs(history session.History) (had bool) {
	var calls []llm.Call
	for _, e := range history {
		switch {
		case e.Kind == session.Reply:
			calls = e.Reply.Calls
		case e.Kind == session.Note && e.Status == jobsGoneStatus:
			had = false
		case e.Kind == session.Result && e.Tool == "bash" && e.Status == string(tools.OK):
			started := func(call llm.Call) bool { return call.ID == e.CallID && tools.StartsJob(call.Name, call.Arguments) }
			had = had || slices.ContainsFunc(calls, started)
		}
	}
	return had
}
