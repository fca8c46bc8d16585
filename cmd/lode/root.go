package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/term"
)

// cli is what every command shares.
type cli struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	dir            string
	json, quiet    bool
	force          bool
	status         *term.Status
	settings       *config.Settings // loaded before any command runs
	values         config.Values    // those of settings that the command takes
	overrides      config.Overrides // what its flags set
	parsed         config.Values    // where those flags are parsed into
	cmd            *cobra.Command
}

func (c *cli) bareRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "lode",
		Short: "Search code in plain language, and work on it with a model that retrieves before it reads",
		Example: `  lode search "where are durations parsed"
  lode run "accept days in ParseDuration"
  lode eval retrieval --from-git 200
  lode                  # a conversation in this terminal`,
		Args:          takes(0, 0),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetUsageFunc(printUsage)
	root.SetFlagErrorFunc(blameCommand)
	root.CompletionOptions.DisableDefaultCmd = true
	root.PersistentFlags().StringVarP(&c.dir, "directory", "C", ".", "work in `DIR` and not in the current folder")
	return root
}

func (c *cli) rootCommand() *cobra.Command {
	root := c.bareRoot()
	root.Version = describeVersion()
	root.SetVersionTemplate("lode {{.Version}} (" + runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH + ")\n")
	c.chatByDefault(root)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Start here", c.indexCommand(), c.searchCommand(), c.runCommand(), c.evalCommand())
	group("Look at code", c.contextCommand(), c.symbolCommand(), c.outlineCommand(), c.askCommand())
	group("Work with the agent", c.chatCommand(), c.webCommand(), c.planCommand(), c.fixIssueCommand())
	group("Look back", append(c.undoCommands(), c.sessionsCommand(), c.statsCommand(), c.memoryCommand())...)
	group("Connect", c.mcpCommand(), c.acpCommand(), c.remoteCommand())
	help := helpCommand()
	root.SetHelpCommand(help)
	group("Set up", c.doctorCommand(), c.modelsCommand(), c.loginCommand(), c.logoutCommand(), c.configCommand(), c.trustCommand(), c.skillsCommand(), completionCommand(), help)
	return root
}

// rootFor spares a search the half millisecond that building every command takes.
func (c *cli) rootFor(args []string) *cobra.Command {
	if len(args) > 0 && args[0] == "search" {
		root := c.bareRoot()
		root.AddCommand(c.searchCommand())
		return root
	}
	root := c.rootCommand()
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		c.addCompletions(root)
	}
	return root
}

// execute runs a command line, and returns the exit code.
func (c *cli) execute(ctx context.Context, args []string) int {
	c.status = term.NewStatus(c.stderr)

	cobra.EnableCommandSorting = false
	root, started := c.rootFor(args), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		started = true
		return c.Prepare(cmd)
	}
	root.SetArgs(args)
	root.SetIn(c.stdin)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	cmd, err := root.ExecuteContextC(ctx)
	c.status.Clear()

	if err != nil && ctx.Err() != nil {
		return exitInterrupted
	}
	if err != nil && !started {
		err = usageErrorf("%w\nSee `%s --help`.", err, cmd.CommandPath())
	}
	code := exitCode(err)
	if err != nil && code != exitInterrupted && !errors.Is(err, errSilent) {
		fmt.Fprintln(c.stderr, "lode:", term.Clean(strings.TrimSpace(err.Error())))
	}
	return code
}

func (c *cli) openProject() (*project.Project, error) { return project.Open(c.dir, c.Retrieval()) }

// version is set by the linker where git cannot tell it.
var version string

// describeVersion gives the tag that was built, or else the commit's time and hash.
func describeVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "devel")
	}
	return cmp.Or(version, "devel")
}
