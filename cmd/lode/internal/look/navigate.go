package look

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/ui/render"
	"github.com/lode/lode/retrieve/navigate"
)

type symbolOptions struct {
	*cli.Env
	question                         navigate.Question
	refs, callers, callees, subtypes bool
}

func newSymbol(env *cli.Env) *cobra.Command {
	o := &symbolOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "symbol NAME",
		Short: "Show where a name is defined, and where it is used",
		Example: `  lode symbol ParseDuration
  lode symbol Server.Close --refs
  lode symbol Server.Close --callers --depth 3
  lode symbol Handler --subtypes`,
		Args: cli.Takes(1, 1),
		RunE: o.run,
	}
	o.ForceFlag(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&o.refs, "refs", false, "show the uses too, the certain ones first")
	flags.BoolVar(&o.callers, "callers", false, "show what calls it")
	flags.BoolVar(&o.callees, "callees", false, "show what it calls in the project")
	flags.BoolVar(&o.subtypes, "subtypes", false, "show what extends, implements, embeds or overrides it")
	flags.IntVar(&o.question.Depth, "depth", 1, "follow callers, callees or subtypes for `N` levels")
	cli.LimitFlag(cmd, &o.question.Limit, 200)
	o.JSONFlag(cmd)
	return cmd
}

func (o *symbolOptions) run(cmd *cobra.Command, args []string) (err error) {
	q := o.question
	if q.Depth < 1 || q.Depth > navigate.MaxDepth {
		return cli.UsageErrorf("--depth must be from 1 to %d, not %d", navigate.MaxDepth, q.Depth)
	} else if o.Given("depth") && !o.callers && !o.callees && !o.subtypes {
		return cli.UsageErrorf("--depth needs --callers, --callees or --subtypes")
	}
	asked := []bool{o.refs, o.callers, o.callees, o.subtypes}
	for i, relation := range []navigate.Relation{navigate.Uses, navigate.Callers, navigate.Callees, navigate.Subtypes} {
		if asked[i] {
			q.Relations = append(q.Relations, relation)
		}
	}
	if q.Name, err = o.Text(args, "name"); err != nil {
		return err
	}
	project, err := o.OpenProject()
	if err != nil {
		return err
	}
	answer, err := navigate.Lookup(cmd.Context(), project.Index, q)
	if err != nil {
		return err
	}
	err = o.Show(answer, func() { render.Symbol(o.Out, answer, q.Relations) })
	if answer.Truncated {
		o.Notice(fmt.Sprintf("there are more than %d; raise -k to see them", q.Limit))
	}
	if err == nil && answer.IsEmpty() {
		o.Notice("nothing is named " + q.Name + "; `lode search` finds near misses")
		return cli.ErrSilent
	}
	return err
}

type outlineOptions struct {
	*cli.Env
	tokens int
}

func newOutline(env *cli.Env) *cobra.Command {
	o := &outlineOptions{Env: env}
	cmd := &cobra.Command{
		Use:     "outline [PATH]",
		Short:   "Show a file's signatures, or a map of a folder",
		Example: "  lode outline time/format.go\n  lode outline net/http --tokens 1000",
		Args:    cli.Takes(0, 1),
		RunE:    o.run,
	}
	o.ForceFlag(cmd)
	cli.TokensFlag(cmd, &o.tokens)
	o.JSONFlag(cmd)
	return cmd
}

func (o *outlineOptions) run(cmd *cobra.Command, args []string) error {
	project, err := o.OpenProject()
	if err != nil {
		return err
	}
	outline, err := navigate.OutlineOf(cmd.Context(), project.Index, o.Relative(append(args, ".")[0]), o.tokens)
	if err != nil {
		return err
	}
	o.Status.Clear()
	if o.JSON {
		err = o.PrintJSON(outline)
	} else {
		_, err = fmt.Fprint(o.Out, outline.Text)
	}
	if err == nil && outline.Text == "" {
		o.Notice(fmt.Sprintf("%s has no symbols, or none that fit in %d tokens", outline.Path, o.tokens))
		return cli.ErrSilent
	}
	return err
}
