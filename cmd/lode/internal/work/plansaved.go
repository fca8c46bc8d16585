package work

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/console"
	"github.com/lode/lode/internal/ui/editor"
)

type planListOptions struct{ *cli.Env }

func newPlanList(env *cli.Env) *cobra.Command {
	o := &planListOptions{Env: env}
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the project's plans, the latest first",
		Example: "  lode plan list --json",
		RunE:    o.run,
	}
	o.JSONFlag(cmd)
	return cmd
}

func (o *planListOptions) run(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return orTask(cmd, args, "`lode plan list` takes no arguments")
	}
	store, err := app.Plans(o.Dir)
	if err != nil {
		return err
	}
	plans, unread, err := store.List()
	for _, problem := range unread {
		o.Notice(problem.Error())
	}
	switch {
	case err != nil:
		return err
	case o.JSON:
		return o.PrintJSON(map[string]any{"plans": plans})
	case len(plans) == 0:
		o.Notice("there is no plan for this folder: `lode plan TASK` drafts one")
		return nil
	}
	return console.PlanList(o.Out, plans)
}

// savedPlanOptions are those of the commands that read or change one plan, and need no model.
type savedPlanOptions struct {
	*cli.Env
	revision int
	file     string
}

func newPlanShow(env *cli.Env) *cobra.Command {
	o := &savedPlanOptions{Env: env}
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Print a plan's Markdown, and say where it stands",
		Example: "  lode plan show 3f9a --revision 1",
	}
	revisionFlag(cmd, &o.revision, "the one that was run, or else the latest")
	return o.reporting(cmd, true, func(store plan.Store, p plan.Plan) (plan.Report, error) { return store.Show(p.ID, o.revision) })
}

func newPlanCancel(env *cli.Env) *cobra.Command {
	o := &savedPlanOptions{Env: env}
	cmd := &cobra.Command{Use: "cancel ID", Short: "Close a plan; what its run has changed stays", Example: "  lode plan cancel 3f9a"}
	return o.reporting(cmd, false, func(store plan.Store, p plan.Plan) (plan.Report, error) {
		p, err := store.Cancel(p.ID)
		return plan.Report{Plan: p}, err
	})
}

func newPlanEdit(env *cli.Env) *cobra.Command {
	o := &savedPlanOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "edit ID",
		Short: "Change a plan in $VISUAL or $EDITOR, as a new revision",
		Example: `  lode plan edit 3f9a
  lode plan show 3f9a | sed s/SQLite/Postgres/ | lode plan edit 3f9a --file -`,
	}
	cmd.Flags().StringVarP(&o.file, "file", "f", "", "take the new text from `FILE`, or - for standard input")
	return o.reporting(cmd, false, o.edit)
}

func (o *savedPlanOptions) edit(store plan.Store, p plan.Plan) (report plan.Report, err error) {
	text, base := []byte(nil), len(p.Revisions)
	if o.file != "" {
		text, err = o.readPlan(o.file)
	} else {
		text, base, err = o.editPlan(store, p.ID)
	}
	if err == nil {
		report, err = store.Edit(p.ID, base, text)
	}
	if err == nil && len(report.Revisions) == base {
		o.Notice("the text is unchanged, so there is no new revision")
	}
	return report, err
}

func (o *savedPlanOptions) readPlan(path string) ([]byte, error) {
	in := o.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, cli.UsageError(err)
		}
		defer file.Close()
		in = file
	}
	text, err := io.ReadAll(io.LimitReader(in, plan.MaxBytes+1))
	if err != nil {
		return nil, cli.UsageErrorf("reading the plan: %w", err)
	}
	return text, nil
}

func (o *savedPlanOptions) editPlan(store plan.Store, id string) (edited []byte, base int, err error) {
	if !editor.Configured() && !term.IsTerminal(o.In) {
		return nil, 0, cli.UsageErrorf("there is no terminal for an editor: pass --file FILE, or --file - for standard input")
	}
	text, base, err := store.Editable(id)
	if err != nil {
		return nil, 0, err
	}
	edit, err := editor.Begin("plan-"+id+".md", text)
	if err != nil {
		return nil, 0, err
	}
	edit.Cmd.Stdin, edit.Cmd.Stdout, edit.Cmd.Stderr = o.In, o.Err, o.Err
	if term.IsTerminal(o.Out) {
		edit.Cmd.Stdout = o.Out
	}
	text, err = edit.Finish(edit.Cmd.Run())
	return []byte(text), base, err
}

// reporting completes a command that prints the plan which step leaves.
func (o *savedPlanOptions) reporting(cmd *cobra.Command, whole bool, step func(plan.Store, plan.Plan) (plan.Report, error)) *cobra.Command {
	o.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		store, p, err := findPlan(o.Dir, cmd, args, 1)
		if err != nil {
			return err
		}
		report, err := step(store, p)
		switch {
		case err != nil:
			return err
		case o.JSON:
			return o.PrintJSON(report)
		case whole && report.Document != nil: // stdout is then what edit takes
			fmt.Fprint(o.Out, term.Clean(report.Document.Text))
			fmt.Fprintln(o.Err)
			console.PlanStatus(o.Err, report)
		case whole:
			fmt.Fprintf(o.Out, "Task: %s\n", term.Clean(report.Task))
			fallthrough
		default:
			console.PlanStatus(o.Out, report)
		}
		if !report.State.Closed() {
			o.Notice(report.Advice())
		}
		return nil
	}
	return cmd
}

// findPlan returns the plan that the first of at most so many arguments names.
func findPlan(dir string, cmd *cobra.Command, args []string, most int) (store plan.Store, p plan.Plan, err error) {
	if store, err = app.Plans(dir); err != nil {
		return store, p, err
	}
	if len(args) == 0 {
		return store, p, cli.UsageErrorf("name the plan: `lode plan list` shows the ids")
	}
	switch p, err = store.Find(args[0]); {
	case errors.Is(err, plan.ErrNotFound):
		err = orTask(cmd, args, err.Error())
	case err == nil && len(args) > most:
		err = cli.UsageErrorf("`%s` takes one id and no text: `lode plan revise %s TEXT` changes the plan", cmd.CommandPath(), p.ID)
	}
	return store, p, err
}

// orTask is for arguments that may be a task which begins with the name of cmd.
func orTask(cmd *cobra.Command, args []string, problem string) error {
	if len(args) == 1 && strings.Trim(args[0], "0123456789abcdef") == "" {
		return cli.UsageErrorf("%s", problem)
	}
	return cli.UsageErrorf("%s\n  If that is a task, put it in quotes: lode plan %s", problem, term.Quote(cmd.Name()+" "+strings.Join(args, " ")))
}

func revisionFlag(cmd *cobra.Command, revision *int, byDefault string) {
	cmd.Flags().Var(cli.NewLimit(revision, 0), "revision", "take revision `N` of the plan (default: "+byDefault+")")
}
