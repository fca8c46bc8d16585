package main

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/cmd/lode/internal/connect"
	"github.com/lode/lode/cmd/lode/internal/history"
	"github.com/lode/lode/cmd/lode/internal/look"
	"github.com/lode/lode/cmd/lode/internal/setup"
	"github.com/lode/lode/cmd/lode/internal/start"
	"github.com/lode/lode/cmd/lode/internal/work"
)

func bareRoot(env *cli.Env) *cobra.Command {
	root := &cobra.Command{
		Use:   "lode",
		Short: "Search code in plain language, and work on it with a model that retrieves before it reads",
		Example: `  lode search "where are durations parsed"
  lode run "accept days in ParseDuration"
  lode eval retrieval --from-git 200
  lode                  # a conversation in this terminal`,
		Args:          cli.Takes(0, 0),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetUsageFunc(cli.PrintUsage)
	root.SetFlagErrorFunc(cli.BlameCommand)
	root.CompletionOptions.DisableDefaultCmd = true
	root.PersistentFlags().StringVarP(&env.Dir, "directory", "C", ".", "work in `DIR` and not in the current folder")
	return root
}

func newRoot(env *cli.Env) *cobra.Command {
	root := bareRoot(env)
	root.Version = describeVersion()
	root.SetVersionTemplate("lode {{.Version}} (" + runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH + ")\n")
	work.ChatByDefault(root, env)
	group := func(title string, commands []*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	help := cli.HelpCommand()
	root.SetHelpCommand(help)
	group("Start here", start.Commands(env))
	group("Look at code", look.Commands(env))
	group("Work with the agent", work.Commands(env))
	group("Look back", history.Commands(env))
	group("Connect", connect.Commands(env))
	group("Set up", append(setup.Commands(env), help))
	return root
}

// rootFor spares a search the half millisecond that building every command takes.
func rootFor(env *cli.Env, args []string) *cobra.Command {
	if len(args) > 0 && args[0] == "search" {
		root := bareRoot(env)
		root.AddCommand(start.NewSearch(env))
		return root
	}
	root := newRoot(env)
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		setup.AddCompletions(root, env)
	}
	return root
}

// version is set by the linker where git cannot tell it.
var version string

// describeVersion gives the tag that was built, or else the commit's time and hash.
func describeVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "devel")
	}
	return cmp.Or(version, "devel")
}
