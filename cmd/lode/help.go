package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lode/lode/internal/term"
)

// flagSections order a long list of flags. Those that none names are the command's own, and come first.
var flagSections = []struct{ title, names string }{
	{"Model", "model base-url fallback thinking window stall-timeout"},
	{"Approvals and tools", "yes permission defer-approvals approve deny tools exclude-tools no-tools"},
	{"Sandbox", "sandbox image command-timeout"},
	{"Tests", "test-command no-test test-timeout max-iterations"},
	{"Limits", "max-turns max-tokens max-cost"},
	{"Session", "continue resume no-session remember"},
	{"Retrieval", "retrieval embedder embedder-url rerank rerank-url rerank-model remote repo-name force"},
	{"Web", "web-search searxng-url web-fetch web-allow"},
}

// fewFlags need no sections.
const fewFlags = 12

func printUsage(cmd *cobra.Command) error {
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
	byTitle := map[string][]*pflag.Flag{}
	for _, flag := range flags {
		title := "Flags"
		for _, s := range flagSections {
			if len(flags) > fewFlags && slices.Contains(strings.Fields(s.names), flag.Name) {
				title = s.title
			}
		}
		byTitle[title] = append(byTitle[title], flag)
	}
	section("Flags", flagLines(byTitle["Flags"], width))
	for _, s := range flagSections {
		names := strings.Fields(s.names)
		slices.SortFunc(byTitle[s.title], func(a, b *pflag.Flag) int { return slices.Index(names, a.Name) - slices.Index(names, b.Name) })
		section(s.title, flagLines(byTitle[s.title], width))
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

// helpCommand differs from cobra's in that an unknown topic is bad usage.
func helpCommand() *cobra.Command {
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
