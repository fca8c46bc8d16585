package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
)

// FlagSection is a titled part of a long list of flags.
type FlagSection struct {
	Title config.Group
	First string // the flags that lead it; the rest of the group's settings follow
}

// FlagSections come after the command's own flags.
var FlagSections = []FlagSection{
	{config.ModelGroup, "model base-url fallback thinking"},
	{config.ApprovalGroup, "yes permission defer-approvals approve deny"},
	{config.SandboxGroup, ""},
	{config.TestGroup, ""},
	{config.LimitGroup, ""},
	{"Session", "continue resume no-session remember"},
	{config.RetrievalGroup, "retrieval embedder embedder-url rerank rerank-url rerank-model remote repo-name force"},
	{config.WebGroup, ""},
}

// take returns the section's flags in order, and the other flags.
func (s FlagSection) take(flags []*pflag.Flag) (taken, rest []*pflag.Flag) {
	for _, key := range append(strings.Fields(s.First), config.Keys(s.Title)...) {
		if at := slices.IndexFunc(flags, func(flag *pflag.Flag) bool { return flag.Name == config.FlagName(key) }); at >= 0 {
			taken = append(taken, flags[at])
			flags = slices.Delete(flags, at, at+1)
		}
	}
	return taken, flags
}

// fewFlags need no sections.
const fewFlags = 12

// PrintUsage writes the help of cmd.
func PrintUsage(cmd *cobra.Command) error {
	var page strings.Builder
	section := func(title, text string) {
		if text != "" {
			fmt.Fprintf(&page, "%s:\n%s\n\n", title, strings.TrimRight(text, "\n"))
		}
	}
	section("Usage", usageLines(cmd))
	section("Examples", cmd.Example)
	for _, group := range cmd.Groups() {
		section(group.Title, commandLines(cmd, group.ID))
	}
	section("Commands", commandLines(cmd, ""))

	flags, width := visibleFlags(cmd), term.Width(cmd.OutOrStdout())
	sections := make([][]*pflag.Flag, len(FlagSections))
	if len(flags) > fewFlags {
		for i, s := range FlagSections {
			sections[i], flags = s.take(flags)
		}
	}
	section("Flags", flagLines(flags, width))
	for i, s := range FlagSections {
		section(string(s.Title), flagLines(sections[i], width))
	}
	if cmd.HasSubCommands() {
		fmt.Fprintf(&page, "`%s COMMAND --help` says more of each.\n", cmd.CommandPath())
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSpace(page.String()))
	return err
}

func usageLines(cmd *cobra.Command) (lines string) {
	if cmd.RunE != nil {
		lines = "  " + cmd.UseLine() + "\n"
	}
	if cmd.HasSubCommands() {
		lines += "  " + cmd.CommandPath() + " COMMAND"
	}
	return lines
}

func commandLines(cmd *cobra.Command, group string) (lines string) {
	for _, sub := range cmd.Commands() {
		if sub.GroupID == group && !sub.Hidden {
			lines += fmt.Sprintf("  %-*s %s\n", sub.NamePadding(), sub.Name(), sub.Short)
		}
	}
	return lines
}

func visibleFlags(cmd *cobra.Command) (flags []*pflag.Flag) {
	for _, set := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
		set.VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				flags = append(flags, flag)
			}
		})
	}
	return flags
}

// flagLines does not wrap for a width of 0.
func flagLines(flags []*pflag.Flag, width int) string {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SortFlags = false
	for _, flag := range flags {
		set.AddFlag(flag)
	}
	return set.FlagUsagesWrapped(width)
}

// HelpCommand differs from cobra's in that an unknown topic is bad usage.
func HelpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND]",
		Short:   "Show the help of a command",
		Example: "  lode help sessions export",
		Args: func(cmd *cobra.Command, args []string) error {
			topic, rest, err := cmd.Root().Find(args)
			if err == nil && len(rest) > 0 {
				return unknownCommand(topic, rest[0])
			}
			return err
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, _, _ := cmd.Root().Find(args) // Args has found it
			topic.InitDefaultHelpFlag()
			topic.InitDefaultVersionFlag()
			return topic.Help()
		},
	}
}
