package setup

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
)

type modelsOptions struct {
	*cli.Env
	all bool
}

func newModels(env *cli.Env) *cobra.Command {
	o := &modelsOptions{Env: env}
	cmd := &cobra.Command{
		Use:     "models [TEXT]",
		Short:   "List models with their windows and prices",
		Long:    "List the models of the providers that are set up, and the usual model of each other one.\nWith TEXT, list every model whose name holds it.",
		Example: "  lode models\n  lode models anthropic:\n  lode models :free --json",
		Args:    cli.Takes(0, 1),
		RunE:    o.run,
	}
	cli.AllFlag(cmd, &o.all, "the models of providers that are not set up")
	o.JSONFlag(cmd)
	return cmd
}

func (o *modelsOptions) run(cmd *cobra.Command, args []string) error {
	text := strings.Join(args, "")
	providers, err := provider.List(cmd.Context(), o.Settings, config.ProviderOf(text))
	if err != nil {
		return err
	}
	providers = narrowModels(providers, text, o.all)
	if o.JSON {
		err = o.PrintJSON(map[string]any{"providers": providers})
	} else if len(providers) > 0 {
		err = printModels(o.Out, providers)
	}
	if err == nil && len(providers) == 0 {
		o.Notice(fmt.Sprintf("no listed model's name holds %q; -m takes unlisted ones too", args[0]))
		return cli.ErrSilent
	}
	return err
}

func narrowModels(providers []provider.Offer, text string, all bool) []provider.Offer {
	kept := []provider.Offer{}
	text = strings.ToLower(text)
	for _, p := range providers {
		p.Models = slices.DeleteFunc(p.Models, func(m provider.Listing) bool {
			return !strings.Contains(strings.ToLower(m.Name), text) || text == "" && !all && !p.Ready && !m.Default
		})
		if len(p.Models) > 0 || strings.Contains(strings.ToLower(p.Name)+":", text) {
			kept = append(kept, p)
		}
	}
	return kept
}

func printModels(out io.Writer, providers []provider.Offer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MODEL\tWINDOW\tFROM\tINPUT\tCACHED\tOUTPUT\tNOTES")
	for _, p := range providers {
		for _, m := range p.Models {
			window, price := fmt.Sprint(m.Window), "?\t?\t?"
			if m.Assumed {
				window += "?"
			}
			if m.Price != nil {
				price = fmt.Sprintf("$%.4g\t$%.4g\t$%.4g", m.Price.Input, m.Price.CacheRead, m.Price.Output)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", term.CleanLine(m.Name), window, m.Source, price, modelNotes(p, m))
		}
	}
	fmt.Fprint(table, "\nPrices are for a million tokens. ? is unknown, or assumed.\n\n")
	for _, p := range providers {
		state := "ready at " + p.BaseURL
		if !p.Ready {
			state = p.Problem
		} else if p.KeySource != "" {
			state += ", with the key in " + p.KeySource
		}
		fmt.Fprintf(table, "%s\t%s\n", term.CleanLine(p.Name), term.CleanLine(state))
	}
	return table.Flush()
}

func modelNotes(p provider.Offer, m provider.Listing) string {
	var notes []string
	for _, note := range []struct {
		holds bool
		text  string
	}{{m.Default, "default"}, {m.Vision, "sees"}, {m.Thinking, "thinks"}, {!p.Ready, "not set up"}} {
		if note.holds {
			notes = append(notes, note.text)
		}
	}
	return strings.Join(notes, ", ")
}
