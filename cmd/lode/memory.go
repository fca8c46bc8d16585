package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/console"
)

// memoryCall is one use of a memory command.
type memoryCall struct {
	*cli
	store *memory.Store
	args  []string
	scope memory.Scope
}

func (c *cli) memoryCommand() *cobra.Command {
	root := c.onMemory(memoryCall.list, "both", &cobra.Command{
		Use:   "memory",
		Short: "List and change what lode remembers between sessions",
		Long: `List and change the preferences and decisions that lode remembers, for you or
for this project. The few that bear on a task are given to the model with it.
lode run --remember learns them from your own words.`,
		Example: "  lode memory\n  lode memory add \"Store money as integer cents\"",
	})
	conflicts := c.onMemory(memoryCall.conflicts, "", &cobra.Command{
		Use: "conflicts", Short: "Show superseded facts, and those that may contradict each other", Example: "  lode memory conflicts",
	})
	c.SettingFlags(conflicts, "embedder")
	root.AddCommand(
		c.onMemory(memoryCall.list, "both", &cobra.Command{Use: "list", Short: "List the facts in force", Example: "  lode memory list --scope user"}),
		c.memoryAddCommand(),
		c.onMemory(memoryCall.forget, "", &cobra.Command{
			Use: "forget ID...", Short: "Forget facts for good, by their ids or the starts of them", Example: "  lode memory forget k3vq", Args: takes(1, many),
		}),
		c.memoryClearCommand(),
		conflicts,
		c.onMemory(func(m memoryCall, _ context.Context) error { return m.turn(true) }, "user", &cobra.Command{
			Use: "on", Short: "Recall and learn again", Example: "  lode memory on",
		}),
		c.onMemory(func(m memoryCall, _ context.Context) error { return m.turn(false) }, "user", &cobra.Command{
			Use: "off", Short: "Neither recall nor learn, but keep the facts", Example: "  lode memory off --scope project",
		}),
	)
	return root
}

// onMemory has cmd do work on the project's memory. It takes --scope if that has a default.
func (c *cli) onMemory(work func(memoryCall, context.Context) error, defaultScope string, cmd *cobra.Command) *cobra.Command {
	call := memoryCall{cli: c}
	c.jsonFlag(cmd)
	if defaultScope != "" {
		cmd.Flags().StringVar((*string)(&call.scope), "scope", "", "the `SCOPE`: project, or user for every project (default: "+defaultScope+")")
	}
	if cmd.Args == nil {
		cmd.Args = takes(0, 0)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if call.store, err = app.OpenMemory(c.dir, c.Retrieval(), c.settings); err != nil {
			return err
		}
		call.args = args
		if err = work(call, cmd.Context()); errors.Is(err, memory.ErrBadInput) {
			return usageError(err)
		}
		return err
	}
	return cmd
}

func (c *cli) memoryAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add FACT",
		Short: "Remember a preference or a decision",
		Example: `  lode memory add "Store money as integer cents"
  lode memory add --scope user "Answer briefly"
  lode memory add --replaces k3vq "Store money as decimals"`,
		Args: cobra.ArbitraryArgs,
	}
	always := cmd.Flags().Bool("always", false, "give it with every task (default: if it is about how to answer)")
	replaces := cmd.Flags().StringSlice("replaces", nil, "supersede the fact with this `ID`")
	return c.onMemory(func(m memoryCall, _ context.Context) (err error) {
		draft := memory.Draft{Scope: m.scope, Replaces: *replaces}
		if draft.Text, err = c.text(m.args, "fact"); err != nil {
			return err
		}
		if cmd.Flags().Changed("always") {
			draft.Always = always
		}
		return m.add(draft)
	}, "project", cmd)
}

