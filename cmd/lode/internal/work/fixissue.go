package work

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/cmd/lode/internal/task"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/github"
	"github.com/lode/lode/internal/github/fixissue"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/console"
)

type issueOptions struct {
	task.Options
	fix fixissue.Options
}

func newFixIssue(env *cli.Env) *cobra.Command {
	o := &issueOptions{Options: task.Options{Env: env}}
	cmd := &cobra.Command{
		Use:   "fix-issue URL|owner/repo#N|N",
		Short: "Fix a GitHub issue in a clone of its own, and open a pull request",
		Long: `Read a GitHub issue and its comments, and fix it on a new branch in a clone
under LODE_HOME. Your checkout is left alone. Run it again to go on.

With --pr, a change whose tests pass is committed, pushed (to your fork if need
be) and opened as a pull request. It is shown first, unless you pass --yes.
The web and MCP servers ask even then, as an issue is a stranger's text.

The token comes from GH_TOKEN, GITHUB_TOKEN or gh. GITHUB_API_URL names an
Enterprise server.`,
		Example: `  lode fix-issue 42
  lode fix-issue 42 --pr
  lode fix-issue https://github.com/OWNER/REPO/issues/42 --pr --yes`,
		Args: cli.Takes(1, 1),
		RunE: o.run,
	}
	o.AddFlags(cmd, config.Without(config.Keys(), "remote", "repo_name")...)
	flags := cmd.Flags()
	flags.BoolVar(&o.fix.Publish, "pr", false, "commit, push and open a pull request, if the tests pass")
	flags.StringVar(&o.fix.Branch, "branch", "", "the `NAME` of the branch (default: lode/issue-N)")
	return cmd
}

func (o *issueOptions) run(cmd *cobra.Command, args []string) (err error) {
	if err := o.Check(); err != nil {
		return err
	}
	if o.fix.Publish && o.Values.NoTest {
		return cli.UsageErrorf("--pr needs tests that pass, and they are turned off: --test-command names a check")
	}
	if o.fix.Issue, err = o.Text(args, "issue"); err != nil {
		return err
	}
	o.fix.Dir, o.fix.Notify = o.Dir, o.Notice
	return o.fixIssue(cmd.Context())
}

func (o *issueOptions) fixIssue(ctx context.Context) error {
	fix, err := fixissue.Open(ctx, o.fix)
	if errors.Is(err, github.ErrBadInput) {
		return cli.UsageError(err)
	} else if err != nil {
		return err
	}
	defer fix.Close()
	report := fixReport{Status: "exists", Issue: fix.Issue.URL, Branch: fix.Branch()}
	switch {
	case fix.Pull == nil:
		report.Status, report.Clone = "failed", fix.Clone
		if err = o.workOnFix(ctx, fix); err == nil && o.fix.Publish {
			err = o.publishFix(ctx, fix, &report)
		} else if err == nil {
			report.Status = "fixed"
		}
	case fix.Pull.State == "open":
		o.Notice(fmt.Sprintf("%s already has a pull request", fix.Issue.Ref))
	default:
		err = fmt.Errorf("%s already had a pull request, which is %s; --branch with a new name opens another", fix.Issue.Ref, fix.Pull.State)
	}
	report.Pull = fix.Pull
	if err != nil {
		report.Reason = err.Error()
	}
	o.reportFix(fix, report)
	if err != nil && o.fix.Publish && fix.Pull == nil {
		return fmt.Errorf("no pull request was opened: %w", err)
	}
	return err
}

func (o *issueOptions) workOnFix(ctx context.Context, fix *fixissue.Fix) error {
	o.Dir, o.Unattended = fix.Clone, true
	o.Journal = fix.Confine(o.Settings, &o.Values)
	setup, err := o.NewSetup(o.Dir, o.Values, o.Settings)
	if err != nil {
		return err
	}
	if ready, err := fix.Ready(ctx, setup.Agent.Rules.Tests); err != nil {
		return err
	} else if ready {
		o.Notice("an earlier run made the fix, and its tests passed")
		return nil
	}
	return o.Converse(ctx, func(conversation *app.Conversation) error {
		done, err := fix.Work(ctx, conversation)
		if err != nil {
			return err
		}
		if err := task.Outcome(done); err != nil {
			return err
		}
		return fix.Check(ctx)
	})
}

func (o *issueOptions) publishFix(ctx context.Context, fix *fixissue.Fix, report *fixReport) error {
	p, err := fix.Propose(ctx)
	if err != nil {
		return err
	}
	report.Proposal = &p
	if len(p.Secret) > 0 {
		o.Notice("left out, as they may hold secrets: " + fewNames(p.Secret))
	}
	if len(p.Stray) > 0 {
		o.Notice("left out, as the task did not make them: " + fewNames(p.Stray))
	}
	if !o.Values.Yes { // a permission mode covers work in the clone, and not publishing
		if err := o.confirmFix(ctx, p); err != nil {
			report.Status = "unpublished"
			return err
		}
	}
	if err = fix.Publish(ctx, p); err == nil {
		report.Status = "opened"
	}
	return err
}

func (o *issueOptions) confirmFix(ctx context.Context, p fixissue.Proposal) error {
	screen, attended := o.Err, term.IsTerminal(o.In)
	if attended && !term.IsTerminal(screen) {
		screen = o.In.(io.Writer)
	}
	from := p.Head
	if p.Fork {
		from += " (your fork, which is made if you have none)"
	}
	fmt.Fprint(screen, term.Clean(fmt.Sprintf("\n%s\n\nInto:   %s, %s\nFrom:   %s\nAuthor: %s\nTitle:  %s\n\n%s\n",
		p.Diff, p.Repository, p.Base, from, p.Author, p.Title, p.Body)))
	if !attended {
		return errors.New("there is no terminal to ask on: pass --yes to publish this")
	}
	yes, err := console.Confirm(ctx, o.In.(*os.File), screen, "Publish this pull request?")
	if err == nil && !yes {
		return errors.New("you declined")
	}
	return err
}

func (o *issueOptions) reportFix(fix *fixissue.Fix, report fixReport) {
	if o.JSON {
		console.JSON(o.Out)(report)
		return
	}
	if report.Clone != "" && !o.Quiet {
		clone := term.Quote(fix.Clone)
		hints := fmt.Sprintf("The work is in %s, on the branch %s.\n", fix.Clone, report.Branch)
		if fix.Pull == nil {
			next := "go on:   the same command again"
			if report.Status == "fixed" {
				next = "publish: the same command with --pr"
			}
			hints += fmt.Sprintf("  see it:  lode -C %s diff\n  steer:   lode -C %[1]s run --continue TASK\n  %s\n", clone, next)
		}
		fmt.Fprint(o.Err, term.Clean(fmt.Sprintf("\n%s  remove:  rm -rf %s\n", hints, term.Quote(fix.Folder))))
	}
	if fix.Pull != nil {
		fmt.Fprintln(o.Out, term.CleanLine(fix.Pull.URL))
	}
}

// fixReport is the last line of --json.
type fixReport struct {
	Status   string             `json:"status"` // fixed, opened, exists, unpublished or failed
	Reason   string             `json:"reason,omitempty"`
	Issue    string             `json:"issue"`
	Branch   string             `json:"branch"`
	Clone    string             `json:"clone,omitempty"`
	Proposal *fixissue.Proposal `json:"proposal,omitempty"`
	Pull     *github.Pull       `json:"pull_request,omitempty"`
}

func (fixReport) Type() string { return "issue" }

func fewNames(names []string) string {
	if len(names) > 10 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:10], ", "), len(names)-10)
	}
	return strings.Join(names, ", ")
}
