package start

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/eval"
	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/ui/render"
	"github.com/lode/lode/retrieve"
)

const severalAreCompared = "; several, with commas between, are compared"

func newEval(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "eval",
		Short:   "Measure how well lode finds code and carries out tasks",
		Example: "  lode eval retrieval --from-git 200\n  lode eval tasks builtin --retrieval off,hybrid",
	}
	cmd.AddCommand(newEvalRetrieval(env), newEvalTasks(env))
	return cli.NeedsCommand(cmd)
}

type retrievalOptions struct {
	*cli.Env
	repos, html string
	modes       []string
	commits     int
}

func newEvalRetrieval(env *cli.Env) *cobra.Command {
	o := &retrievalOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "retrieval {SET.jsonl | --from-git N}",
		Short: "Measure recall@k on queries whose answers are known",
		Long: `Measure recall@k on queries whose answers are known. Each line of a set is like

  {"query": "where are durations parsed", "relevant": [{"path": "time/format.go"}]}

and is scored on the current folder, unless it also names a "repo" and a "commit".
--from-git needs no set: each commit's message is a query against its parent,
and the files that it changed are the answer.`,
		Example: "  lode eval retrieval --from-git 200 --html report.html\n  lode eval retrieval questions.jsonl --repos ~/clones",
		RunE:    o.run,
	}
	o.SearchFlags(cmd)
	cmd.Flags().IntVar(&o.commits, "from-git", 0, "make queries of the latest `N` commits")
	cmd.Flags().StringVar(&o.repos, "repos", "", "find the set's repositories in `DIR`, as clones or bare")
	cmd.Flags().StringSliceVar(&o.modes, "mode", nil, cli.ModeUsage+severalAreCompared+" (default: all three)")
	cmd.Flags().StringVar(&o.html, "html", "", "also write a report with curves and each mode's worst misses to `FILE`")
	o.JSONFlag(cmd)
	return cmd
}

func (o *retrievalOptions) run(cmd *cobra.Command, args []string) error {
	var cases []eval.Case
	var err error
	switch fromGit := o.Given("from-git"); {
	case fromGit && len(args) > 0:
		err = cli.UsageErrorf("--from-git takes the place of a set: give one or the other")
	case fromGit && o.Given("remote") && o.Retrieval().HasRemote():
		err = cli.UsageErrorf("--from-git searches past commits, which no remote has: leave out --remote")
	case fromGit:
		o.Values.Remote = ""
		cases, err = eval.FromGit(cmd.Context(), o.Dir, o.commits)
	default:
		cases, err = o.readSet(args)
	}
	if err != nil {
		return err
	}
	return o.measure(cmd.Context(), cases)
}

func (o *retrievalOptions) measure(ctx context.Context, cases []eval.Case) error {
	opts, err := o.evalOptions(o.modes)
	if err != nil {
		return err
	}
	if o.html != "" { // better said before the work than after
		if err := checkWritable(o.html); err != nil {
			return cli.UsageErrorf("cannot write %s: %w", o.html, err)
		}
	}
	corpora, err := eval.Corpora(ctx, cases, o.Dir, o.repos)
	if err != nil {
		return err
	}
	report, err := eval.Run(ctx, corpora, opts)
	if errors.Is(err, index.ErrNoVectors) {
		return fmt.Errorf("%w; --mode bm25 measures without them", err)
	} else if err != nil {
		return err
	}
	if report.Unreachable > 0 {
		o.Notice(fmt.Sprintf("relevant files that are not in the index, and count as missed: %d, such as %.200q", report.Unreachable, report.FirstUnreachable))
	}
	err = o.Show(report, func() { render.Report(o.Out, report) })
	if err != nil || o.html == "" {
		return err
	}
	var page bytes.Buffer
	if err := report.WriteHTML(&page); err != nil {
		return err
	}
	return os.WriteFile(o.html, page.Bytes(), 0o644)
}

func (o *retrievalOptions) evalOptions(modes []string) (eval.Options, error) {
	retrieval := o.Retrieval()
	retrieval.Insist = true
	searcher, err := eval.SearcherFor(retrieval)
	if err != nil {
		return eval.Options{}, err
	}
	opts := eval.Options{Index: retrieval.IndexOptions(), Searcher: searcher, Progress: o.Status.Progress}
	if len(modes) == 0 && retrieval.EmbedderName() == project.NoEmbedder {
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

func (o *retrievalOptions) readSet(args []string) ([]eval.Case, error) {
	if len(args) != 1 {
		return nil, cli.UsageErrorf("name one set of queries (- reads it from standard input), or give --from-git N")
	}
	if args[0] == "-" {
		return eval.ReadSet("standard input", o.In)
	}
	file, err := os.Open(args[0])
	if err != nil {
		return nil, cli.UsageErrorf("cannot read the set: %w", err)
	}
	defer file.Close()
	return eval.ReadSet(args[0], file)
}

// checkWritable asks whether a file could be written, and leaves it as it is.
func checkWritable(file string) error {
	switch folder := filepath.Dir(file); {
	case app.IsFolder(file):
		return errors.New("it is a folder")
	case !app.IsFolder(folder):
		return errors.New("no such folder")
	case errors.Is(unix.Access(file, unix.F_OK), fs.ErrNotExist):
		return unix.Access(folder, unix.W_OK|unix.X_OK)
	}
	return unix.Access(file, unix.W_OK)
}
