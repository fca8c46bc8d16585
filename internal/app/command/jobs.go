package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/errkind"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools/jobs"
)

// shownJobLines is how much /jobs ID shows of the end of a job's output.
const shownJobLines = 200

func manageJobs(_ context.Context, e *Env, arguments string) error {
	set := e.Conversation.Jobs()
	action, id := firstWord(arguments)
	switch {
	case action == "":
		return e.show(jobTable(set.List()))
	case action != "stop":
		id = arguments
	case id == "":
		running := slices.DeleteFunc(set.List(), func(job jobs.Info) bool { return !job.Running })
		if len(running) != 1 {
			return errors.New("name a running job, as in /jobs stop 1: /jobs lists them")
		}
		id = strconv.Itoa(running[0].ID)
	}
	number, _ := strconv.Atoi(id) // no job has the number 0
	job := set.Find(number)
	if job == nil {
		return fmt.Errorf("there is no job %.40q: /jobs lists them", id)
	}
	if action == "stop" {
		jobs.Stop(jobs.ErrByUser, job)
		return e.tell("Job %d has ended: %s.", job.ID, job.Info().Ending)
	}
	lines := strings.Split(strings.TrimRight(textsize.Tail(e.Conversation.JobOutput(job), 64<<10), "\n"), "\n")
	output := strings.Join(lines[max(len(lines)-shownJobLines, 0):], "\n")
	return e.show(Output{
		Title: fmt.Sprintf("Job %d (%s)", job.ID, job.Info().State()), Text: job.Command,
		Markdown: defuse.Fenced(cmp.Or(output, "It has printed nothing.")),
	})
}

func jobTable(list []jobs.Info) Output {
	if len(list) == 0 {
		return Output{Text: "There are no background jobs. Ask the model to start a server or a watcher."}
	}
	output := Output{
		Title: "Background jobs", Text: "/jobs ID shows a job's output, and /jobs stop ID stops it.",
		Columns: []string{"Id", "State", "Started", "Command"},
	}
	for _, job := range list {
		output.addRow(strconv.Itoa(job.ID), job.State(), ago(job.Started), textsize.Clip(textfile.FirstLine(job.Command), 80))
	}
	return output
}

// manageJobsInEditor shows the same as one block of Markdown.
func manageJobsInEditor(ctx context.Context, e *Env, arguments string) error {
	plain := *e
	plain.Show = func(events ...event.Event) {
		for _, ev := range events {
			output, _ := ev.(Output) // it shows nothing else
			lines := []string{output.Title, output.Text}
			for _, row := range output.Rows {
				lines = append(lines, strings.Join(row, "  "))
			}
			e.Show(Output{Markdown: defuse.Fenced(strings.TrimSpace(strings.Join(lines, "\n"))) + "\n" + output.Markdown})
		}
	}
	if err := manageJobs(ctx, &plain, arguments); err != nil {
		return errkind.Mark(app.ErrBadCommand, err)
	}
	return nil
}
