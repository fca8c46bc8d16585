package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/lode/lode/internal/config"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/eval/tasks"
	"github.com/lode/lode/eval/trial"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/retrieve"
)

type suiteFlags struct {
	agentFlags
	agent, results, lay, judge string
	only                       []string
	rerun, list                bool
}

func (c *cli) evalTasksCommand() *cobra.Command {
	f := &suiteFlags{agentFlags: agentFlags{cli: c}}
	cmd := &cobra.Command{
		Use:   "tasks SUITE",
		Short: "Measure pass@1, tokens, requests and time on tasks with hidden tests",
		Long: `Run each task of a suite in a throwaway copy, without asking for approval, and
judge it by tests that the agent is not shown. SUITE is builtin, a folder of
tasks, or HumanEval's .jsonl or .jsonl.gz file.

Results are saved as they come. After a rate limit or Ctrl-C, the same command
goes on where it stopped.`,
		Example: "  lode eval tasks builtin --retrieval off,bm25,dense,hybrid\n  lode eval tasks builtin --agent reference\n  lode eval tasks HumanEval.jsonl.gz --task HumanEval/0",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := c.evalTasks(cmd, args[0], f)
			if errors.Is(err, tasks.ErrBadInput) {
				return usageError(err)
			}
			return err
		},
	}
	unused := append(config.Keys(config.WebGroup), "remote", "repo_name", "test_command", "no_test")
	f.AddFlags(cmd, config.Without(config.Keys(), unused...)...)
	flags := cmd.Flags()
	flags.StringVar(&f.agent, "agent", "model", "`WHO` works: model, noop (must fail every task) or reference (must pass every one)")
	flags.StringSliceVar(&f.only, "task", nil, "run only the tasks with these `IDS`")
	flags.StringVar(&f.results, "results", "", "save results in `FILE` (default evals/tasks.jsonl in LODE_HOME)")
	flags.BoolVar(&f.rerun, "rerun", false, "run again what has a saved result")
	flags.BoolVar(&f.list, "list", false, "list the tasks, and run none")
	flags.StringVar(&f.lay, "lay", "", "only write one task's starting tree to `DIR`, and print its prompt")
	flags.StringVar(&f.judge, "judge", "", "only run one task's hidden tests on a copy of `DIR`")
	flags.Lookup("retrieval").Usage += severalAreCompared
	for _, unused := range []string{"yes", "permission", "force"} {
		flags.Lookup(unused).Hidden = true
	}
	return cmd
}

func (c *cli) evalTasks(cmd *cobra.Command, name string, f *suiteFlags) error {
	ctx := cmd.Context()
	suite, err := tasks.Open(name)
	if err != nil {
		return err
	}
	if err := suite.Pick(f.only); err != nil {
		return err
	}
	switch single := f.lay != "" || f.judge != ""; {
	case f.list && single, f.lay != "" && f.judge != "":
		return usageErrorf("use only one of --list, --lay and --judge")
	case cmd.Flags().Changed("lay") && f.lay == "", cmd.Flags().Changed("judge") && f.judge == "":
		return usageErrorf("--lay and --judge need the name of a folder")
	case single && len(suite.Tasks) != 1:
		return usageErrorf("--lay and --judge take one task: name it with --task")
	case f.list:
		return c.listTasks(suite)
	case f.lay != "":
		return c.layTask(ctx, suite.Tasks[0], f)
	}
	values := c.values
	values.Yes, values.Retrieval = true, trial.NoRetrieval // each attempt names its own mode
	setup, err := f.NewSetup(c.dir, values, c.settings)
	if err != nil {
		return err
	}
	if f.agent == "model" && f.judge == "" {
		if setup.Agent.Model, err = provider.Open(ctx, setup.Model); err != nil {
			return err
		}
	}
	runner := trial.New(setup.Retrieval, setup.Agent, c.settings)
	opts := tasks.Options{Shell: runner.Shell, Setup: f.agent, Retrieval: []string{trial.NoRetrieval}, Fresh: f.rerun, Notify: c.notice}
	if c.quiet {
		opts.Notify = func(string) {}
	}
	switch {
	case f.judge != "":
		return c.judgeTask(ctx, suite, runner, f)
	case f.agent == "model":
		opts.Setup = describeSetup(c.values, setup.Agent.Model)
		return c.measureModel(ctx, suite, runner, opts, f)
	}
	return c.checkSuite(ctx, suite, opts, f)
}

// describeSetup names what bears on a result, so that a run resumes only its like.
func describeSetup(v config.Values, model provider.Model) string {
	const keys = "thinking fallback max_turns max_iterations max_tokens max_cost tools exclude_tools no_tools embedder rerank rerank_model"
	setup, defaults := fmt.Sprintf("%s --window %d", model.Name, model.Window), config.Resolve()
	for key := range strings.FieldsSeq(keys) {
		text := v.Lookup(key).Text()
		if text == defaults.Lookup(key).Text() {
			continue
		}
		if _, isList := v.Lookup(key).Get().([]string); isList {
			text = "[" + strings.ReplaceAll(text, " ", "") + "]"
		}
		setup += fmt.Sprintf(" --%s %s", config.FlagName(key), text)
	}
	return setup
}

