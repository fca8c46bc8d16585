package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/ui/render"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/navigate"
	"github.com/lode/lode/retrieve/opensearch"
	"github.com/lode/lode/tools"
)

const (
	maxResults = 50
	minTokens  = 200
	maxTokens  = 16_000
)

// lookups are the tools that are always offered.
func lookups() []offer {
	return []offer{lookup("search", search), lookup("context", pack), lookup("symbol", symbol), lookup("outline", outline)}
}

// lookup makes an offer whose Prepare only checks and names a call, since find needs a root.
func lookup[A interface{ subject() string }](name string, find func(ctx context.Context, r *root, args A, among []*root) (string, error)) offer {
	tool := tools.Define(name, describe(name), true, func(_ tools.Scope, args A) (tools.Action, error) {
		return tools.Action{Effect: tools.Looks, Subject: args.subject()}, nil
	})
	run := func(ctx context.Context, r *root, arguments string, among []*root, _ func(tools.Action)) (tools.Output, error) {
		args, err := tools.Decode[A](name, arguments)
		if err != nil {
			return tools.Output{}, err
		}
		text, err := find(ctx, r, args, among)
		return tools.Output{Status: tools.OK, Text: text}, err
	}
	return offer{Tool: tool, usesIndex: true, everyRoot: true, run: run}
}

// within checks an optional number.
func within(name string, given, standard, least, most int) (int, error) {
	if n := cmp.Or(given, standard); n >= least && n <= most {
		return n, nil
	}
	return 0, fmt.Errorf("%s must be from %d to %d, not %d", name, least, most, given)
}

// ranked searches, and without results says why.
func ranked(ctx context.Context, r *root, among []*root, req retrieve.Request, glob, repo string) (results []retrieve.Result, otherwise string, err error) {
	if glob != "" {
		req.Globs = []string{glob}
	}
	var takesPart bool
	req.Repos, takesPart = r.reposAmong(among, repo)
	if !takesPart {
		return nil, "This root is not that repository.", nil
	}
	if results, err = r.project.SearchAll(ctx, req); err != nil || len(results) > 0 {
		return results, "", err
	} else if r.project.Team == nil { // or else the glob may match another repository's files
		if why := r.project.Unmatched(ctx, req.Globs); why != "" {
			return nil, "Nothing found: " + why + ".", nil
		}
	}
	if retrieve.IsPunctuation(req.Query) {
		return nil, "Nothing found: the query has no word to search for. To find exact text, call search with literal.", nil
	}
	return nil, "Nothing found. Try other words." + outage(r), nil
}

// outage is for the calling model, which does not see the server's notices.
func outage(r *root) string {
	if team := r.project.Team; team != nil && team.IsDown() {
		return "\n" + tools.TeamIsDown
	}
	return ""
}

type searchArgs struct {
	Query string `json:"query"`
	Glob  string `json:"glob,omitempty"`
	Limit int    `json:"limit,omitempty"`
	Repo  string `json:"repo,omitempty"`

	Regex      bool `json:"regex,omitempty"`
	Literal    bool `json:"literal,omitempty"`
	IgnoreCase bool `json:"ignore_case,omitempty"`
}

func (a searchArgs) subject() string { return a.Query }

func search(ctx context.Context, r *root, args searchArgs, among []*root) (string, error) {
	if args.Regex || args.Literal {
		return searchExactly(ctx, r, args, among)
	}
	limit, err := within("limit", args.Limit, 10, 1, maxResults)
	if err != nil {
		return "", err
	}
	results, otherwise, err := ranked(ctx, r, among, retrieve.Request{Query: args.Query, Limit: (limit + len(among) - 1) / len(among)}, args.Glob, args.Repo)
	if err != nil || len(results) == 0 {
		return otherwise, err
	}
	var text strings.Builder
	text.WriteString(tools.Caveat(results))
	render.Results(&text, args.Query, results)
	note := outage(r)
	if slices.ContainsFunc(results, func(r retrieve.Result) bool { return r.Commit != "" }) {
		note = "\n[A file named repo@commit:path is not on this machine. context with repo, and its path as glob, gives its code.]"
	} else if results[0].Relation != "" && len(results) >= limit/len(among) {
		note = "\n[There may be more. Raise limit, or use symbol with show.]"
	}
	return tools.Clip(text.String(), resultTokens/len(among), "Lower limit, or give glob.") + note, nil
}

type contextArgs struct {
	Task   string `json:"task"`
	Glob   string `json:"glob,omitempty"`
	Tokens int    `json:"tokens,omitempty"`
	Repo   string `json:"repo,omitempty"`
}

func (a contextArgs) subject() string { return a.Task }

