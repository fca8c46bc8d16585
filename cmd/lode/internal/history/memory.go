package history

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/console"
)

// memoryOptions are shared by the memory commands, of which only one runs.
type memoryOptions struct {
	*cli.Env
	scope    memory.Scope
	always   bool
	replaces []string

	store *memory.Store
	args  []string
}

func newMemory(env *cli.Env) *cobra.Command {
	o := &memoryOptions{Env: env}
	root := o.command(o.list, "both", &cobra.Command{
		Use:   "memory",
		Short: "List and change what lode remembers between sessions",
		Long: `List and change the preferences and decisions that lode remembers, for you or
for this project. The few that bear on a task are given to the model with it.
lode run --remember learns them from your own words.`,
		Example: "  lode memory\n  lode memory add \"Store money as integer cents\"",
	})
	list := o.command(o.list, "both", &cobra.Command{
		Use: "list", Short: "List the facts in force", Example: "  lode memory list --scope user",
	})
	add := o.command(o.add, "project", &cobra.Command{
		Use:   "add FACT",
		Short: "Remember a preference or a decision",
		Example: `  lode memory add "Store money as integer cents"
  lode memory add --scope user "Answer briefly"
  lode memory add --replaces k3vq "Store money as decimals"`,
		Args: cobra.ArbitraryArgs,
	})
	add.Flags().BoolVar(&o.always, "always", false, "give it with every task (default: if it is about how to answer)")
	add.Flags().StringSliceVar(&o.replaces, "replaces", nil, "supersede the fact with this `ID`")
	forget := o.command(o.forget, "", &cobra.Command{
		Use: "forget ID...", Short: "Forget facts for good, by their ids or the starts of them",
		Example: "  lode memory forget k3vq", Args: cli.Takes(1, cli.Many),
	})
	clearAll := o.command(o.clear, "both", &cobra.Command{
		Use: "clear", Short: "Forget all your facts and all of this project's", Example: "  lode memory clear --scope project --yes",
	})
	o.SettingFlags(clearAll, "yes")
	conflicts := o.command(o.conflicts, "", &cobra.Command{
		Use: "conflicts", Short: "Show superseded facts, and those that may contradict each other", Example: "  lode memory conflicts",
	})
	o.SettingFlags(conflicts, "embedder")
	on := o.command(func(context.Context) error { return o.turn(true) }, "user", &cobra.Command{
		Use: "on", Short: "Recall and learn again", Example: "  lode memory on",
	})
	off := o.command(func(context.Context) error { return o.turn(false) }, "user", &cobra.Command{
		Use: "off", Short: "Neither recall nor learn, but keep the facts", Example: "  lode memory off --scope project",
	})
	root.AddCommand(list, add, forget, clearAll, conflicts, on, off)
	return root
}

// command has cmd do work on the project's memory. It takes --scope if that has a default.
func (o *memoryOptions) command(work func(context.Context) error, defaultScope string, cmd *cobra.Command) *cobra.Command {
	o.JSONFlag(cmd)
	if defaultScope != "" {
		cmd.Flags().StringVar((*string)(&o.scope), "scope", "", "the `SCOPE`: project, or user for every project (default: "+defaultScope+")")
	}
	if cmd.Args == nil {
		cmd.Args = cli.Takes(0, 0)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if o.store, err = app.OpenMemory(o.Dir, o.Retrieval(), o.Settings); err != nil {
			return err
		}
		o.args = args
		if err = work(cmd.Context()); errors.Is(err, memory.ErrBadInput) {
			return cli.UsageError(err)
		}
		return err
	}
	return cmd
}

func factLines(prefix string, facts ...memory.Fact) (lines []string) {
	for _, fact := range facts {
		lines = append(lines, prefix+console.FactLine(fact))
	}
	return lines
}

func (o *memoryOptions) list(context.Context) error {
	listing, err := o.store.List(o.scope)
	if err != nil {
		return err
	}
	o.noteOff(listing)
	if len(listing.Facts) == 0 && !o.JSON {
		o.Notice("nothing is remembered here: `lode memory add` keeps a fact")
	}
	return o.Print(listing, factLines("", listing.Facts...)...)
}

func (o *memoryOptions) noteOff(listing memory.Listing) {
	switch listing.Off {
	case memory.User:
		o.Notice("memory is off: `lode memory on` turns it on")
	case memory.Project:
		o.Notice("memory is off in this project: `lode memory on --scope project` turns it on")
	}
}

func (o *memoryOptions) add(context.Context) (err error) {
	draft := memory.Draft{Scope: o.scope, Replaces: o.replaces}
	if draft.Text, err = o.Text(o.args, "fact"); err != nil {
		return err
	}
	if o.Given("always") {
		draft.Always = &o.always
	}
	fact, err := o.store.Add(draft)
	if err != nil {
		return err
	}
	if fact.Replaces != nil {
		o.Notice("it supersedes " + strings.Join(fact.Replaces, ", "))
	}
	for _, rival := range o.store.Rivals(fact) {
		o.Notice(fmt.Sprintf("it may contradict %q: if so, run `lode memory forget %s`", rival.Text, rival.ID))
	}
	if listing, err := o.store.List(""); err == nil {
		o.noteOff(listing)
	}
	return o.Print(fact, console.FactLine(fact))
}

func (o *memoryOptions) forget(context.Context) error { return o.forgotten(o.store.Forget(o.args...)) }

func (o *memoryOptions) forgotten(facts []memory.Fact, err error) error {
	if err != nil {
		return err
	}
	if len(facts) == 0 {
		o.Notice("there was nothing left to forget")
	}
	return o.Print(map[string]any{"forgotten": facts}, factLines("forgot ", facts...)...)
}

func (o *memoryOptions) clear(ctx context.Context) error {
	if !o.Values.Yes {
		if err := o.confirmClear(ctx); err != nil {
			return err
		}
	}
	return o.forgotten(o.store.Clear(o.scope))
}

func (o *memoryOptions) confirmClear(ctx context.Context) error {
	listing, err := o.store.List(o.scope)
	if err != nil {
		return err
	}
	keyboard, ok := o.In.(*os.File)
	if !ok || !term.IsTerminal(keyboard) {
		return cli.UsageErrorf("clear cannot be undone, and there is no terminal to ask on: add --yes")
	}
	question := strings.Join(append(factLines("", listing.Facts...), "Forget all of this for good?"), "\n")
	if yes, err := console.Confirm(ctx, keyboard, o.Err, question); err != nil || yes {
		return err
	}
	return errors.New("nothing was forgotten")
}

func (o *memoryOptions) conflicts(ctx context.Context) error {
	conflicts, err := o.store.Conflicts(ctx)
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
	if lines == nil && !o.JSON {
		o.Notice("no conflicts")
	}
	return o.Print(map[string]any{"conflicts": conflicts}, lines...)
}

func (o *memoryOptions) turn(on bool) error {
	if err := o.store.Turn(on, o.scope); err != nil {
		return err
	}
	listing, err := o.store.List("")
	if err != nil {
		return err
	}
	if on {
		o.noteOff(listing) // it may still be off in the other scope
	}
	state := map[memory.Scope]string{"": "on", memory.User: "off", memory.Project: "off in this project"}[listing.Off]
	return o.Print(map[string]any{"on": listing.Off == ""}, "Memory is "+state+".")
}
