package start

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/cmd/lode/internal/task"
	"github.com/lode/lode/eval/tasks"
	"github.com/lode/lode/eval/trial"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/retrieve"
)

type tasksOptions struct {
	task.Options
	agent, results, lay, judge string
	only                       []string
	rerun, list                bool
}

func newEvalTasks(env *cli.Env) *cobra.Command {
	o := &tasksOptions{Options: task.Options{Env: env}}
	cmd := &cobra.Command{
		Use:   "tasks SUITE",
		Short: "Measure pass@1, tokens, requests and time on tasks with hidden tests",
		Long: `Run each task of a suite in a throwaway copy, without asking for approval, and
judge it by tests that the agent is not shown. SUITE is builtin, a folder of
tasks, or HumanEval's .jsonl or .jsonl.gz file.

Results are saved as they come. After a rate limit or Ctrl-C, the same command
goes on where it stopped.`,
		Example: "  lode eval tasks builtin --retrieval off,bm25,dense,hybrid\n  lode eval tasks builtin --agent reference\n  lode eval tasks HumanEval.jsonl.gz --task HumanEval/0",
		Args:    cli.Takes(1, 1),
		RunE:    o.run,
	}
	unused := append(config.Keys(config.WebGroup), "remote", "repo_name", "test_command", "no_test")
	o.AddFlags(cmd, config.Without(config.Keys(), unused...)...)
	flags := cmd.Flags()
	flags.StringVar(&o.agent, "agent", "model", "`WHO` works: model, noop (must fail every task) or reference (must pass every one)")
	flags.StringSliceVar(&o.only, "task", nil, "run only the tasks with these `IDS`")
	flags.StringVar(&o.results, "results", "", "save results in `FILE` (default evals/tasks.jsonl in LODE_HOME)")
	flags.BoolVar(&o.rerun, "rerun", false, "run again what has a saved result")
	flags.BoolVar(&o.list, "list", false, "list the tasks, and run none")
	flags.StringVar(&o.lay, "lay", "", "only write one task's starting tree to `DIR`, and print its prompt")
	flags.StringVar(&o.judge, "judge", "", "only run one task's hidden tests on a copy of `DIR`")
	flags.Lookup("retrieval").Usage += severalAreCompared
	for _, unused := range []string{"yes", "permission", "force"} {
		flags.Lookup(unused).Hidden = true
	}
	return cmd
}

func (o *tasksOptions) run(cmd *cobra.Command, args []string) error {
	err := o.evalTasks(cmd.Context(), args[0])
	if errors.Is(err, tasks.ErrBadInput) {
		return cli.UsageError(err)
	}
	return err
}

func (o *tasksOptions) evalTasks(ctx context.Context, name string) error {
	suite, err := tasks.Open(name)
	if err != nil {
		return err
	}
	if err := suite.Pick(o.only); err != nil {
		return err
	}
	switch single := o.lay != "" || o.judge != ""; {
	case o.list && single, o.lay != "" && o.judge != "":
		return cli.UsageErrorf("use only one of --list, --lay and --judge")
	case o.Given("lay") && o.lay == "", o.Given("judge") && o.judge == "":
		return cli.UsageErrorf("--lay and --judge need the name of a folder")
	case single && len(suite.Tasks) != 1:
		return cli.UsageErrorf("--lay and --judge take one task: name it with --task")
	case o.list:
		return o.listTasks(suite)
	case o.lay != "":
		return o.layTask(ctx, suite.Tasks[0])
	}
	values := o.Values
	values.Yes, values.Retrieval = true, trial.NoRetrieval // each attempt names its own mode
	setup, err := o.NewSetup(o.Dir, values, o.Settings)
	if err != nil {
		return err
	}
	if o.agent == "model" && o.judge == "" {
		if setup.Agent.Model, err = provider.Open(ctx, setup.Model); err != nil {
			return err
		}
	}
	runner := trial.New(setup.Retrieval, setup.Agent, o.Settings)
	opts := tasks.Options{Shell: runner.Shell, Setup: o.agent, Retrieval: []string{trial.NoRetrieval}, Fresh: o.rerun, Notify: o.Notice}
	if o.Quiet {
		opts.Notify = func(string) {}
	}
	switch {
	case o.judge != "":
		return o.judgeTask(ctx, suite, runner)
	case o.agent == "model":
		opts.Setup = describeSetup(o.Values, setup.Agent.Model)
		return o.measureModel(ctx, suite, runner, opts)
	}
	return o.checkSuite(ctx, suite, opts)
}

