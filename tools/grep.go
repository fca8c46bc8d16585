package tools

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/exact"
)

const (
	maxMatchBytes  = 200 // of a matching line
	maxFileMatches = 500 // kept of one file; the rest are only counted
	maxParsedLines = 100 // the best so many matches get their symbols, even if the index has none
)

type grepArgs struct {
	Pattern    string `json:"pattern"`
	Path       string `json:"path,omitempty"`
	Context    *int   `json:"context,omitempty"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
}

func (fd finder) grep(scope Scope, args grepArgs) (Action, error) {
	switch {
	case args.Pattern == "" || strings.Contains(args.Pattern, "\n"):
		return Action{}, errors.New("pattern must be one line, and not empty")
	case args.Context != nil && *args.Context < 0:
		return Action{}, errors.New("context is a number of lines, from 0 up")
	}
	return Action{Effect: Looks, Subject: strings.TrimSpace(args.Pattern + " " + args.Path), Run: func(ctx context.Context) (Output, error) {
		paths, err := fd.grepPaths(ctx, args.Path)
		if err != nil {
			return Output{}, err
		}
		for _, meant := range interpretations(args.Pattern, args.IgnoreCase) {
			found, err := fd.scan(ctx, paths, meant.pattern)
			if err != nil {
				return Output{}, err
			}
			if len(found) > 0 {
				report := matchReport{tree: fd.tree, scope: scope, pattern: meant.pattern, likely: fd.likely(ctx, scope, args.Pattern, found)}
				output := report.report(found, args.Context)
				output.Text = meant.note + output.Text
				return output, nil
			}
		}
		text := fmt.Sprintf("No match in %s.", amount.Of(len(paths), "file"))
		if closest := fd.closest(ctx, scope, args); closest.Text != "" {
			closest.Text = text + " Closest in meaning:\n" + closest.Text
			return closest, nil
		}
		if _, err := regexp.Compile(args.Pattern); err != nil {
			text += fmt.Sprintf(" It was taken as plain text (%s).", textsize.Clip(err.Error(), maxMatchBytes))
		}
		return success(text), nil
	}}, nil
}

var phrase = lazyRegexp(`^[\pL\d]+( [\pL\d]+){2,}$`)

// closest searches the index for a pattern that is a phrase, as models give to grep what is meant for search.
func (fd finder) closest(ctx context.Context, scope Scope, args grepArgs) Output {
	if args.Path != "" || !phrase().MatchString(args.Pattern) {
		return Output{}
	}
	scope.Tokens = min(scope.Tokens-hintTokens, maxSearchTokens)
	return retriever(fd).pack(scope, fd.rank(ctx, args.Pattern), false)
}

// likely asks the index which code the task needs, now that the model has said what it is looking for.
func (fd finder) likely(ctx context.Context, scope Scope, pattern string, found []*exact.File) []retrieve.Result {
	if len(found) == 1 && len(found[0].Lines) == 1 {
		return nil
	}
	words := strings.NewReplacer(`\b`, " ", `\s`, " ", `\w`, " ", `\d`, " ", `\`, "", "|", " ").Replace(pattern)
	return fd.rank(ctx, words+" "+scope.Task)
}

// rank gives nothing where retrieval is off or fails, as grep can do without.
func (fd finder) rank(ctx context.Context, task string) []retrieve.Result {
	if !fd.offers("search") || fd.searcher == nil {
		return nil
	}
	results, _ := fd.searcher.Search(ctx, taskRequest(task))
	return results
}

type interpretation struct {
	pattern *exact.Pattern
	note    string
}

// interpretations lists what pattern may have meant, likeliest first. Trying the next
// here is cheaper than having the model ask again.
func interpretations(pattern string, ignoreCase bool) []interpretation {
	var all []interpretation
	tried := map[string]bool{}
	for _, r := range [][2]string{
		{pattern, ""},
		{regexp.QuoteMeta(pattern), "Matched as plain text.\n"},
		{strings.ReplaceAll(pattern, `\|`, "|"), "Matched with \\| as |.\n"},
		{"(?i)" + pattern, "Matched only by ignoring case.\n"},
	} {
		if ignoreCase && !strings.HasPrefix(r[0], "(?i)") {
			r[0] = "(?i)" + r[0]
		}
		if compiled, err := exact.Compile(r[0], exact.Syntax{}); err == nil && !tried[r[0]] {
			all, tried[r[0]] = append(all, interpretation{compiled, r[1]}), true
		}
	}
	return all
}

// grepPaths takes in a file that is named outright even if git ignores it.
func (fd finder) grepPaths(ctx context.Context, name string) ([]string, error) {
	path, err := fd.locate(name)
	if err != nil {
		return nil, err
	}
	info, err := fd.root.Stat(path)
	switch {
	case err != nil && isGlob(name):
		return fd.glob(ctx, ".", path)
	case err != nil:
		return nil, fd.pathError(path, err)
	case info.IsDir():
		return fd.glob(ctx, path, "**")
	}
	f, err := fd.load(path)
	if err == nil && f.secret() {
		err = fmt.Errorf("%s may hold secrets, so grep skips it%s", path, fd.hint("read", ". If the task needs it, use read, which asks the user"))
	}
	return []string{path}, err
}

// scan leaves out a file with a private key, as the report reads the lines around a match from the file itself.
func (fd finder) scan(ctx context.Context, paths []string, pattern *exact.Pattern) ([]*exact.File, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	found, err := exact.Search(ctx, fd.index, exact.Request{Pattern: pattern, Paths: paths, Limit: maxParsedLines})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(found.Files, func(f *exact.File) bool { return f.HasKey }), nil
}
