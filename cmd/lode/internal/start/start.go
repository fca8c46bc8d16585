// Package start has the commands to start with: index, search, run and eval.
package start

import (
	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/cmd/lode/internal/task"
	"github.com/lode/lode/internal/config"
)

// Commands returns those that the help lists under "Start here".
func Commands(env *cli.Env) []*cobra.Command {
	return []*cobra.Command{newIndex(env), NewSearch(env), newRun(env), newEval(env)}
}

type runOptions struct{ task.Options }

func newRun(env *cli.Env) *cobra.Command {
	o := &runOptions{Options: task.Options{Env: env}}
	cmd := &cobra.Command{
		Use:   "run [TASK]",
		Short: "Carry out a task: retrieve code, edit it, and run the tests",
		Long: `Carry out a task. The model starts with the code that best matches the task.
When it has changed files the tests run, and a failure goes back to it.

Edits and commands ask first, and lode undo takes them back. Exit 0 means that
the model finished and the tests, if any ran, passed. Tests that failed before
the task are reported and left alone, unless the task is about them.

With --continue or --resume the task joins a saved session, or without a task
the session's unfinished one goes on.`,
		Example: `  lode run "accept days in ParseDuration"
  lode run --continue "now weeks too"
  lode run --yes -m openai:NAME --base-url http://localhost:8080/v1 - < task.md`,
		RunE: o.run,
	}
	o.AddFlags(cmd, config.Keys()...)
	o.ResumeFlags(cmd)
	o.ApprovalFlags(cmd)
	o.RememberFlag(cmd, false)
	return cmd
}

func (o *runOptions) run(cmd *cobra.Command, args []string) error {
	return o.Work(cmd.Context(), args, "task")
}