func (c *cli) measureModel(ctx context.Context, suite *tasks.Suite, runner *trial.Trial, opts tasks.Options, f *suiteFlags) (err error) {
	opts.Agent, opts.Retrieval = runner.Attempt, nil
	for name := range strings.SplitSeq(c.values.Retrieval, ",") {
		name = strings.TrimSpace(name)
		if mode, _ := retrieve.ParseMode(name); name == "" || name != trial.NoRetrieval && name != string(mode) {
			return usageErrorf("unknown --retrieval %q: use off, bm25, dense or hybrid, with commas between", name)
		} else if !slices.Contains(opts.Retrieval, name) {
			opts.Retrieval = append(opts.Retrieval, name)
		}
	}
	if err := runner.CheckModes(ctx, opts.Retrieval); err != nil {
		return err
	}
	if f.results == "" {
		if f.results, err = trial.DefaultResults(); err != nil {
			return err
		}
	}
	if opts.Results, err = tasks.OpenResults(f.results); err != nil {
		return err
	}
	defer opts.Results.Close()
	report, err := tasks.Run(ctx, suite, opts)
	if err != nil && len(report.Results) > 0 {
		c.notice(fmt.Sprintf("the results so far are in %s: run the command again, without --rerun, for the rest", f.results))
	}
	return c.printReport(report, err)
}

// checkSuite runs an agent whose results are known beforehand. They are never saved, so the check is always made.
func (c *cli) checkSuite(ctx context.Context, suite *tasks.Suite, opts tasks.Options, f *suiteFlags) error {
	opts.Agent = map[string]tasks.Agent{"noop": tasks.Noop, "reference": tasks.Reference}[f.agent]
	if opts.Agent == nil {
		return usageErrorf("unknown --agent %q: use model, noop or reference", f.agent)
	} else if f.results != "" {
		return usageErrorf("--results is for a model's: those of --agent %s are not saved", f.agent)
	}
	report, err := tasks.Run(ctx, suite, opts)
	wrong := []error{c.printReport(report, err)}
	for _, result := range report.Results {
		if result.Passed && f.agent == "noop" {
			wrong = append(wrong, fmt.Errorf("%s passes with nothing done", result.Task))
		} else if !result.Passed && f.agent == "reference" {
			wrong = append(wrong, fmt.Errorf("%s fails with its own solution: %s", result.Task, result.Failure))
		}
	}
	return errors.Join(wrong...)
}

// printReport prints what was judged, and returns what stopped the rest.
func (c *cli) printReport(report *tasks.Report, stopped error) error {
	switch c.status.Clear(); {
	case len(report.Results) == 0:
		return stopped
	case c.json:
		return cmp.Or(stopped, c.printJSON(report))
	}
	return cmp.Or(stopped, report.WriteTable(c.stdout))
}

// listedTask is a task in JSON.
type listedTask struct {
	ID       string `json:"id"`
	Category string `json:"category"`
	Prompt   string `json:"prompt"`
}

func (c *cli) listTasks(suite *tasks.Suite) error {
	if c.json {
		var list []listedTask
		for _, task := range suite.Tasks {
			list = append(list, listedTask{task.ID, task.Category, task.Prompt})
		}
		return c.printJSON(map[string]any{"tasks": list})
	}
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	for _, task := range suite.Tasks {
		title, _, _ := strings.Cut(task.Prompt, "\n")
		fmt.Fprintf(table, "%s\t%s\t%s\n", term.CleanLine(task.ID), term.CleanLine(task.Category), term.CleanLine(title))
	}
	return table.Flush()
}

func (c *cli) layTask(ctx context.Context, task tasks.Task, f *suiteFlags) error {
	if err := task.Lay(ctx, f.lay); err != nil {
		return err
	}
	if c.json {
		return c.printJSON(listedTask{task.ID, task.Category, task.Prompt})
	}
	_, err := fmt.Fprintln(c.stdout, term.Clean(task.Prompt))
	return err
}

func (c *cli) judgeTask(ctx context.Context, suite *tasks.Suite, runner *trial.Trial, f *suiteFlags) error {
	if info, err := os.Stat(f.judge); err != nil || !info.IsDir() {
		return usageErrorf("cannot judge %s: no such folder", f.judge)
	}
	if err := suite.Ready(ctx, runner.Shell); err != nil {
		return err
	}
	failure, err := suite.Tasks[0].Judge(ctx, f.judge, runner.Shell)
	switch {
	case err != nil:
		return err
	case c.json:
		err = c.printJSON(map[string]any{"task": suite.Tasks[0].ID, "passed": failure == "", "failure": failure})
	case failure == "":
		_, err = fmt.Fprintln(c.stdout, "passed")
	default:
		_, err = fmt.Fprintln(c.stdout, "failed:", term.Clean(failure))
	}
	if err == nil && failure != "" {
		return errSilent
	}
	return err
}
