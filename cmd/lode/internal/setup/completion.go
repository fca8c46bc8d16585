package setup

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/chunker"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve"
)

func newCompletion() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print the script that completes lode's commands in a shell",
		Long: `Print the script that completes commands, flags, their values, and the ids of
sessions and plans. That for bash needs the bash-completion package. For
zsh, put fpath+=~/.zfunc before compinit in ~/.zshrc.`,
		Example: `  mkdir -p ~/.local/share/bash-completion/completions
  lode completion bash > ~/.local/share/bash-completion/completions/lode
  mkdir -p ~/.zfunc
  lode completion zsh > ~/.zfunc/_lode
  mkdir -p ~/.config/fish/completions
  lode completion fish > ~/.config/fish/completions/lode.fish`,
		Args: cli.Takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root, out := cmd.Root(), cmd.OutOrStdout(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			}
			return cli.UsageErrorf("unknown shell %q: use bash, zsh or fish", args[0])
		},
	}
}

// AddCompletions says what may follow each flag and command, from cmd down. Only a shell's request needs it.
func AddCompletions(cmd *cobra.Command, env *cli.Env) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.NoOptDefVal == "" {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, flagCompletion(flag, env)) // it fails only for a second one
		}
	})
	cmd.ValidArgsFunction = argumentCompletion(cmd, env)
	for _, sub := range cmd.Commands() {
		AddCompletions(sub, env)
	}
}

var (
	completeFiles   = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	completeFolders = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
)

func flagCompletion(flag *pflag.Flag, env *cli.Env) cobra.CompletionFunc {
	switch placeholder, _ := pflag.UnquoteUsage(flag); {
	case placeholder == "DIR":
		return completeFolders
	case strings.HasPrefix(placeholder, "FILE"):
		return completeFiles
	}
	switch flag.Name {
	case "resume":
		return offer(func() []string { return sessionIDs(env.Dir, false) })
	case "lang":
		return offer(chunker.Languages)
	case "mode":
		return offerWords(string(retrieve.Hybrid), string(retrieve.BM25), string(retrieve.Dense))
	case "scope":
		return offerWords("project", "user")
	case "format":
		return offerWords("jsonl", "html")
	case "agent":
		return offerWords("model", "noop", "reference")
	}
	return offerWords(new(config.Values).Lookup(strings.ReplaceAll(flag.Name, "-", "_")).Choices...)
}

// argumentCompletion goes by the first word after the name in cmd's usage.
func argumentCompletion(cmd *cobra.Command, env *cli.Env) cobra.CompletionFunc {
	first := cobra.NoFileCompletions
	switch _, form, _ := strings.Cut(cmd.Use, " "); {
	case strings.HasPrefix(form, "ID") && cmd.Parent().Name() == "plan":
		first = offer(func() []string { return planIDs(env.Dir) })
	case strings.HasPrefix(form, "ID") && cmd.Parent().Name() == "sessions", form == "[SESSION]":
		first = offer(func() []string { return sessionIDs(env.Dir, cmd.Name() == "restore") })
	case form == "PROVIDER":
		first = offer(func() []string { return provider.LoginNames(env.Settings) })
	case form == "[DIR]":
		first = completeFolders
	case form == "[PATH]", form == "SUITE", strings.Contains(form, ".jsonl"):
		first = completeFiles
	case cmd.Name() == "completion":
		first = offerWords(strings.Split(form, "|")...)
	case cmd.Name() == "help":
		first = offer(func() (names []string) {
			for _, topic := range cmd.Root().Commands() {
				if !topic.Hidden {
					names = append(names, cobra.CompletionWithDesc(topic.Name(), topic.Short))
				}
			}
			return names
		})
	}
	return func(cmd *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return first(cmd, args, begun)
	}
}

func offerWords(words ...string) cobra.CompletionFunc {
	return offer(func() []string { return words })
}

// offer completes the last item of a list with commas. It calls choices once -C has been read.
func offer(choices func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, begun string) (offered []string, _ cobra.ShellCompDirective) {
		earlier := begun[:strings.LastIndexByte(begun, ',')+1]
		for _, choice := range choices() {
			if strings.HasPrefix(earlier+choice, begun) {
				offered = append(offered, earlier+choice)
			}
		}
		return offered, cobra.ShellCompDirectiveNoFileComp
	}
}

func sessionIDs(dir string, archived bool) (ids []string) {
	sessions, _ := app.Sessions(dir, archived) // a shell has nowhere to show an error
	for _, s := range sessions {
		ids = append(ids, titled(s.ID, s.Title))
	}
	return ids
}

func planIDs(dir string) (ids []string) {
	store, err := app.Plans(dir)
	if err != nil {
		return nil
	}
	plans, _, _ := store.List()
	for _, p := range plans {
		ids = append(ids, titled(p.ID, p.Title()))
	}
	return ids
}

func titled(id, title string) string {
	return cobra.CompletionWithDesc(id, term.CleanLine(textsize.Head(strings.Join(strings.Fields(title), " "), 60)))
}
