package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/render"
	"github.com/lode/lode/internal/ui/tui/finder"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/opensearch"
)

func (c *cli) searchCommand() *cobra.Command {
	var req retrieve.Request
	var like string
	var interactive bool
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Find code by a question, a name, or a whole issue",
		Long:  "Find code by a question, a name, or a whole issue. The index is built or updated first.\nExit 1 means that nothing was found.",
		Example: `  lode search "where are durations parsed"
  lode search -l --lang go --glob '!*_test.go' retry backoff
  lode search -i retry
  lode search --like server/retry.go:42
  lode search --remote https://search.example.com:9200 --repo 'shop/*' "retry with backoff"
  lode search --json - < issue.md`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if interactive {
				return c.searchInteractively(cmd, req, args)
			}
			if cmd.Flags().Changed("like") {
				req.Like, err = c.location(like, args)
			} else {
				req.Query, err = c.text(args, "query")
				c.noticeFolder(args)
			}
			if err != nil {
				return err
			}
			results, err := c.find(cmd.Context(), req)
			if err != nil {
				return err
			}
			req.Query = cmp.Or(req.Query, like)
			return c.printResults(req, results)
		},
	}
	requestFlags(cmd, &req)
	c.searchFlags(cmd)
	limitFlag(cmd, &req.Limit, 10)
	cmd.Flags().BoolVarP(&req.OnePerFile, "files", "l", false, "show only the files' paths")
	cmd.Flags().StringVar(&like, "like", "", "find code similar to that at `FILE:LINE`, in place of a query")
	cmd.Flags().BoolVar(&req.Explain, "explain", false, "show each arm's rank and each feature's share")
	c.jsonFlag(cmd)
	cmd.Flags().BoolVarP(&interactive, "interactive", "i", false, "search as you type, with a preview; Enter opens $EDITOR at the line")
	return cmd
}

// noticeFolder catches the habit, from grep, of naming a folder after the query.
// A plain last word is left alone, unless the quotes around the query set it apart.
func (c *cli) noticeFolder(args []string) {
	if len(args) < 2 {
		return
	}
	last := args[len(args)-1]
	apart := strings.ContainsAny(last, "./") || len(args) == 2 && strings.Contains(args[0], " ")
	if apart && last != "." && last != "" && app.IsFolder(last) {
		c.notice(fmt.Sprintf("%s is taken as part of the query; to search that folder, put -C before it", last))
	}
}

// find searches, and says so if nothing is found for want of files to search.
func (c *cli) find(ctx context.Context, req retrieve.Request) ([]retrieve.Result, error) {
	project, err := c.openProject()
	if errors.Is(err, index.ErrWholeHome) && c.Retrieval().HasRemote() && !slices.Contains(req.Repos, opensearch.Here) {
		return c.Retrieval().SearchRemote(ctx, req)
	} else if err != nil {
		return nil, err
	}
	results, err := project.SearchAll(ctx, req)
	if err == nil && len(results) == 0 && !c.Retrieval().HasRemote() {
		if why := project.Unmatched(ctx, req.Globs); why != "" {
			c.notice(why)
		}
	}
	return results, err
}

func (c *cli) location(place string, args []string) (*retrieve.Location, error) {
	if len(args) > 0 {
		return nil, usageErrorf("--like takes the place of a query: give one or the other")
	}
	colon := strings.LastIndexByte(place, ':')
	line, err := strconv.Atoi(place[colon+1:])
	if colon < 1 || err != nil || line < 1 {
		return nil, usageErrorf("--like wants FILE:LINE, not %q", place)
	}
	return &retrieve.Location{Path: c.relative(place[:colon]), Line: line}, nil
}

func (c *cli) printResults(req retrieve.Request, results []retrieve.Result) (err error) {
	switch c.status.Clear(); {
	case c.json:
		err = c.printJSON(struct {
			Query   string            `json:"query"`
			Mode    retrieve.Mode     `json:"mode"`
			Results []retrieve.Result `json:"results"`
		}{req.Query, req.Mode, append([]retrieve.Result{}, results...)})
	case len(results) == 0:
		c.notice("nothing found")
	case req.OnePerFile:
		for _, r := range results {
			fmt.Fprintln(c.stdout, term.CleanLine(r.Place(r.Path)))
		}
	default:
		if req.Like != nil {
			req.Query = ""
		}
		render.Results(c.stdout, req.Query, results)
	}
	if err == nil && len(results) == 0 {
		return errSilent
	}
	return err
}

// liveResults fill a tall window.
const liveResults = 50

func (c *cli) searchInteractively(cmd *cobra.Command, req retrieve.Request, args []string) error {
	for _, flag := range []string{"json", "like", "explain", "remote", "repo"} {
		if cmd.Flags().Changed(flag) && (flag != "remote" || c.Retrieval().HasRemote()) {
			return usageErrorf("-i cannot be used with --%s", flag)
		}
	}
	if !cmd.Flags().Changed("limit") {
		req.Limit = liveResults
	}
	if !term.IsTerminal(c.stdin) || !term.IsTerminal(c.stdout) || os.Getenv("TERM") == "dumb" {
		return usageErrorf("-i needs a terminal for its input and output: without it, `lode search QUERY` prints the results")
	}
	easeCollector()
	req.Query, req.Deep = strings.Join(args, " "), true
	return finder.Run(cmd.Context(), c.stdin.(*os.File), c.stdout.(*os.File), c.dir, c.Retrieval(), req)
}
