package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/lode/lode/internal/config"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
)

func (c *cli) planCommand() *cobra.Command {
	f := &agentFlags{cli: c}
	cmd := &cobra.Command{
		Use:   "plan TASK",
		Short: "Draft a plan in milestones, revise it, and run it when it is right",
		Long: `Draft a plan for a task: its goal, files, risks and milestones. The model can
only read, with --yes too, and may ask you questions. Nothing changes until
lode plan run, which holds each milestone to its check.`,
		Example: `  lode plan "move sessions from memory to SQLite"
  lode plan revise 3f9a "keep the old store behind a flag"
  lode plan run 3f9a`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			task, err := c.text(args, "task")
			if err != nil {
				return err
			}
			return c.workOnPlan(cmd, f, func(conversation *app.Conversation) (event.Done, error) {
				return conversation.Do(cmd.Context(), app.DraftPlan(task))
			})
		},
	}
	f.Drafts = true
	f.AddFlags(cmd, config.Keys()...)
	f.RememberFlag(cmd, false)
	f.ResumeFlags(cmd)
	f.ApprovalFlags(cmd)
	cmd.AddCommand(c.planList(), c.planShow(), c.planAnswer(), c.planEdit(), c.planRevise(), c.planRun(), c.planCancel())
	return cmd
}

// planStep completes a command that takes a saved plan further, with at most so many arguments.
func (c *cli) planStep(cmd *cobra.Command, f *agentFlags, most int, run func(p plan.Plan, rest []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, p, err := c.findPlan(cmd, args, most)
		if err != nil {
			return err
		}
		if p.State.Closed() || p.State == plan.Running {
			return usageErrorf("%s", p.Advice())
		}
		return run(p, args[1:])
	}
	f.AddFlags(cmd, config.Keys()...)
	f.RememberFlag(cmd, false)
	f.ApprovalFlags(cmd)
	return cmd
}

func (c *cli) planAnswer() *cobra.Command {
	f := &agentFlags{cli: c, Drafts: true}
	cmd := &cobra.Command{
		Use:   "answer ID [ANSWER...]",
		Short: "Answer a plan's questions, and draft on",
		Long: `Answer a plan's open questions in order, each with any text or the number of an
option. A lone - reads one answer a line. On a terminal, the rest are asked.`,
		Example: `  lode plan answer 3f9a 2 "only the admin pages"`,
	}
	return c.planStep(cmd, f, -1, func(p plan.Plan, answers []string) error {
		if one := len(p.Open()) == 1; len(answers) > 0 && one || slices.Equal(answers, []string{"-"}) {
			text, err := c.text(answers, "answer")
			if err != nil {
				return err
			}
			if answers = []string{text}; !one {
				answers = strings.Split(text, "\n")
			}
		}
		if f.Decision() != nil {
			return usageErrorf("--approve and --deny go with `lode plan revise %s` or `lode plan run %[1]s`", p.ID)
		}
		return c.inSessionOf(p, false, cmd, f, func(conversation *app.Conversation) (event.Done, error) {
			return conversation.Do(cmd.Context(), app.AnswerPlan(p.ID, answers...))
		})
	})
}

func (c *cli) planRevise() *cobra.Command {
	f := &agentFlags{cli: c, Drafts: true}
	cmd := &cobra.Command{
		Use:     "revise ID [TEXT]",
		Short:   "Have the model draft a new revision, or go on with a draft that was cut short",
		Example: `  lode plan revise 3f9a "do the migration last"`,
	}
	return c.planStep(cmd, f, -1, func(p plan.Plan, words []string) (err error) {
		var text string
		if len(words) > 0 {
			if text, err = c.text(words, "request"); err != nil {
				return err
			}
		}
		return c.inSessionOf(p, false, cmd, f, func(conversation *app.Conversation) (event.Done, error) {
			return conversation.Do(cmd.Context(), app.RevisePlan(p.ID, text, f.Decision()))
		})
	})
}

func (c *cli) planRun() *cobra.Command {
	f := &agentFlags{cli: c}
	var revision int
	var fresh bool
	cmd := &cobra.Command{
		Use:   "run ID",
		Short: "Carry out a plan, or go on at the milestone where it stopped",
		Long: `Carry out one revision of a plan, a milestone at a time. A milestone is done when
its check passes, and unverified if it has none. Exit 0 means that none is left;
the status is then completed, or unverified if any milestone is.

A milestone that has no check and changes no file stops the run the first time.`,
		Example: `  lode plan run 3f9a
  lode plan run 3f9a --revision 2 --fresh --yes`,
	}
	revisionFlag(cmd, &revision, "the one that stopped, or else the latest")
	cmd.Flags().BoolVar(&fresh, "fresh", false, "work in a new session, which has the same settings and knows only the plan")
	return c.planStep(cmd, f, 1, func(p plan.Plan, _ []string) error {
		return c.inSessionOf(p, fresh, cmd, f, func(conversation *app.Conversation) (event.Done, error) {
			return conversation.Do(cmd.Context(), app.RunPlan(p.ID, revision, f.Decision()))
		})
	})
}

type planWork func(*app.Conversation) (event.Done, error)

// inSessionOf is workOnPlan in the session that last worked on p, or a new one if that is gone.
func (c *cli) inSessionOf(p plan.Plan, fresh bool, cmd *cobra.Command, f *agentFlags, work planWork) error {
	f.GoOn = f.Decision() != nil
	if p.Session != "" {
		switch saved, err := app.FindSession(p.Session); {
		case errors.Is(err, session.ErrNoSession):
			c.notice("the plan's session was not kept, so this is a new one")
		case err != nil:
			return err
		case fresh:
			f.SettingsFrom = saved.Path
		default:
			f.Journal = saved.Path
		}
	}
	if f.GoOn && f.Journal == "" {
		return usageErrorf("a new session awaits no approval: leave out --approve and --deny")
	}
	return c.workOnPlan(cmd, f, work)
}

func (c *cli) workOnPlan(cmd *cobra.Command, f *agentFlags, work planWork) error {
	return f.Converse(cmd.Context(), func(conversation *app.Conversation) error {
		done, err := work(conversation)
		if err != nil {
			return err
		}
		return f.Conclude(conversation, done)
	})
}

// findPlan returns the plan that the first of at most so many arguments names; -1 allows any number.
func (c *cli) findPlan(cmd *cobra.Command, args []string, most int) (store plan.Store, p plan.Plan, err error) {
	if store, err = app.Plans(c.dir); err != nil {
		return store, p, err
	}
	if len(args) == 0 {
		return store, p, usageErrorf("name the plan: `lode plan list` shows the ids")
	}
	switch p, err = store.Find(args[0]); {
	case errors.Is(err, plan.ErrNotFound):
		err = orTask(cmd, args, err.Error())
	case err == nil && most >= 0 && len(args) > most:
		err = usageErrorf("`%s` takes one id and no text: `lode plan revise %s TEXT` changes the plan", cmd.CommandPath(), p.ID)
	}
	return store, p, err
}

// orTask is for arguments that may be a task which begins with the name of cmd.
func orTask(cmd *cobra.Command, args []string, problem string) error {
	if len(args) == 1 && strings.Trim(args[0], "0123456789abcdef") == "" {
		return usageErrorf("%s", problem)
	}
	return usageErrorf("%s\n  If that is a task, put it in quotes: lode plan %s", problem, term.Quote(cmd.Name()+" "+strings.Join(args, " ")))
}

func revisionFlag(cmd *cobra.Command, revision *int, byDefault string) {
	cmd.Flags().Var(newLimit(revision, 0), "revision", "take revision `N` of the plan (default: "+byDefault+")")
}
