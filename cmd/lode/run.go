package main

import (
	"github.com/lode/lode/internal/config"

	"github.com/spf13/cobra"
)

func (c *cli) runCommand() *cobra.Command {
	f := &agentFlags{cli: c}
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
		RunE: func(cmd *cobra.Command, args []string) error { return f.Work(cmd.Context(), args, "task") },
	}
	f.AddFlags(cmd, config.Keys()...)
	f.ResumeFlags(cmd)
	f.ApprovalFlags(cmd)
	f.RememberFlag(cmd, false)
	return cmd
}
