package start

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/render"
	"github.com/lode/lode/retrieve/exact"
)

func (o *searchOptions) exactFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.regex, "regex", false, "show every line that matches the query as a regular expression")
	cmd.Flags().BoolVarP(&o.syntax.Literal, "literal", "F", false, "show every line that has the query's exact text")
	cmd.Flags().BoolVar(&o.syntax.IgnoreCase, "ignore-case", false, "with --regex or --literal, match in any case")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if o.regex || o.syntax.Literal {
			return fmt.Errorf("%w; put -- before a pattern that begins with a dash", err)
		}
		return cli.BlameCommand(cmd, err)
	})
}

// exactMode is the name of the flag that asks for an exact search.
func (o *searchOptions) exactMode() string {
	if o.syntax.Literal {
		return "literal"
	}
	return "regex"
}

func (o *searchOptions) checkExact(args []string) error {
	switch mode := o.exactMode(); {
	case o.regex && o.syntax.Literal:
		return cli.UsageErrorf("--regex and --literal cannot be used together")
	case !o.regex && !o.syntax.Literal:
		return cli.UsageErrorf("--ignore-case goes with --regex or --literal; any other search ignores case already")
	case o.interactive:
		return cli.UsageErrorf("-i searches as you type, which --%s cannot; to match in any case, give --ignore-case", mode)
	case len(args) != 1:
		return cli.UsageErrorf("--%s takes one pattern, or - to read it from standard input: put it in quotes, and choose files with --glob or -C", mode)
	}
	for _, flag := range []string{"like", "explain", "mode", "repo", "remote"} {
		if o.Given(flag) && (flag != "remote" || o.Retrieval().HasRemote()) {
			return cli.UsageErrorf("--%s cannot be used with --%s: it only matches the lines of this folder's files", o.exactMode(), flag)
		}
	}
	return nil
}

func (o *searchOptions) searchExactly(ctx context.Context, args []string) error {
	if err := o.checkExact(args); err != nil {
		return err
	}
	text, err := o.Verbatim(args[0], "pattern")
	if err != nil {
		return err
	}
	req := exact.Request{Globs: o.req.Globs, Langs: o.req.Langs, OnePerFile: o.req.OnePerFile}
	if o.Given("limit") {
		req.Limit = o.req.Limit
	}
	if req.Pattern, err = exact.Compile(text, o.syntax); err != nil {
		return err
	}
	retrieval := o.Retrieval()
	retrieval.Remote = ""
	p, err := project.Open(o.Dir, retrieval)
	if err != nil {
		return err
	}
	found, err := p.SearchExactly(ctx, req)
	if err != nil {
		return err
	}
	o.Status.Clear()
	if err := o.printMatches(text, found); err != nil {
		return err
	}
	for _, note := range render.MatchNotes(found) {
		o.Notice(note)
	}
	if found.Lines > 0 {
		return nil
	} else if found.Searched == 0 {
		o.Notice(cmp.Or(p.Unmatched(ctx, req.Globs), "there is no file to search"))
	}
	if !o.JSON {
		o.Notice("nothing found")
	}
	return cli.ErrSilent
}

func (o *searchOptions) printMatches(text string, found *exact.Found) error {
	out := bufio.NewWriterSize(o.Out, 64<<10)
	switch {
	case o.JSON: // streamed, as there may be millions
		var encoded bytes.Buffer
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		encode := func(value any) []byte {
			encoded.Reset()
			_ = encoder.Encode(value) // texts and numbers always encode
			return bytes.TrimSuffix(encoded.Bytes(), []byte("\n"))
		}
		fmt.Fprintf(out, `{"query":%s,"mode":%q,"lines":%d,"files":%d,"results":[`, encode(strings.TrimRight(text, "\n")), o.exactMode(), found.Lines, len(found.Files))
		separator := ""
		for result := range found.Results() {
			fmt.Fprintf(out, "%s%s", separator, encode(result))
			separator = ","
		}
		fmt.Fprintln(out, "]}")
	case found.OnePerFile:
		for result := range found.Results() {
			fmt.Fprintln(out, term.CleanLine(result.Path))
		}
	default:
		render.Matches(out, term.NewStyle(o.Out), found, nil)
	}
	return out.Flush()
}
