package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/tui"
	"github.com/lode/lode/internal/ui/tui/input"
)

func (c *cli) chatCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "chat [MESSAGE]",
		Short: "Work with the agent in this terminal; lode alone does the same",
		Long: `Open a conversation in this terminal. /help lists its commands, and /hotkeys its
keys. For scripts and pipes there is lode run.`,
		Example: `  lode
  lode chat "accept days in ParseDuration"
  lode --continue`,
	}
	c.makeChat(cmd)
	return cmd
}

// chatByDefault has root take the flags of chat, and leaves them out of its help.
func (c *cli) chatByDefault(root *cobra.Command) {
	c.makeChat(root)
	root.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != "directory" })
}

func (c *cli) makeChat(cmd *cobra.Command) {
	var f agentFlags
	launcher := c.launcher(cmd)
	f.addResumeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f.safety.given = cmd.Flags().Changed
		if err := f.checkSessionFlags(); err != nil {
			return err
		}
		if !term.IsTerminal(c.stdin) || !term.IsTerminal(c.stdout) || os.Getenv("TERM") == "dumb" {
			return usageErrorf("the chat needs a terminal. In a script or a pipe, use `lode run TASK`; `lode --help` lists the other commands")
		}
		options := tui.Options{Message: strings.TrimSpace(strings.Join(args, " ")), In: os.Stdin, Out: os.Stdout}
		options.Chat = chat.Options{Dir: c.dir, Launcher: func(dir, journal string, notify func(string)) (app.Setup, error) {
			setup, err := launcher(dir, journal, notify)
			setup.Agent.NoSession = f.NoSession
			return setup, err
		}}
		return c.chat(options, f)
	}
}

// chat refuses bad flags and settings before it takes the terminal.
func (c *cli) chat(options tui.Options, f agentFlags) error {
	if f.resumes() {
		saved, err := c.chosenSession(f)
		if err != nil {
			return err
		}
		options.Chat.Session = saved.ID
	}
	if _, err := options.Chat.Launcher.Setup(app.Launch{Dir: c.dir, Session: options.Chat.Session}); err != nil {
		return err
	}
	options.History = &input.History{}
	if home, err := config.Home(); err == nil && !f.NoSession {
		options.History = input.OpenHistory(home, config.Folders(c.dir)[0])
	}
	easeCollector()
	session, err := tui.Run(options)
	if session != "" && !f.NoSession {
		command := "lode "
		if f.safety.isGiven("directory") {
			command += "-C " + term.Quote(c.dir) + " "
		}
		fmt.Fprintln(c.stderr, term.CleanLine("To go on: "+command+"--resume "+session))
	}
	return err
}
