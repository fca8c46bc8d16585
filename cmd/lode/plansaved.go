package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/console"
	"github.com/lode/lode/internal/ui/editor"
)

func (c *cli) planList() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the project's plans, the latest first",
		Example: "  lode plan list --json",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return orTask(cmd, args, "`lode plan list` takes no arguments")
			}
			store, err := app.Plans(c.dir)
			if err != nil {
				return err
			}
			plans, unread, err := store.List()
			for _, problem := range unread {
				c.notice(problem.Error())
			}
			switch {
			case err != nil:
				return err
			case c.json:
				return c.printJSON(map[string]any{"plans": plans})
			case len(plans) == 0:
				c.notice("there is no plan for this folder: `lode plan TASK` drafts one")
				return nil
			}
			return console.PlanList(c.stdout, plans)
		},
	}
	c.jsonFlag(cmd)
	return cmd
}

// planReport completes a command that prints the plan which step leaves.
func (c *cli) planReport(cmd *cobra.Command, whole bool, step func(plan.Store, plan.Plan) (plan.Report, error)) *cobra.Command {
	c.jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		store, p, err := c.findPlan(cmd, args, 1)
		if err != nil {
			return err
		}
		report, err := step(store, p)
		switch {
		case err != nil:
			return err
		case c.json:
			return c.printJSON(report)
		case whole && report.Document != nil: // stdout is then what edit takes
			fmt.Fprint(c.stdout, term.Clean(report.Document.Text))
			fmt.Fprintln(c.stderr)
			console.PlanStatus(c.stderr, report)
		case whole:
			fmt.Fprintf(c.stdout, "Task: %s\n", term.Clean(report.Task))
			fallthrough
		default:
			console.PlanStatus(c.stdout, report)
		}
		if !report.State.Closed() {
			c.notice(report.Advice())
		}
		return nil
	}
	return cmd
}

func (c *cli) planShow() *cobra.Command {
	var revision int
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Print a plan's Markdown, and say where it stands",
		Example: "  lode plan show 3f9a --revision 1",
	}
	revisionFlag(cmd, &revision, "the one that was run, or else the latest")
	return c.planReport(cmd, true, func(store plan.Store, p plan.Plan) (plan.Report, error) { return store.Show(p.ID, revision) })
}

func (c *cli) planCancel() *cobra.Command {
	cmd := &cobra.Command{Use: "cancel ID", Short: "Close a plan; what its run has changed stays", Example: "  lode plan cancel 3f9a"}
	return c.planReport(cmd, false, func(store plan.Store, p plan.Plan) (plan.Report, error) {
		p, err := store.Cancel(p.ID)
		return plan.Report{Plan: p}, err
	})
}

func (c *cli) planEdit() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "edit ID",
		Short: "Change a plan in $VISUAL or $EDITOR, as a new revision",
		Example: `  lode plan edit 3f9a
  lode plan show 3f9a | sed s/SQLite/Postgres/ | lode plan edit 3f9a --file -`,
	}
	cmd.Flags().StringVarP(&file, "file", "f", "", "take the new text from `FILE`, or - for standard input")
	return c.planReport(cmd, false, func(store plan.Store, p plan.Plan) (report plan.Report, err error) {
		text, base := []byte(nil), len(p.Revisions)
		if file != "" {
			text, err = c.readPlan(file)
		} else {
			text, base, err = c.editPlan(store, p.ID)
		}
		if err == nil {
			report, err = store.Edit(p.ID, base, text)
		}
		if err == nil && len(report.Revisions) == base {
			c.notice("the text is unchanged, so there is no new revision")
		}
		return report, err
	})
}

func (c *cli) readPlan(path string) ([]byte, error) {
	in := c.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, usageError(err)
		}
		defer file.Close()
		in = file
	}
	text, err := io.ReadAll(io.LimitReader(in, plan.MaxBytes+1))
	if err != nil {
		return nil, usageErrorf("reading the plan: %w", err)
	}
	return text, nil
}

func (c *cli) editPlan(store plan.Store, id string) (edited []byte, base int, err error) {
	if !editor.Configured() && !term.IsTerminal(c.stdin) {
		return nil, 0, usageErrorf("there is no terminal for an editor: pass --file FILE, or --file - for standard input")
	}
	text, base, err := store.Editable(id)
	if err != nil {
		return nil, 0, err
	}
	edit, err := editor.Begin("plan-"+id+".md", text)
	if err != nil {
		return nil, 0, err
	}
	edit.Cmd.Stdin, edit.Cmd.Stdout, edit.Cmd.Stderr = c.stdin, c.stderr, c.stderr
	if term.IsTerminal(c.stdout) {
		edit.Cmd.Stdout = c.stdout
	}
	text, err = edit.Finish(edit.Cmd.Run())
	return []byte(text), base, err
}
