package mcpserver

import (
	"context"
	"errors"
	"strings"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/render"
	"github.com/lode/lode/retrieve/exact"
	"github.com/lode/lode/retrieve/opensearch"
	"github.com/lode/lode/tools"
)

const standardMatches, maxMatches = 100, 1000

// searchExactly is search with regex or literal.
func searchExactly(ctx context.Context, r *root, args searchArgs, among []*root) (string, error) {
	limit, err := within("limit", args.Limit, standardMatches, 1, maxMatches)
	switch {
	case err != nil:
		return "", err
	case args.Regex && args.Literal:
		return "", errors.New("give regex or literal, not both")
	case args.Repo != "" && args.Repo != opensearch.Here:
		return "", errors.New("regex and literal search only this machine's files. Leave repo out")
	}
	req := exact.Request{Limit: (limit + len(among) - 1) / len(among)}
	if args.Glob != "" {
		req.Globs = []string{args.Glob}
	}
	if req.Pattern, err = exact.Compile(args.Query, exact.Syntax{Literal: args.Literal, IgnoreCase: args.IgnoreCase}); err != nil {
		return "", err
	}
	found, err := r.project.SearchExactly(ctx, req)
	if err != nil {
		return "", err
	}
	var rows strings.Builder
	render.Matches(&rows, term.Style{}, found, r.toolbox.secrets.Blank)
	text, notes := tools.Clip(rows.String(), resultTokens/len(among), "Narrow the pattern, or give glob."), render.MatchNotes(found)
	if found.Lines == 0 {
		text = "No line matches."
	}
	if found.Searched == 0 {
		notes = append(notes, r.project.Unmatched(ctx, req.Globs))
	}
	if len(notes) > 0 {
		text = strings.TrimSuffix(text, "\n") + "\n[" + strings.Join(notes, "; ") + "]"
	}
	return text, nil
}
