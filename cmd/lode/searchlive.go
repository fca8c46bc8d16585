package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/tui/finder"
	"github.com/lode/lode/retrieve"
)

// liveResults fill a tall window.
const liveResults = 50

func (c *cli) searchInteractively(cmd *cobra.Command, req retrieve.Request, args []string) error {
	for _, flag := range []string{"json", "like", "explain", "remote", "repo"} {
		if cmd.Flags().Changed(flag) && (flag != "remote" || c.retrieval.HasRemote()) {
			return usageErrorf("-i cannot be used with --%s", flag)
		}
	}
	if !cmd.Flags().Changed("limit") {
		req.Limit = liveResults
	} else if req.Limit < 1 {
		return usageErrorf("-k must be at least 1")
	}
	if !term.IsTerminal(c.stdin) || !term.IsTerminal(c.stdout) || os.Getenv("TERM") == "dumb" {
		return usageErrorf("-i needs a terminal for its input and output: without it, `lode search QUERY` prints the results")
	}
	easeCollector()
	req.Query, req.Deep = strings.Join(args, " "), true
	return finder.Run(cmd.Context(), c.stdin.(*os.File), c.stdout.(*os.File), c.dir, c.retrieval, req)
}
