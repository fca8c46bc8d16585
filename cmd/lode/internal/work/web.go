package work

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/cmd/lode/internal/task"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/ui/web"
)

type webOptions struct {
	task.Options
	port   int
	window bool
}

func newWeb(env *cli.Env) *cobra.Command {
	o := &webOptions{Options: task.Options{Env: env}}
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Work with the agent in a browser",
		Long: `Serve the web client on this machine alone, and print its address. Whoever has
that address can run commands as you, so keep it to yourself. Ctrl-C ends it.`,
		Example: `  lode web
  lode web --port 7777
  lode web --app`,
		Args: cli.Takes(0, 0),
	}
	o.LauncherFlags(cmd)
	cmd.Flags().IntVar(&o.port, "port", 0, "listen on `PORT`, and not on any free one")
	cmd.Flags().BoolVar(&o.window, "app", false, "open a window of its own through an installed Chromium, Chrome, Brave or Edge, and end when that closes")
	o.JSONFlag(cmd)
	cmd.RunE = o.run
	return cmd
}

func (o *webOptions) run(cmd *cobra.Command, _ []string) (err error) {
	if o.port < 0 || o.port > 65535 {
		return cli.UsageErrorf("--port must be from 1 to 65535, and not %d", o.port)
	}
	options := web.Options{Launcher: o.Launch, Port: o.port}
	if options.Dir, err = filepath.Abs(o.Dir); err != nil {
		return err
	}
	if _, err := options.Launcher.Setup(app.Launch{Dir: options.Dir}); err != nil {
		return err
	}
	var browser string
	if o.window {
		if browser, err = web.FindBrowser(); err != nil {
			return err
		}
	}
	return o.serveWeb(cmd.Context(), options, browser)
}

// serveWeb shows a window if it is given a browser.
func (o *webOptions) serveWeb(ctx context.Context, options web.Options, browser string) error {
	server, err := web.Listen(options)
	if err != nil {
		return err
	}
	cli.EaseCollector()
	if err := o.Print(map[string]string{"address": server.Address()}, server.Address()); err != nil {
		return err
	}
	if browser == "" {
		o.Notice("open that address in a browser; Ctrl-C ends the server")
		return cmp.Or(server.Serve(ctx), ctx.Err())
	}
	serving, stop := context.WithCancel(ctx)
	closed := make(chan error, 1)
	go func() {
		defer stop()
		closed <- server.ShowWindow(serving, browser)
	}()
	err = server.Serve(serving)
	stop()
	return cmp.Or(err, <-closed, ctx.Err())
}
