package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools/jobs"
	"github.com/lode/lode/tools/shell"
)

type jobArgs struct {
	ID   int  `json:"id,omitempty"`
	Wait int  `json:"wait,omitempty"`
	Stop bool `json:"stop,omitempty"`
}

// firstOutput is how long the call that starts a job waits for it to print, listen or end, unless it says otherwise.
const firstOutput = 5 * time.Second

// jobTool comes and goes with bash.
func (c commands) jobTool() Tool {
	tool := acting("job", c.job)
	tool.Family, tool.Concurrent = "bash", true
	return tool
}

// start runs line as a job, and waits for its first sign of life.
func (c commands) start(ctx context.Context, scope Scope, runner shell.Runner, line string, wait time.Duration) (Output, error) {
	job, err := c.jobs.Start(ctx, c.owner, runner, shell.Command{Line: line, Dir: c.root})
	if err != nil {
		return Output{}, err
	}
	job.Await(ctx, cmp.Or(wait, firstOutput))
	if ctx.Err() != nil { // the model will not learn of it
		jobs.Stop(jobs.ErrStopped, job)
		job.Report()
		return Output{}, ctx.Err()
	}
	output := c.report(scope, job)
	if _, ok := runner.(confined); ok && job.Running() {
		output.Text += "\n[Only commands and tests in the sandbox reach it.]"
	} else if ok && job.Failed() && looksConfined(output.Text) {
		output.Text += sandboxHint
	}
	if job.Failed() {
		output.Status = Failed
	}
	return output, nil
}

func (c commands) job(scope Scope, args jobArgs) (Action, error) {
	wait, err := c.seconds("wait", args.Wait)
	switch {
	case err != nil:
		return Action{}, err
	case args.ID == 0 && (args.Stop || wait > 0):
		return Action{}, errors.New("id is missing. " + c.listJobs())
	case args.ID == 0:
		return Action{Effect: Looks, Subject: "list", Run: func(context.Context) (Output, error) { return success(c.listJobs()), nil }}, nil
	}
	job := c.jobs.Find(args.ID)
	if job == nil || job.Owner != c.owner {
		return Action{}, fmt.Errorf("you have no job %d. %s", args.ID, c.listJobs())
	}
	subject := fmt.Sprintf("%d: %s", job.ID, title(job))
	if args.Stop {
		subject = "stop " + subject
	}
	return Action{Effect: Looks, Subject: subject, Run: func(ctx context.Context) (Output, error) {
		waits := wait > 0 && job.Running()
		job.Await(ctx, wait)
		if ctx.Err() != nil {
			return Output{}, ctx.Err()
		}
		if args.Stop {
			jobs.Stop(jobs.ErrStopped, job)
		}
		output := c.report(scope, job)
		output.Progress = output.Progress || waits
		return output, nil
	}}, nil
}

// report gives what the job has printed since the last one, and how it stands.
func (c commands) report(scope Scope, job *jobs.Job) Output {
	info, text := job.Report()
	output := c.shorten(scope, strings.TrimRight(text, "\n"), Failed) // for which more of the end is kept
	output.Status, output.Progress = OK, text != ""
	output.Text = fmt.Sprintf("%s\n[Job %d: %s]", cmp.Or(output.Text, "[No new output.]"), info.ID, info.State())
	return output
}

func (c commands) listJobs() string {
	text := ""
	for _, job := range c.jobs.Of(c.owner) {
		text += fmt.Sprintf("\nJob %d (%s): %s", job.ID, title(job), job.Info().State())
	}
	return cmp.Or(strings.TrimSpace(text), "There are no jobs.")
}

// title is never cut within a word, which may be a secret that is then not known for one.
func title(job *jobs.Job) string {
	line := textfile.FirstLine(job.Command)
	if head := textsize.Head(line, 100); head != line {
		return head[:strings.LastIndexByte(head, ' ')+1] + "…"
	}
	return line
}

// EndedJobs reports, for the model, those of its jobs whose end it has not heard of. It is empty if there are none.
func (w *Workspace) EndedJobs(scope Scope) string {
	var reports []string
	c := w.commands()
	scope.KeepsCuts = false
	for _, job := range c.jobs.Of(c.owner) {
		if job.EndUnreported() {
			reports = append(reports, c.report(scope, job).Text)
		}
	}
	return strings.Join(reports, "\n\n")
}

// StartsJob reports whether a call asks for a job.
func StartsJob(tool, arguments string) bool {
	args, err := Decode[sandboxedArgs](tool, arguments)
	return tool == "bash" && err == nil && args.Background
}
