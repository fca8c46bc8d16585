package work

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/cmd/lode/internal/task"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
)

// planOptions are those of the plan commands that need a model.
type planOptions struct {
	task.Options
	revision int
	fresh    bool
}

func newPlan(env *cli.Env) *cobra.Command {
	o := &planOptions{Options: task.Options{Env: env, Drafts: true}}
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
		RunE: o.draft,
	}
	o.addFlags(cmd)
	o.ResumeFlags(cmd)
	cmd.AddCommand(newPlanList(env), newPlanShow(env), newPlanAnswer(env), newPlanEdit(env), newPlanRevise(env), newPlanRun(env), newPlanCancel(env))
	return cmd
}

func (o *planOptions) addFlags(cmd *cobra.Command) {
	o.AddFlags(cmd, config.Keys()...)
	o.RememberFlag(cmd, false)
	o.ApprovalFlags(cmd)
}

func (o *planOptions) draft(cmd *cobra.Command, args []string) error {
	text, err := o.Text(args, "task")
	if err != nil {
		return err
	}
	return o.work(cmd.Context(), func(conversation *app.Conversation) (event.Done, error) {
		return conversation.Do(cmd.Context(), app.DraftPlan(text))
	})
}

func newPlanAnswer(env *cli.Env) *cobra.Command {
	o := &planOptions{Options: task.Options{Env: env, Drafts: true}}
	return o.onOpenPlan(cli.Many, o.answer, &cobra.Command{
		Use:   "answer ID [ANSWER...]",
		Short: "Answer a plan's questions, and draft on",
		Long: `Answer a plan's open questions in order, each with any text or the number of an
option. A lone - reads one answer a line. On a terminal, the rest are asked.`,
		Example: `  lode plan answer 3f9a 2 "only the admin pages"`,
	})
}

func (o *planOptions) answer(ctx context.Context, p plan.Plan, answers []string) error {
	if one := len(p.Open()) == 1; len(answers) > 0 && one || slices.Equal(answers, []string{"-"}) {
		text, err := o.Text(answers, "answer")
		if err != nil {
			return err
		}
		answers = []string{text}
		if !one {
			answers = strings.Split(text, "\n")
		}
	}
	if o.Decision() != nil {
		return cli.UsageErrorf("--approve and --deny go with `lode plan revise %s` or `lode plan run %[1]s`", p.ID)
	}
	return o.inSessionOf(ctx, p, func(conversation *app.Conversation) (event.Done, error) {
		return conversation.Do(ctx, app.AnswerPlan(p.ID, answers...))
	})
}

func newPlanRevise(env *cli.Env) *cobra.Command {
	o := &planOptions{Options: task.Options{Env: env, Drafts: true}}
	return o.onOpenPlan(cli.Many, o.revise, &cobra.Command{
		Use:     "revise ID [TEXT]",
		Short:   "Have the model draft a new revision, or go on with a draft that was cut short",
		Example: `  lode plan revise 3f9a "do the migration last"`,
	})
}

func (o *planOptions) revise(ctx context.Context, p plan.Plan, words []string) (err error) {
	var text string
	if len(words) > 0 {
		if text, err = o.Text(words, "request"); err != nil {
			return err
		}
	}
	return o.inSessionOf(ctx, p, func(conversation *app.Conversation) (event.Done, error) {
		return conversation.Do(ctx, app.RevisePlan(p.ID, text, o.Decision()))
	})
}

func newPlanRun(env *cli.Env) *cobra.Command {
	o := &planOptions{Options: task.Options{Env: env}}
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
	revisionFlag(cmd, &o.revision, "the one that stopped, or else the latest")
	cmd.Flags().BoolVar(&o.fresh, "fresh", false, "work in a new session, which has the same settings and knows only the plan")
	return o.onOpenPlan(1, o.run, cmd)
}

func (o *planOptions) run(ctx context.Context, p plan.Plan, _ []string) error {
	return o.inSessionOf(ctx, p, func(conversation *app.Conversation) (event.Done, error) {
		return conversation.Do(ctx, app.RunPlan(p.ID, o.revision, o.Decision()))
	})
}

// onOpenPlan has cmd take the plan that it names further, with at most so many arguments.
func (o *planOptions) onOpenPlan(most int, run func(context.Context, plan.Plan, []string) error, cmd *cobra.Command) *cobra.Command {
	o.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, p, err := findPlan(o.Dir, cmd, args, most)
		if err != nil {
			return err
		}
		if p.State.Closed() || p.State == plan.Running {
			return cli.UsageErrorf("%s", p.Advice())
		}
		return run(cmd.Context(), p, args[1:])
	}
	return cmd
}

type planWork func(*app.Conversation) (event.Done, error)

// inSessionOf does work in the session that last worked on p, or a new one if that is gone.
func (o *planOptions) inSessionOf(ctx context.Context, p plan.Plan, work planWork) error {
	o.GoOn = o.Decision() != nil
	if p.Session != "" {
		switch saved, err := app.FindSession(p.Session); {
		case errors.Is(err, session.ErrNoSession):
			o.Notice("the plan's session was not kept, so this is a new one")
		case err != nil:
			return err
		case o.fresh:
			o.SettingsFrom = saved.Path
		default:
			o.Journal = saved.Path
		}
	}
	if o.GoOn && o.Journal == "" {
		return cli.UsageErrorf("a new session awaits no approval: leave out --approve and --deny")
	}
	return o.work(ctx, work)
}

func (o *planOptions) work(ctx context.Context, work planWork) error {
	return o.Converse(ctx, func(conversation *app.Conversation) error {
		done, err := work(conversation)
		if err != nil {
			return err
		}
		return o.Conclude(conversation, done)
	})
}
