package start

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/render"
	"github.com/lode/lode/internal/ui/tui/finder"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/exact"
)

type searchOptions struct {
	*cli.Env
	req         retrieve.Request
	like        string
	interactive bool
	regex       bool
	syntax      exact.Syntax
}

// NewSearch returns `lode search`.
func NewSearch(env *cli.Env) *cobra.Command {
	o := &searchOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Find code by a question, a name, or a whole issue",
		Long: "Find code by a question, a name, or a whole issue. The index is built or updated first.\n" +
			"With --regex or --literal, find every matching line, the best first, unless -k is given.\nExit 1 means that nothing was found.",
		Example: `  lode search "where are durations parsed"
  lode search -l --lang go --glob '!*_test.go' retry backoff
  lode search --regex 'func \w+Header\('
  lode search -F -- --dry-run
  lode search -i retry
  lode search --like server/retry.go:42
  lode search --remote https://search.example.com:9200 --repo 'shop/*' "retry with backoff"
  lode search --json - < issue.md`,
		RunE: o.run,
	}
	cli.RequestFlags(cmd, &o.req)
	o.SearchFlags(cmd)
	cli.LimitFlag(cmd, &o.req.Limit, 10)
	cmd.Flags().BoolVarP(&o.req.OnePerFile, "files", "l", false, "show only the files' paths")
	o.exactFlags(cmd)
	cmd.Flags().StringVar(&o.like, "like", "", "find code similar to that at `FILE:LINE`, in place of a query")
	cmd.Flags().BoolVar(&o.req.Explain, "explain", false, "say why each result ranks where it does")
	o.JSONFlag(cmd)
	cmd.Flags().BoolVarP(&o.interactive, "interactive", "i", false, "search as you type, with a preview; Enter opens $EDITOR at the line")
	return cmd
}

func (o *searchOptions) run(cmd *cobra.Command, args []string) (err error) {
	if o.regex || o.syntax != (exact.Syntax{}) {
		return o.searchExactly(cmd.Context(), args)
	} else if o.interactive {
		return o.searchInteractively(cmd.Context(), o.req, args)
	}
	if o.Given("like") {
		o.req.Like, err = o.location(o.like, args)
	} else {
		o.req.Query, err = o.Text(args, "query")
		o.noticeFolder(args)
	}
	if err != nil {
		return err
	}
	results, err := o.Find(cmd.Context(), o.req)
	if err != nil {
		return err
	}
	o.req.Query = cmp.Or(o.req.Query, o.like)
	return o.printResults(o.req, results)
}

// noticeFolder catches the habit, from grep, of naming a folder after the query.
// A plain last word is left alone, unless the quotes around the query set it apart.
func (o *searchOptions) noticeFolder(args []string) {
	if len(args) < 2 {
		return
	}
	last := args[len(args)-1]
	apart := strings.ContainsAny(last, "./") || len(args) == 2 && strings.Contains(args[0], " ")
	if apart && last != "." && last != "" && app.IsFolder(last) {
		o.Notice(fmt.Sprintf("%s is taken as part of the query; to search that folder, put -C before it", last))
	}
}

func (o *searchOptions) location(place string, args []string) (*retrieve.Location, error) {
	if len(args) > 0 {
		return nil, cli.UsageErrorf("--like takes the place of a query: give one or the other")
	}
	colon := strings.LastIndexByte(place, ':')
	line, err := strconv.Atoi(place[colon+1:])
	if colon < 1 || err != nil || line < 1 {
		return nil, cli.UsageErrorf("--like wants FILE:LINE, not %q", place)
	}
	return &retrieve.Location{Path: o.Relative(place[:colon]), Line: line}, nil
}

func (o *searchOptions) printResults(req retrieve.Request, results []retrieve.Result) (err error) {
	o.Status.Clear()
	switch {
	case o.JSON:
		err = o.PrintJSON(struct {
			Query   string            `json:"query"`
			Mode    retrieve.Mode     `json:"mode"`
			Results []retrieve.Result `json:"results"`
		}{req.Query, req.Mode, append([]retrieve.Result{}, results...)})
	case len(results) == 0:
		o.Notice("nothing found")
	case req.OnePerFile:
		for _, r := range results {
			fmt.Fprintln(o.Out, term.CleanLine(r.Place(r.Path)))
		}
	default:
		if req.Like != nil {
			req.Query = ""
		}
		render.Results(o.Out, req.Query, results)
	}
	if len(results) == req.Limit && results[0].Relation != "" {
		o.Notice("there may be more; raise -k to see them")
	}
	if err == nil && len(results) == 0 {
		return cli.ErrSilent
	}
	return err
}

// liveResults fill a tall window.
const liveResults = 50

func (o *searchOptions) searchInteractively(ctx context.Context, req retrieve.Request, args []string) error {
	for _, flag := range []string{"json", "like", "explain", "remote", "repo"} {
		if o.Given(flag) && (flag != "remote" || o.Retrieval().HasRemote()) {
			return cli.UsageErrorf("-i cannot be used with --%s", flag)
		}
	}
	if !o.Given("limit") {
		req.Limit = liveResults
	}
	if !o.FullScreen() {
		return cli.UsageErrorf("-i needs a terminal for its input and output: without it, `lode search QUERY` prints the results")
	}
	cli.EaseCollector()
	req.Query, req.Deep = strings.Join(args, " "), true
	return finder.Run(ctx, o.In.(*os.File), o.Out.(*os.File), o.Dir, o.Retrieval(), req)
}
