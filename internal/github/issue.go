package github

import (
	"context"
	"fmt"
	"slices"
	"strings"

	api "github.com/google/go-github/v93/github"
)

// maxPages, of 100 comments each, holds the 2,500 that GitHub allows an issue.
const maxPages = 25

// Repository is one on the server, under its present name.
type Repository struct {
	Name
	DefaultBranch string
	CloneURL      string

	writable, archived bool
}

// Repository follows a rename.
func (c *Client) Repository(ctx context.Context, name Name) (Repository, error) {
	found, err := call(ctx, c, "reading "+name.String(), func() (*api.Repository, *api.Response, error) {
		return c.api.Repositories.Get(ctx, name.Owner, name.Repo)
	})
	if err != nil {
		return Repository{}, err
	}
	return c.repository(found)
}

func (c *Client) repository(r *api.Repository) (Repository, error) {
	name, ok := parseName(r.GetFullName())
	if !ok || r.GetCloneURL() == "" {
		return Repository{}, fmt.Errorf("%s described no repository: check GITHUB_API_URL", c.server.api)
	}
	return Repository{name, r.GetDefaultBranch(), r.GetCloneURL(), r.GetPermissions().GetPush(), r.GetArchived()}, nil
}

// Issue is one with its comments. Anyone may have written its text.
type Issue struct {
	Ref
	URL, Title     string
	Closed, IsPull bool

	body     string
	comments []comment
}

type comment struct {
	author, text string
	maintainer   bool
}

// Issue reads an issue, and the comments that people have made on it.
func (c *Client) Issue(ctx context.Context, ref Ref) (Issue, error) {
	found, err := call(ctx, c, "reading "+ref.String(), func() (*api.Issue, *api.Response, error) {
		return c.api.Issues.Get(ctx, ref.Owner, ref.Repo, ref.Number)
	})
	if err != nil {
		return Issue{}, err
	}
	if _, home, ok := strings.Cut(found.GetRepositoryURL(), "/repos/"); ok && !strings.EqualFold(home, ref.Name.String()) {
		return Issue{}, badInput("%s has moved: use %s", ref, found.GetHTMLURL())
	}
	issue := Issue{
		Ref: ref, URL: found.GetHTMLURL(), Title: oneLine(c.redact(found.GetTitle())), body: c.redact(visible(found.GetBody())),
		Closed: found.GetState() == "closed", IsPull: found.IsPullRequest(),
	}
	for page, next := 0, 1; next != 0 && page < maxPages; page++ {
		list, err := call(ctx, c, "reading the comments on "+ref.String(), func() ([]*api.IssueComment, *api.Response, error) {
			list, response, err := c.api.Issues.ListComments(ctx, ref.Owner, ref.Repo, ref.Number, &api.IssueListCommentsOptions{ListOptions: api.ListOptions{Page: next, PerPage: 100}})
			if err == nil {
				next = response.NextPage
			}
			return list, response, err
		})
		if err != nil {
			return Issue{}, err
		}
		for _, made := range list {
			if text := c.redact(visible(made.GetBody())); text != "" && made.GetUser().GetType() != "Bot" {
				maintainer := slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, made.GetAuthorAssociation())
				issue.comments = append(issue.comments, comment{made.GetUser().GetLogin(), text, maintainer})
			}
		}
	}
	return issue, nil
}

// Fixable fails for what is no open issue.
func (i Issue) Fixable() error {
	switch {
	case i.IsPull:
		return badInput("%s is a pull request: name the issue that it is about", i.Ref)
	case i.Closed:
		return badInput("%s is closed: reopen it first, or give its text to `lode run`", i.Ref)
	}
	return nil
}
