package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode/lode/eval"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/render"
	"github.com/lode/lode/retrieve"
)

func (c *cli) evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Measure how well lode finds code",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageErrorf("say what to measure: lode eval retrieval SET.jsonl")
		},
	}
	cmd.AddCommand(c.evalRetrievalCommand())
	return cmd
}

func (c *cli) evalRetrievalCommand() *cobra.Command {
	var repos string
	var modes []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "retrieval SET.jsonl",
		Short: "Measure recall@k on queries whose answers are known",
		Long: `Measure recall@k on queries whose answers are known. Each line of the set is like

  {"query": "where are durations parsed", "relevant": [{"path": "time/format.go"}]}

and is scored on the current folder, unless it also names a "repo" and a "commit".`,
		Example: "  lode eval retrieval questions.jsonl --repos ~/clones",
		RunE: func(cmd *cobra.Command, args []string) error {
			opts, err := c.evalOptions(modes)
			if err != nil {
				return err
			}
			cases, err := c.readSet(args)
			if err != nil {
				return err
			}
			corpora, err := eval.Corpora(cmd.Context(), cases, c.dir, repos)
			if err != nil {
				return err
			}
			report, err := eval.Run(cmd.Context(), corpora, opts)
			if err != nil {
				return err
			}
			if c.status.Clear(); report.Unreachable > 0 {
				c.notice(fmt.Sprintf("relevant files that are not in the index, and count as missed: %d", report.Unreachable))
			}
			if asJSON {
				return c.printJSON(report)
			}
			render.Report(c.stdout, report)
			return nil
		},
	}
	c.projectFlags(cmd)
	cmd.Flags().StringVar(&repos, "repos", "", "find the set's repositories in `DIR`, as clones or bare")
	cmd.Flags().StringSliceVar(&modes, "mode", nil, "compare these `MODES` (default hybrid,bm25,dense)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (c *cli) evalOptions(modes []string) (eval.Options, error) {
	c.retrieval.Insist = true
	opts := eval.Options{Index: c.retrieval.IndexOptions(), Searcher: c.retrieval.Searcher, Progress: c.status.Progress}
	if len(modes) == 0 && c.retrieval.EmbedderName() == app.NoEmbedder {
		modes = []string{"bm25"}
	} else if len(modes) == 0 {
		modes = []string{"hybrid", "bm25", "dense"}
	}
	for _, name := range modes {
		mode, err := retrieve.ParseMode(name)
		if err != nil {
			return opts, err
		}
		opts.Modes = append(opts.Modes, mode)
	}
	return opts, nil
}

func (c *cli) readSet(args []string) ([]eval.Case, error) {
	if len(args) != 1 {
		return nil, usageErrorf("name one set of queries, or - to read it from standard input")
	}
	if args[0] == "-" {
		return eval.ReadSet("standard input", c.stdin)
	}
	file, err := os.Open(args[0])
	if err != nil {
		return nil, usageErrorf("cannot read the set: %w", err)
	}
	defer file.Close()
	return eval.ReadSet(args[0], file)
}
