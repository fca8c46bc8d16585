package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/ui/web"
)

func (c *cli) webCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Work with the agent in a browser",
		Long: `Serve the web client on this machine alone, and print its address. Whoever has
that address can run commands as you, so keep it to yourself. Ctrl-C ends it.`,
		Example: `  lode web
  lode web --port 7777
  lode web --app`,
		Args: takes(0, 0),
	}
	f := &agentFlags{cli: c}
	f.LauncherFlags(cmd)
	options := web.Options{Launcher: f.Launch}
	cmd.Flags().IntVar(&options.Port, "port", 0, "listen on `PORT`, and not on any free one")
	window := cmd.Flags().Bool("app", false, "open a window of its own through an installed Chromium, Chrome, Brave or Edge, and end when that closes")
	c.jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.Port < 0 || options.Port > 65535 {
			return usageErrorf("--port must be from 1 to 65535, and not %d", options.Port)
		}
		if options.Dir, err = filepath.Abs(c.dir); err != nil {
			return err
		}
		if _, err := options.Launcher.Setup(app.Launch{Dir: options.Dir}); err != nil {
			return err
		}
		var browser string
		if *window {
			if browser, err = web.FindBrowser(); err != nil {
				return err
			}
		}
		return c.serveWeb(cmd.Context(), options, browser)
	}
	return cmd
}

// serveWeb shows a window if it is given a browser.
func (c *cli) serveWeb(ctx context.Context, options web.Options, browser string) error {
	server, err := web.Listen(options)
	if err != nil {
		return err
	}
	easeCollector()
	if c.json {
		err = c.printJSON(map[string]string{"address": server.Address()})
	} else {
		_, err = fmt.Fprintln(c.stdout, server.Address())
	}
	if err != nil {
		return err
	}
	if browser == "" {
		c.notice("open that address in a browser; Ctrl-C ends the server")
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
