// Package connect has the commands that join lode to other programs: mcp, acp and remote.
package connect

import (
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/cmd/lode/internal/task"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/acp"
	"github.com/lode/lode/internal/ui/mcpserver"
)

// Commands returns those that the help lists under "Connect".
func Commands(env *cli.Env) []*cobra.Command {
	return []*cobra.Command{newMCP(env), newACP(env), newRemote(env)}
}

type mcpOptions struct{ *cli.Env }

func newMCP(env *cli.Env) *cobra.Command {
	o := &mcpOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve search, context, symbol and outline to another agent",
		Long: `Serve search, context, symbol and outline to another agent, over the Model Context
Protocol on standard input and output. The project is the folder given with -C, or
else the client's roots, or else the current folder.

Its commands are for the other direction: the servers whose tools lode uses.`,
		Example: "  claude mcp add lode -- lode mcp\n  lode mcp -C ~/src/shop --tools read,edit,write,bash",
		Args:    cli.Takes(0, 0),
		RunE:    o.run,
	}
	o.SearchFlags(cmd)
	o.SettingFlags(cmd, append(config.Keys(config.SandboxGroup), "tools")...)
	cmd.Flags().Lookup("tools").Usage = "offer the tools of these `NAMES`; beside the four, any of read, grep, find, edit, write, bash, issue_read, pr_create"
	cmd.AddCommand(newMCPLogin(env), newMCPLogout(env))
	return cmd
}

func (o *mcpOptions) run(cmd *cobra.Command, _ []string) error {
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return err
	}
	if err := (app.Sandbox{Kind: o.Values.Sandbox, Image: o.Values.Image}).Check(); err != nil {
		return cli.UsageError(err)
	}
	given := maps.Clone(o.Overrides)
	delete(given, "tools")
	options := mcpserver.Options{
		Dir: dir, Fixed: o.Given("directory"), Force: o.Force, Version: cmd.Root().Version, Notify: o.Notice,
		Settings: func(dir string) *config.Settings {
			settings := config.Load(dir, given)
			settings.Notify = o.Notice
			return settings
		},
	}
	// The setting of this name narrows the tools of lode's own agent, so any project may give it. It must add none here.
	if o.Given("tools") {
		options.Tools = o.Values.Tools
	}
	if options.Fixed {
		if _, err := o.OpenProject(); err != nil {
			return err
		}
	}
	if term.IsTerminal(o.In) {
		o.Notice("waiting for an MCP client on standard input; `lode mcp --help` says how to add lode to one")
	}
	cli.EaseCollector()
	return mcpserver.Serve(cmd.Context(), o.In, o.Out, options)
}

type acpOptions struct {
	task.Options
	login bool
}

func newACP(env *cli.Env) *cobra.Command {
	o := &acpOptions{Options: task.Options{Env: env}}
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Be the agent of an editor, over the Agent Client Protocol",
		Long: `Speak the Agent Client Protocol on standard input and output, for Zed, JetBrains,
Neovim or any other host. The host names each session's folder, and lode uses
that folder's settings, with these flags on top.`,
		Example: "  lode acp\n  lode acp -m ollama:qwen3:8b --permission accept-edits",
		Args:    cli.Takes(0, 0),
	}
	o.LauncherFlags(cmd)
	cmd.Flags().BoolVar(&o.login, "login", false, "ask for a model and its key in the terminal, save them, and exit")
	cmd.RunE = o.run
	return cmd
}

func (o *acpOptions) run(cmd *cobra.Command, _ []string) error {
	if o.login {
		return signIn(cmd.Context(), o.Env)
	}
	if term.IsTerminal(o.In) {
		o.Notice("waiting for JSON-RPC: an editor starts this command, and Ctrl-D ends it")
	}
	// Or else a host that dies would kill lode before it has stopped its commands.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return acp.Serve(cmd.Context(), o.Launch, cmd.Root().Version, acp.Host{In: o.In, Out: o.Out, Log: o.Err})
}
