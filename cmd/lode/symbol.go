package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/ui/render"
	"github.com/lode/lode/retrieve/navigate"
)

func (c *cli) symbolCommand() *cobra.Command {
	var withRefs bool
	var limit int
	cmd := &cobra.Command{
		Use:     "symbol NAME",
		Short:   "Show where a name is defined, and where it is used",
		Example: "  lode symbol ParseDuration\n  lode symbol Server.Close --refs",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := c.text(args, "name")
			if err != nil {
				return err
			}
			project, err := c.openProject()
			if err != nil {
				return err
			}
			definitions, err := navigate.Definitions(cmd.Context(), project.Index, name)
			var refs []navigate.Reference
			if err == nil && withRefs {
				refs, err = navigate.References(cmd.Context(), project.Index, name, limit+1)
			}
			if err != nil {
				return err
			}
			return c.printSymbol(name, definitions, refs, limit)
		},
	}
	c.forceFlag(cmd)
	cmd.Flags().BoolVar(&withRefs, "refs", false, "show the uses too, each with the symbol around it")
	limitFlag(cmd, &limit, 200)
	c.jsonFlag(cmd)
	return cmd
}

func (c *cli) printSymbol(name string, definitions []navigate.Definition, refs []navigate.Reference, limit int) (err error) {
	found := struct {
		Name        string                `json:"name"`
		Definitions []navigate.Definition `json:"definitions"`
		References  []navigate.Reference  `json:"references"`
	}{name, append([]navigate.Definition{}, definitions[:min(len(definitions), limit)]...), append([]navigate.Reference{}, refs[:min(len(refs), limit)]...)}
	if c.status.Clear(); c.json {
		err = c.printJSON(found)
	} else {
		render.Symbol(c.stdout, found.Definitions, found.References)
	}
	if max(len(definitions), len(refs)) > limit {
		c.notice(fmt.Sprintf("there are more than %d; raise -k to see them", limit))
	}
	if err == nil && len(definitions)+len(refs) == 0 {
		c.notice("nothing is named " + name + "; `lode search` finds near misses")
		return errSilent
	}
	return err
}
