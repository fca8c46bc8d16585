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
	withRefs bool
	limit    int
}

func newSymbol(env *cli.Env) *cobra.Command {
	o := &symbolOptions{Env: env}
	cmd := &cobra.Command{
		Use:     "symbol NAME",
		Short:   "Show where a name is defined, and where it is used",
		Example: "  lode symbol ParseDuration\n  lode symbol Server.Close --refs",
		Args:    cli.Takes(1, 1),
		RunE:    o.run,
	}
	o.ForceFlag(cmd)
	cmd.Flags().BoolVar(&o.withRefs, "refs", false, "show the uses too, each with the symbol around it")
	cli.LimitFlag(cmd, &o.limit, 200)
	o.JSONFlag(cmd)
	return cmd
}

func (o *symbolOptions) run(cmd *cobra.Command, args []string) error {
	name, err := o.Text(args, "name")
	if err != nil {
		return err
	}
	project, err := o.OpenProject()
	if err != nil {
		return err
	}
	definitions, err := navigate.Definitions(cmd.Context(), project.Index, name)
	var refs []navigate.Reference
	if err == nil && o.withRefs {
		refs, err = navigate.References(cmd.Context(), project.Index, name, o.limit+1)
	}
	if err != nil {
		return err
	}
	return o.printSymbol(name, definitions, refs, o.limit)
}

func (o *symbolOptions) printSymbol(name string, definitions []navigate.Definition, refs []navigate.Reference, limit int) error {
	found := struct {
		Name        string                `json:"name"`
		Definitions []navigate.Definition `json:"definitions"`
		References  []navigate.Reference  `json:"references"`
	}{name, append([]navigate.Definition{}, definitions[:min(len(definitions), limit)]...), append([]navigate.Reference{}, refs[:min(len(refs), limit)]...)}
	err := o.Show(found, func() { render.Symbol(o.Out, found.Definitions, found.References) })
	if max(len(definitions), len(refs)) > limit {
		o.Notice(fmt.Sprintf("there are more than %d; raise -k to see them", limit))
	}
	if err == nil && len(definitions)+len(refs) == 0 {
		o.Notice("nothing is named " + name + "; `lode search` finds near misses")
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
