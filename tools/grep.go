package tools

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve"
)

const (
	maxMatchBytes  = 200 // of a matching line
	maxFileMatches = 500 // kept of one file; the rest are only counted
)

type grepArgs struct {
	Pattern    string `json:"pattern"`
	Path       string `json:"path,omitempty"`
	Context    *int   `json:"context,omitempty"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
}

// fileMatches holds the matching lines of a file.
type fileMatches struct {
	path    string
	kept    []lineMatch
	total   int
	defines bool // one of them does
}

type lineMatch struct {
	line, column int
	defines      bool // it looks like the name in a definition
}

// definitionStart matches what stands before the name in most languages' definitions.
var definitionStart = lazyRegexp(`^\s*([\w()]+\s+)*(func( \(.*\))?|def|defp|fn|fun|function|class|struct|enum|trait|interface|type|module)\s+[\w.]*$` +
	`|^\s*(public|private|protected|internal|static)\b[^=(]*$`)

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
			found, err := fd.scan(ctx, paths, meant.expression)
			if err != nil {
				return Output{}, err
			}
			if len(found) > 0 {
				report := matchReport{tree: fd.tree, scope: scope, likely: fd.likely(ctx, scope, args.Pattern, found)}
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
func (fd finder) likely(ctx context.Context, scope Scope, pattern string, found []fileMatches) []retrieve.Result {
	if len(found) == 1 && found[0].total == 1 {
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
	expression *regexp.Regexp
	note       string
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
		if expression, err := regexp.Compile(r[0]); err == nil && !tried[r[0]] {
			all, tried[r[0]] = append(all, interpretation{expression, r[1]}), true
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

func (fd finder) scan(ctx context.Context, paths []string, expression *regexp.Regexp) ([]fileMatches, error) {
	all := make([]fileMatches, len(paths))
	parallel.Ranges(len(paths), 1, func(i, _ int) {
		if ctx.Err() == nil {
			all[i] = fd.scanFile(paths[i], expression)
		}
	})
	return slices.DeleteFunc(all, func(matches fileMatches) bool { return matches.total == 0 }), ctx.Err()
}

// scanFile finds nothing in a file that is secret, a link, or not readable as text.
func (fd finder) scanFile(path string, expression *regexp.Regexp) fileMatches {
	matches := fileMatches{path: path}
	if info, err := fd.root.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return matches
	}
	f, err := fd.load(path)
	if prefix, _ := expression.LiteralPrefix(); err != nil || !strings.Contains(f.text, prefix) || f.secret() {
		return matches
	}
	for i, line := range textfile.Lines(f.text) {
		if at := expression.FindStringIndex(line); at != nil {
			matches.total++
			if matches.total <= maxFileMatches {
				// The pattern may take in the keyword, as "def parse" does.
				name := at[0] + strings.LastIndexByte(strings.TrimRight(line[at[0]:at[1]], " ("), ' ') + 1
				defines := name < maxMatchBytes && definitionStart().MatchString(line[:name])
				matches.kept, matches.defines = append(matches.kept, lineMatch{i + 1, at[0], defines}), matches.defines || defines
			}
		}
	}
	return matches
}
