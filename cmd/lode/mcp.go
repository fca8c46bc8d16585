package main

import (
	"maps"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/mcpserver"
)

func (c *cli) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve search, context, symbol and outline to another agent",
		Long: `Serve search, context, symbol and outline to another agent, over the Model Context
Protocol on standard input and output. The project is the folder given with -C, or
else the client's roots, or else the current folder.`,
		Example: "  claude mcp add lode -- lode mcp\n  lode mcp -C ~/src/shop --tools read,edit,write,bash",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := filepath.Abs(c.dir)
			if err != nil {
				return err
			}
			if err := (app.Sandbox{Kind: c.values.Sandbox, Image: c.values.Image}).Check(); err != nil {
				return usageError(err)
			}
			given := maps.Clone(c.overrides)
			delete(given, "tools")
			options := mcpserver.Options{
				Dir: dir, Fixed: cmd.Flags().Changed("directory"), Force: c.force, Version: cmd.Root().Version, Notify: c.notice,
				Settings: func(dir string) *config.Settings {
					settings := config.Load(dir, given)
					settings.Notify = c.notice
					return settings
				},
			}
			// The setting of this name narrows the tools of lode's own agent, so any project may give it. It must add none here.
			if cmd.Flags().Changed("tools") {
				options.Tools = c.values.Tools
			}
			if options.Fixed {
				if _, err := c.openProject(); err != nil {
					return err
				}
			}
			if term.IsTerminal(c.stdin) {
				c.notice("waiting for an MCP client on standard input; `lode mcp --help` says how to add lode to one")
			}
			easeCollector()
			return mcpserver.Serve(cmd.Context(), c.stdin, c.stdout, options)
		},
	}
	c.searchFlags(cmd)
	c.SettingFlags(cmd, append(config.Keys(config.SandboxGroup), "tools")...)
	cmd.Flags().Lookup("tools").Usage = "offer the tools of these `NAMES`; beside the four, any of read, grep, find, edit, write, bash, issue_read, pr_create"
	return cmd
}
