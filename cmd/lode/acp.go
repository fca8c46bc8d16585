package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/acp"
)

func (c *cli) acpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Be the agent of an editor, over the Agent Client Protocol",
		Long: `Speak the Agent Client Protocol on standard input and output, for Zed, JetBrains,
Neovim or any other host. The host names each session's folder, and lode uses
that folder's settings, with these flags on top.`,
		Example: "  lode acp\n  lode acp -m ollama:qwen3:8b --permission accept-edits",
		Args:    takes(0, 0),
	}
	f := &agentFlags{cli: c}
	f.LauncherFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if term.IsTerminal(c.stdin) {
			c.notice("waiting for JSON-RPC: an editor starts this command, and Ctrl-D ends it")
		}
		// Or else a host that dies would kill lode before it has stopped its commands.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		return acp.Serve(cmd.Context(), f.Launch, cmd.Root().Version, acp.Host{In: c.stdin, Out: c.stdout, Log: c.stderr})
	}
	return cmd
}
