package github

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode"

	api "github.com/google/go-github/v93/github"

	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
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
	// go-github's iterator would not repeat a single page after a rate limit.
	for page, next := 0, 1; next != 0 && page < maxPages; page++ {
		list, err := call(ctx, c, "reading the comments on "+ref.String(), func() ([]*api.IssueComment, *api.Response, error) {
			options := &api.IssueListCommentsOptions{ListOptions: api.ListOptions{Page: next, PerPage: 100}}
			list, response, err := c.api.Issues.ListComments(ctx, ref.Owner, ref.Repo, ref.Number, options)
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

var codeOrHidden = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?s)```.*?```|`[^`\n]+`|<!--.*?-->") })

// visible leaves out what a person who reads the page would not see.
func visible(text string) string {
	return strings.TrimSpace(codeOrHidden().ReplaceAllStringFunc(printable(text), func(found string) string {
		if found[0] == '<' {
			return ""
		}
		return found
	}))
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf) {
			return -1
		}
		return r
	}, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
}

func oneLine(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }

func escapeTags(text string) string { return defuse.Tags(text, "issue", "comment") }

// Query is what to retrieve code for.
func (i Issue) Query() string { return escapeTags(i.Title + "\n\n" + i.body) }

// Text is the issue for a model, in about so many tokens, inside tags that it cannot close.
// Where comments do not all fit, maintainers' come first, and then the latest.
func (i Issue) Text(tokens int) string {
	const frame, least = 40, 40 // the tags and the last remark; the smallest comment worth giving
	head := fmt.Sprintf("%s: %s\n\n", i.Ref, escapeTags(i.Title))
	room, wanted := tokens-frame-textsize.EstimateTokens(head), 0
	order := make([]int, len(i.comments))
	for n, c := range i.comments {
		order[n], wanted = len(order)-1-n, wanted+textsize.EstimateTokens(c.tagged(c.text))
	}
	sort.SliceStable(order, func(a, b int) bool { return i.comments[order[a]].maintainer && !i.comments[order[b]].maintainer })

	body := shorten(escapeTags(i.body), max(room*3/5, room-wanted))
	room -= textsize.EstimateTokens(body)
	kept, share := make([]string, len(order)), room
	if wanted > room && len(order) > 1 {
		share = room / 2
	}
	for _, n := range order {
		c := i.comments[n]
		text := c.tagged(shorten(escapeTags(c.text), max(min(room, share)-textsize.EstimateTokens(c.tagged("")), least)))
		if size := textsize.EstimateTokens(text); size <= room {
			kept[n], room = text, room-size
		}
	}
	kept = slices.DeleteFunc(kept, func(text string) bool { return text == "" })
	if left := len(order) - len(kept); left > 0 {
		kept = append(kept, fmt.Sprintf("\n[No room for %d of the %d comments.]", left, len(order)))
	}
	return "<issue>\n" + head + body + strings.Join(kept, "") + "\n</issue>"
}

func (c comment) tagged(text string) string {
	role := ""
	if c.maintainer {
		role = " maintainer"
	}
	return fmt.Sprintf("\n<comment by=%q%s>\n%s\n</comment>", c.author, role, text)
}

// shorten keeps the start and the end, where a traceback has its cause.
func shorten(text string, tokens int) string {
	if textsize.EstimateTokens(text) <= tokens {
		return text
	}
	return textsize.Shrink(tokens, len(text), func(n int) string {
		return textsize.Head(text, n*2/3) + "\n[Some is left out.]\n" + textsize.Tail(text, n/3)
	})
}
