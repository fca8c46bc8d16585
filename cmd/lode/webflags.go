package main

import "github.com/spf13/cobra"

// addWebFlags binds nothing: their values reach a conversation through its settings.
func addWebFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("web-search", "", "search the web through `SERVICE`: searxng, brave, deepseek, zai or off")
	flags.String("searxng-url", "", "search the web through the SearXNG at `URL`")
	flags.Bool("web-fetch", false, "let the model read web pages (default: if it can search)")
	flags.StringSlice("web-allow", nil, "private `HOSTS` or address blocks whose pages it may read too")
}
