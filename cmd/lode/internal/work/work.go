// Package work has the commands for longer work with the agent: chat, web, plan and fix-issue.
package work

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/cmd/lode/internal/task"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/tui"
	"github.com/lode/lode/internal/ui/tui/input"
)

// Commands returns those that the help lists under "Work with the agent".
func Commands(env *cli.Env) []*cobra.Command {
	return []*cobra.Command{newChat(env), newWeb(env), newPlan(env), newFixIssue(env)}
}

type chatOptions struct{ task.Options }

func newChat(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "chat [MESSAGE]",
		Short: "Work with the agent in this terminal; lode alone does the same",
		Long: `Open a conversation in this terminal. /help lists its commands, and /hotkeys its
keys. For scripts and pipes there is lode run.`,
		Example: `  lode
  lode chat "accept days in ParseDuration"
  lode --continue`,
	}
	makeChat(cmd, env)
	return cmd
}

// ChatByDefault has root take the flags of chat, and leaves them out of its help.
func ChatByDefault(root *cobra.Command, env *cli.Env) {
	makeChat(root, env)
	root.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != "directory" })
}

func makeChat(cmd *cobra.Command, env *cli.Env) {
	o := &chatOptions{task.Options{Env: env}}
	o.LauncherFlags(cmd)
	o.ResumeFlags(cmd)
	cmd.RunE = o.run
}

// run refuses bad flags and settings before it takes the terminal.
func (o *chatOptions) run(_ *cobra.Command, args []string) error {
	if err := o.Check(); err != nil {
		return err
	}
	if !o.FullScreen() {
		return cli.UsageErrorf("the chat needs a terminal. In a script or a pipe, use `lode run TASK`; `lode --help` lists the other commands")
	}
	options := tui.Options{
		Message: strings.TrimSpace(strings.Join(args, " ")), In: o.In.(*os.File), Out: o.Out.(*os.File),
		Chat: chat.Options{Dir: o.Dir, Launcher: o.Launch},
	}
	if o.Resumes() {
		saved, err := o.Session()
		if err != nil {
			return err
		}
		options.Chat.Session = saved.ID
	}
	if _, err := options.Chat.Launcher.Setup(app.Launch{Dir: o.Dir, Session: options.Chat.Session}); err != nil {
		return err
	}
	options.History = &input.History{}
	if home, err := config.Home(); err == nil && !o.NoSession {
		options.History = input.OpenHistory(home, config.Folders(o.Dir)[0])
	}
	cli.EaseCollector()
	session, err := tui.Run(options)
	if session != "" && !o.NoSession {
		fmt.Fprintln(o.Err, term.CleanLine("To go on: "+o.CommandLine("--resume "+session)))
	}
	return err
}
