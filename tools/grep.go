package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
)

const (
	maxMatchBytes  = 200 // of a matching line
	maxFileMatches = 500 // kept of one file; the rest are only counted
)

type grepArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty"`
}

// fileMatches holds the matching lines of a file, numbered.
type fileMatches struct {
	lines []int // of the rows
	path  string
	rows  []string
	total int
}

func (fd finder) grep(scope Scope, args grepArgs) (Action, error) {
	if args.Pattern == "" || strings.Contains(args.Pattern, "\n") {
		return Action{}, errors.New("pattern must be one line, and not empty")
	}
	return Action{Effect: Looks, Subject: strings.TrimSpace(args.Pattern + " " + args.Path), Run: func(ctx context.Context) (Output, error) {
		paths, err := fd.grepPaths(ctx, args.Path)
		if err != nil {
			return Output{}, err
		}
		for _, meant := range interpretations(args.Pattern) {
			found, err := fd.scan(ctx, paths, meant.expression, scope.Secrets)
			if err != nil {
				return Output{}, err
			}
			if len(found) > 0 {
				fd.nameSymbols(found)
				return success(meant.note + listMatches(found, scope.Tokens)), nil
			}
		}
		text := fmt.Sprintf("No match in %s. Try a shorter pattern, or search.", amount.Of(len(paths), "file"))
		if _, err := regexp.Compile(args.Pattern); err != nil {
			text += fmt.Sprintf(" It was taken as plain text (%s).", textsize.Clip(err.Error(), maxMatchBytes))
		}
		return success(text), nil
	}}, nil
}

type interpretation struct {
	expression *regexp.Regexp
	note       string
}

// interpretations lists what pattern may have meant, likeliest first. Trying the next
// here is cheaper than having the model ask again.
func interpretations(pattern string) []interpretation {
	var all []interpretation
	tried := map[string]bool{}
	for _, r := range [][2]string{
		{pattern, ""},
		{regexp.QuoteMeta(pattern), "Matched as plain text.\n"},
		{strings.ReplaceAll(pattern, `\|`, "|"), "Matched with \\| as |.\n"},
		{"(?i)" + pattern, "Matched only by ignoring case.\n"},
	} {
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

func (fd finder) scan(ctx context.Context, paths []string, expression *regexp.Regexp, secrets *secret.Masker) ([]fileMatches, error) {
	all := make([]fileMatches, len(paths))
	parallel.Ranges(len(paths), 1, func(i, _ int) {
		if ctx.Err() == nil {
			all[i] = fd.scanFile(paths[i], expression, secrets)
		}
	})
	return slices.DeleteFunc(all, func(matches fileMatches) bool { return matches.total == 0 }), ctx.Err()
}

// scanFile finds nothing in a file that is secret, a link, or not readable as text.
func (fd finder) scanFile(path string, expression *regexp.Regexp, secrets *secret.Masker) fileMatches {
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
				if len(line) > maxMatchBytes { // a secret that is cut in two is not known for one
					line = secrets.Blank(line)
				}
				matches.lines = append(matches.lines, i+1)
				matches.rows = append(matches.rows, numbered(i+1, around(line, at[0])))
			}
		}
	}
	return matches
}

// nameSymbols heads matches with the symbol around them, which tells the model
// what to read next. Matches in many files are a survey, and not worth the parsing.
func (fd finder) nameSymbols(found []fileMatches) {
	const maxFiles = 10
	if len(found) > maxFiles {
		return
	}
	for _, matches := range found {
		f, err := fd.load(matches.path)
		if err != nil || len(f.text) > 1<<20 {
			continue
		}
		symbols, last := chunker.Parse(f.path, []byte(f.text)).Symbols, ""
		for i, line := range matches.lines {
			heading := ""
			for _, s := range symbols {
				if s.Line < line && line <= s.EndLine {
					heading = fmt.Sprintf("in %s %d-%d:\n", textsize.Clip(s.Name, maxMatchBytes), s.StartLine, s.EndLine)
				}
			}
			if heading != last {
				matches.rows[i] = cmp.Or(heading, "at the top level:\n") + matches.rows[i]
			}
			last = heading
		}
	}
}

// around cuts a long line to the part near a match.
func around(line string, at int) string {
	if len(line) > maxMatchBytes && at > maxMatchBytes/2 {
		line = "…" + line[runeStart(line, at-maxMatchBytes/4):]
	}
	return textsize.Clip(line, maxMatchBytes)
}

// listMatches gives every match if they fit. Otherwise it gives the first, and
// says which files hold the rest.
func listMatches(found []fileMatches, tokens int) string {
	var rows []string
	total := 0
	for _, matches := range found {
		rows = append(append(rows, matches.path), matches.rows...)
		total += matches.total
	}
	if len(rows) == len(found)+total && fit(rows, tokens) == len(rows) {
		return strings.Join(rows, "\n")
	}
	rows = rows[:fit(rows, tokens*2/3-hintTokens)]
	var rest []string
	listed := len(rows)
	for _, matches := range found {
		if shown := min(max(listed-1, 0), len(matches.rows)); shown < matches.total {
			rest = append(rest, fmt.Sprintf("%s (%d)", matches.path, matches.total-shown))
		}
		listed -= 1 + len(matches.rows)
	}
	return fmt.Sprintf("%s\n[%s match in %s. Narrow the pattern, or give path. The rest are in:]\n%s",
		strings.Join(rows, "\n"), amount.Of(total, "line"), amount.Of(len(found), "file"), list(rest, tokens/3, "Narrow the pattern."))
}