func (o *tasksOptions) measureModel(ctx context.Context, suite *tasks.Suite, runner *trial.Trial, opts tasks.Options) (err error) {
	opts.Agent, opts.Retrieval = runner.Attempt, nil
	for name := range strings.SplitSeq(o.Values.Retrieval, ",") {
		name = strings.TrimSpace(name)
		if mode, _ := retrieve.ParseMode(name); name == "" || name != trial.NoRetrieval && name != string(mode) {
			return cli.UsageErrorf("unknown --retrieval %q: use off, bm25, dense or hybrid, with commas between", name)
		} else if !slices.Contains(opts.Retrieval, name) {
			opts.Retrieval = append(opts.Retrieval, name)
		}
	}
	if err := runner.CheckModes(ctx, opts.Retrieval); err != nil {
		return err
	}
	if o.results == "" {
		if o.results, err = trial.DefaultResults(); err != nil {
			return err
		}
	}
	if opts.Results, err = tasks.OpenResults(o.results); err != nil {
		return err
	}
	defer opts.Results.Close()
	report, err := tasks.Run(ctx, suite, opts)
	if err != nil && len(report.Results) > 0 {
		o.Notice(fmt.Sprintf("the results so far are in %s: run the command again, without --rerun, for the rest", o.results))
	}
	return o.printReport(report, err)
}

// checkSuite runs an agent whose results are known beforehand. They are never saved, so the check is always made.
func (o *tasksOptions) checkSuite(ctx context.Context, suite *tasks.Suite, opts tasks.Options) error {
	opts.Agent = map[string]tasks.Agent{"noop": tasks.Noop, "reference": tasks.Reference}[o.agent]
	if opts.Agent == nil {
		return cli.UsageErrorf("unknown --agent %q: use model, noop or reference", o.agent)
	} else if o.results != "" {
		return cli.UsageErrorf("--results is for a model's: those of --agent %s are not saved", o.agent)
	}
	report, err := tasks.Run(ctx, suite, opts)
	wrong := []error{o.printReport(report, err)}
	for _, result := range report.Results {
		if result.Passed && o.agent == "noop" {
			wrong = append(wrong, fmt.Errorf("%s passes with nothing done", result.Task))
		} else if !result.Passed && o.agent == "reference" {
			wrong = append(wrong, fmt.Errorf("%s fails with its own solution: %s", result.Task, result.Failure))
		}
	}
	return errors.Join(wrong...)
}

// printReport prints what was judged, and returns what stopped the rest.
func (o *tasksOptions) printReport(report *tasks.Report, stopped error) error {
	o.Status.Clear()
	switch {
	case len(report.Results) == 0:
		return stopped
	case o.JSON:
		return cmp.Or(stopped, o.PrintJSON(report))
	}
	return cmp.Or(stopped, report.WriteTable(o.Out))
}

func (o *tasksOptions) listTasks(suite *tasks.Suite) error {
	if o.JSON {
		var list []listedTask
		for _, task := range suite.Tasks {
			list = append(list, listedTask{task.ID, task.Category, task.Prompt})
		}
		return o.PrintJSON(map[string]any{"tasks": list})
	}
	table := tabwriter.NewWriter(o.Out, 0, 0, 2, ' ', 0)
	for _, task := range suite.Tasks {
		title, _, _ := strings.Cut(task.Prompt, "\n")
		fmt.Fprintf(table, "%s\t%s\t%s\n", term.CleanLine(task.ID), term.CleanLine(task.Category), term.CleanLine(title))
	}
	return table.Flush()
}

func (o *tasksOptions) layTask(ctx context.Context, task tasks.Task) error {
	if err := task.Lay(ctx, o.lay); err != nil {
		return err
	}
	return o.Print(listedTask{task.ID, task.Category, task.Prompt}, term.Clean(task.Prompt))
}

func (o *tasksOptions) judgeTask(ctx context.Context, suite *tasks.Suite, runner *trial.Trial) error {
	if info, err := os.Stat(o.judge); err != nil || !info.IsDir() {
		return cli.UsageErrorf("cannot judge %s: no such folder", o.judge)
	}
	if err := suite.Ready(ctx, runner.Shell); err != nil {
		return err
	}
	failure, err := suite.Tasks[0].Judge(ctx, o.judge, runner.Shell)
	if err != nil {
		return err
	}
	verdict := "passed"
	if failure != "" {
		verdict = "failed: " + term.Clean(failure)
	}
	err = o.Print(map[string]any{"task": suite.Tasks[0].ID, "passed": failure == "", "failure": failure}, verdict)
	if err == nil && failure != "" {
		return cli.ErrSilent
	}
	return err
}

// listedTask is a task in JSON.
type listedTask struct {
	ID       string `json:"id"`
	Category string `json:"category"`
	Prompt   string `json:"prompt"`
}

// describeSetup names the settings that affect a result, so that a run resumes only from results with the same.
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
