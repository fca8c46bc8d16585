package fixissue

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/github"
)

// maxListed is how many files a pull request names.
const maxListed = 50

// Proposal is all that publishing a fix would make public.
type Proposal struct {
	Repository string `json:"repository"`
	Base       string `json:"base"`
	Head       string `json:"head"` // owner:branch
	Fork       bool   `json:"fork"` // the user's fork is used, and made if need be
	Author     string `json:"author"`
	Title      string `json:"title"`
	Body       string `json:"body"`
	Diff       string `json:"diff"`
	// Secret and Stray are the changed files that are left out; see [github.Snapshot].
	Secret []string `json:"left_out_secret,omitempty"`
	Stray  []string `json:"left_out_stray,omitempty"`

	tree   string
	author github.User
}

// Check says why the work is no fix: nothing changed, or the tests fail. It passes work that was not tested.
func (f *Fix) Check(ctx context.Context) error {
	_, err := f.checked(ctx)
	return err
}

func (f *Fix) checked(ctx context.Context) (github.Snapshot, error) {
	now, err := f.snapshot(ctx)
	switch {
	case err != nil:
	case len(now.Files) == 0 && len(now.Secret) > 0:
		err = errors.New("nothing was changed but files that may hold secrets: " + strings.Join(now.Secret, ", "))
	case len(now.Files) == 0:
		err = errors.New("nothing was changed")
	case now.Tree != f.state.Tree:
		err = errors.New("the files are not as they were tested")
	case f.state.Test.Failing():
		err = errors.New("the tests do not pass")
	}
	return now, err
}

// Propose describes the pull request, or fails with the reason that there can be none.
// It needs [Options.Publish].
func (f *Fix) Propose(ctx context.Context) (Proposal, error) {
	now, err := f.checked(ctx)
	if err != nil {
		return Proposal{}, err
	}
	if test := f.state.Test; test.Status != event.TestPassed {
		return Proposal{}, fmt.Errorf("no tests ran (%s), and a pull request needs a check that passes: --test-command names one", test.Reason)
	}
	author := github.Author(ctx, f.checkout, f.route.User)
	return Proposal{
		Repository: f.route.String(), Base: f.route.DefaultBranch, Head: f.route.Head(), Fork: f.route.Fork,
		Author: fmt.Sprintf("%s <%s>", author.Login, author.Email), Title: "Fix: " + f.client.Line(f.Issue.Title), Body: f.describe(now),
		Diff: now.Diff, Secret: now.Secret, Stray: now.Stray, tree: now.Tree, author: author,
	}, nil
}

func (f *Fix) describe(now github.Snapshot) string {
	var body strings.Builder
	fmt.Fprintf(&body, "Closes #%d.\n\n", f.Issue.Number)
	if strings.TrimSpace(f.state.Answer) != "" {
		fmt.Fprintf(&body, "A model made this change with lode. In its words:\n\n%s\n\n", f.client.Quote(f.state.Answer))
	}
	body.WriteString("Changed:\n\n")
	for _, name := range now.Files[:min(len(now.Files), maxListed)] {
		fmt.Fprintf(&body, "- %s\n", f.client.Code(name))
	}
	if more := len(now.Files) - maxListed; more > 0 {
		fmt.Fprintf(&body, "- and %d more\n", more)
	}
	fmt.Fprintf(&body, "\nTests: %s passed.\n", f.client.Code(f.state.Test.Command))
	if len(now.Secret) > 0 {
		fmt.Fprintf(&body, "They ran with changes to files that may hold secrets (%d), which are left out.\n", len(now.Secret))
	}
	return body.String()
}

// Publish commits and pushes just what was proposed, and sets f.Pull.
func (f *Fix) Publish(ctx context.Context, p Proposal) error {
	return f.audit.Publish(f.state.Session, p.Repository, p.Head, p.Base, func() (string, error) {
		if err := f.publish(ctx, p); err != nil {
			return "", err
		}
		return f.Pull.URL, nil
	})
}

func (f *Fix) publish(ctx context.Context, p Proposal) (err error) {
	if content := f.state.Branch + " " + p.tree; content != f.state.Committed {
		message := fmt.Sprintf("%s\n\nCloses #%d.\n", p.Title, f.Issue.Number)
		commit, err := f.client.Commit(ctx, f.Clone, f.state.Branch, f.state.Base, p.tree, message, p.author)
		if err != nil {
			return err
		}
		// Saved before the push, so that a later run knows the branch for its own.
		f.state.Commits, f.state.Committed = append(f.state.Commits, commit), content
		if err := f.save(); err != nil {
			return err
		}
	}
	commits := f.state.Commits
	f.Pull, err = f.client.Publish(ctx, f.Clone, f.route, github.Proposal{
		Title: p.Title, Body: p.Body, Base: p.Base, Commit: commits[len(commits)-1], Replaces: commits,
	})
	if errors.Is(err, github.ErrBranchTaken) {
		return fmt.Errorf("%w: --branch names another", err)
	}
	return err
}