func (c *cli) memoryClearCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "clear", Short: "Forget all your facts and all of this project's", Example: "  lode memory clear --scope project --yes"}
	c.SettingFlags(cmd, "yes")
	return c.onMemory(func(m memoryCall, ctx context.Context) error {
		if !c.values.Yes {
			if err := m.confirmClear(ctx); err != nil {
				return err
			}
		}
		return m.forgotten(m.store.Clear(m.scope))
	}, "both", cmd)
}

func factLines(prefix string, facts ...memory.Fact) (lines []string) {
	for _, fact := range facts {
		lines = append(lines, prefix+console.FactLine(fact))
	}
	return lines
}

func (m memoryCall) list(context.Context) error {
	listing, err := m.store.List(m.scope)
	if err != nil {
		return err
	}
	if m.noteOff(listing); len(listing.Facts) == 0 && !m.json {
		m.notice("nothing is remembered here: `lode memory add` keeps a fact")
	}
	return m.print(listing, factLines("", listing.Facts...)...)
}

func (m memoryCall) noteOff(listing memory.Listing) {
	switch listing.Off {
	case memory.User:
		m.notice("memory is off: `lode memory on` turns it on")
	case memory.Project:
		m.notice("memory is off in this project: `lode memory on --scope project` turns it on")
	}
}

func (m memoryCall) add(draft memory.Draft) error {
	fact, err := m.store.Add(draft)
	if err != nil {
		return err
	}
	if fact.Replaces != nil {
		m.notice("it supersedes " + strings.Join(fact.Replaces, ", "))
	}
	for _, rival := range m.store.Rivals(fact) {
		m.notice(fmt.Sprintf("it may contradict %q: if so, run `lode memory forget %s`", rival.Text, rival.ID))
	}
	if listing, err := m.store.List(""); err == nil {
		m.noteOff(listing)
	}
	return m.print(fact, console.FactLine(fact))
}

func (m memoryCall) forget(context.Context) error { return m.forgotten(m.store.Forget(m.args...)) }

func (m memoryCall) forgotten(facts []memory.Fact, err error) error {
	if err != nil {
		return err
	}
	if len(facts) == 0 {
		m.notice("there was nothing left to forget")
	}
	return m.print(map[string]any{"forgotten": facts}, factLines("forgot ", facts...)...)
}

func (m memoryCall) confirmClear(ctx context.Context) error {
	listing, err := m.store.List(m.scope)
	if err != nil {
		return err
	}
	keyboard, ok := m.stdin.(*os.File)
	if !ok || !term.IsTerminal(keyboard) {
		return usageErrorf("clear cannot be undone, and there is no terminal to ask on: add --yes")
	}
	question := strings.Join(append(factLines("", listing.Facts...), "Forget all of this for good?"), "\n")
	if yes, err := console.Confirm(ctx, keyboard, m.stderr, question); err != nil || yes {
		return err
	}
	return errors.New("nothing was forgotten")
}

func (m memoryCall) conflicts(ctx context.Context) error {
	conflicts, err := m.store.Conflicts(ctx)
	if err != nil {
		return err
	}
	var lines []string
	for _, conflict := range conflicts {
		title := "may contradict each other, and both are in force:"
		if conflict.Superseded {
			title = "superseded:"
		}
		lines = append(lines, title, "  older "+console.FactLine(conflict.Older), "  newer "+console.FactLine(conflict.Newer))
	}
	if lines == nil && !m.json {
		m.notice("no conflicts")
	}
	return m.print(map[string]any{"conflicts": conflicts}, lines...)
}

func (m memoryCall) turn(on bool) error {
	if err := m.store.Turn(on, m.scope); err != nil {
		return err
	}
	listing, err := m.store.List("")
	if err != nil {
		return err
	}
	if on {
		m.noteOff(listing) // it may still be off in the other scope
	}
	state := map[memory.Scope]string{"": "on", memory.User: "off", memory.Project: "off in this project"}[listing.Off]
	return m.print(map[string]any{"on": listing.Off == ""}, "Memory is "+state+".")
}