func pack(ctx context.Context, r *root, args contextArgs, among []*root) (string, error) {
	tokens, err := within("tokens", args.Tokens, retrieve.PackTokens, minTokens, maxTokens)
	if err != nil {
		return "", err
	} else if strings.TrimSpace(args.Task) == "" {
		return "", errors.New("task is empty. Say what is to be done or found out")
	}
	results, otherwise, err := ranked(ctx, r, among, retrieve.PackRequest(args.Task), args.Glob, args.Repo)
	if err != nil || len(results) == 0 {
		return otherwise, err
	}
	text := retrieve.NewPack(results, retrieve.PackOptions{Tokens: tokens / len(among)}).Text
	return tools.Caveat(results) + cmp.Or(text, "Nothing matches well enough, or fits in so few tokens.") + outage(r), nil
}

type symbolArgs struct {
	Name  string `json:"name"`
	Show  string `json:"show,omitempty"`
	Depth int    `json:"depth,omitempty"`
}

func (a symbolArgs) subject() string { return a.Name }

func symbol(ctx context.Context, r *root, args symbolArgs, among []*root) (string, error) {
	if strings.TrimSpace(args.Name) == "" {
		return "", errors.New("name is empty. Give one such as parse or Server.close")
	}
	if relation := navigate.Relation(cmp.Or(args.Show, "uses")); relation != navigate.Uses {
		return tree(ctx, r, args, relation, resultTokens/len(among))
	}
	arguments, _ := json.Marshal(map[string]string{"symbol": args.Name}) // strings always encode
	output, err := r.toolbox.Call(ctx, "search", string(arguments), resultTokens/len(among), func(tools.Action) {})
	return strings.Replace(output.Text, "Give it as query to find", "Use search to find", 1), err
}

func tree(ctx context.Context, r *root, args symbolArgs, relation navigate.Relation, tokens int) (string, error) {
	depth, err := within("depth", args.Depth, 1, 1, navigate.MaxDepth)
	if err != nil {
		return "", err
	} else if new(navigate.Answer).Tree(relation) == nil {
		return "", fmt.Errorf("show must be uses, callers, callees or subtypes, not %q", args.Show)
	}
	const tokensPerRow = 40 // a limit on nodes keeps the nearest, which cutting the text would not
	q := navigate.Question{Name: strings.TrimSpace(args.Name), Relations: []navigate.Relation{relation}, Depth: depth, Limit: max(tokens/tokensPerRow, 1)}
	answer, err := navigate.Lookup(ctx, r.project.Index, q)
	if answer.IsEmpty() {
		return "No code defines or uses that name. Use search to find near misses.", err
	}
	return tools.ListTree(answer, relation, tokens), err
}

type outlineArgs struct {
	Path   string `json:"path,omitempty"`
	Tokens int    `json:"tokens,omitempty"`
}

func (a outlineArgs) subject() string { return cmp.Or(a.Path, ".") }

func outline(ctx context.Context, r *root, args outlineArgs, among []*root) (string, error) {
	tokens, err := within("tokens", args.Tokens, 2000, minTokens, maxTokens)
	if err != nil {
		return "", err
	}
	place := cmp.Or(args.Path, ".")
	if filepath.IsAbs(place) {
		place, _ = disk.Below(r.dir, place)
	}
	if !filepath.IsLocal(place) {
		return "", fmt.Errorf("%s is outside the project. Use a path relative to %s", args.Path, r.dir)
	}
	found, err := navigate.OutlineOf(ctx, r.project.Index, place, tokens/len(among))
	return cmp.Or(found.Text, place+" has no symbols, or none that fit."), err
}

// reposAmong gives the repositories that r searches for a call to several roots,
// which may ask for one repo. Of the roots that share a remote only the first
// searches it, and leaves out the repositories that the others have on this machine.
func (r *root) reposAmong(roots []*root, repo string) (repos []string, takesPart bool) {
	if repo != "" {
		repos = []string{repo}
	}
	team := r.project.Team
	if team == nil {
		return repos, true
	}
	peers := slices.DeleteFunc(slices.Clone(roots), func(peer *root) bool {
		return peer.project.Team == nil || peer.settings.Remote != r.settings.Remote
	})
	if peers[0] != r {
		return []string{opensearch.Here}, repoMatches(repo, team.Name)
	}
	for _, peer := range peers[1:] {
		if other := peer.project.Team; other.Name != "" && other.Folder == "" && !strings.EqualFold(other.Name, team.Name) {
			repos = append(repos, "!"+other.Name)
		}
	}
	return repos, true
}

// repoMatches reports whether a call's repo takes in a root whose repository has that name.
func repoMatches(repo, name string) bool {
	if origin, _, ok := retrieve.CutOrigin(repo); ok {
		repo = origin.Repo
	}
	if repo == "" || repo == opensearch.Here {
		return true
	}
	return repo != "!"+opensearch.Here && (&retrieve.Request{Repos: []string{repo}}).AdmitsRepo(name)
}
