package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/eval"
	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/opensearch"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/textfile"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/navigate"
)

// cli is what every command shares.
type cli struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	dir            string
	retrieval      app.Retrieval
	status         *term.Status
	settings       *config.Settings // loaded before any command runs
	notify         func(string)     // takes the notices, if status does not
}

func (c *cli) bareRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "lode",
		Short:         "Search code in plain language, and work on it with a model that retrieves before it reads",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	root.PersistentFlags().StringVarP(&c.dir, "directory", "C", ".", "work in `DIR` and not in the current folder")
	return root
}

func (c *cli) rootCommand() *cobra.Command {
	root := c.bareRoot()
	c.chatByDefault(root)
	root.AddCommand(c.chatCommand(), c.webCommand())
	root.AddCommand(c.indexCommand(), c.searchCommand(), c.contextCommand(), c.symbolCommand(), c.outlineCommand(), c.remoteCommand())
	root.AddCommand(c.runCommand(), c.askCommand(), c.planCommand(), c.sessionsCommand(), c.evalCommand())
	root.AddCommand(slices.Concat(c.undoCommands(), c.statsCommands(), c.modelCommands(), c.settingsCommands())...)
	root.AddCommand(c.skillsCommand(), c.mcpCommand(), c.fixIssueCommand(), c.memoryCommand(), c.doctorCommand(), c.acpCommand())
	return root
}

// rootFor spares a search the half millisecond that building every command takes.
func (c *cli) rootFor(args []string) *cobra.Command {
	if len(args) == 0 || args[0] != "search" {
		return c.rootCommand()
	}
	root := c.bareRoot()
	root.AddCommand(c.searchCommand())
	return root
}

// execute runs a command line, and returns the exit code.
func (c *cli) execute(ctx context.Context, args []string) int {
	c.status = term.NewStatus(c.stderr)
	c.retrieval.Notify, c.retrieval.Progress = c.notice, c.status.Progress

	cobra.EnableCommandSorting = false
	root, started := c.rootFor(args), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		started = true
		return c.applySettings(cmd)
	}
	root.SetArgs(args)
	root.SetIn(c.stdin)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	cmd, err := root.ExecuteContextC(ctx)
	c.status.Clear()

	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil || errors.Is(err, context.Canceled):
		return 130
	case errors.Is(err, errSilent):
		return 1
	}
	fmt.Fprintln(c.stderr, "lode:", term.Clean(strings.TrimSpace(err.Error())))
	if !started {
		fmt.Fprintf(c.stderr, "See `%s --help`.\n", cmd.CommandPath())
		return 2
	}
	if errors.Is(err, errAwaitsApproval) {
		return 3
	}
	for _, kind := range []error{errUsage, plan.ErrRefused, session.ErrNoSession, session.ErrNoEntry, app.ErrSessionState, retrieve.ErrBadRequest, index.ErrBadRoot, embed.ErrUnknown, eval.ErrBadSet, app.ErrBadSetting, app.ErrBadCommand, navigate.ErrBadPlace, opensearch.ErrBadAddress, opensearch.ErrBadName} {
		if errors.Is(err, kind) {
			return 2
		}
	}
	return 1
}

var (
	errSilent = errors.New("failed, and has said why")
	errUsage  = errors.New("bad usage")
)

type usageError struct{ error }

func (e usageError) Unwrap() []error { return []error{e.error, errUsage} }

func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func (c *cli) notice(message string) {
	if c.notify != nil {
		c.notify(message)
	} else {
		c.status.Say("lode: " + term.CleanLine(message))
	}
}

// folderFlags adds the flags of every command that opens an index.
func (c *cli) folderFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.retrieval.Force, "force", false, "index the folder even if it is the home folder or /")
}

// embedderFlags adds those of every command that needs vectors too.
func (c *cli) embedderFlags(cmd *cobra.Command) {
	c.folderFlags(cmd)
	cmd.Flags().StringVar(&c.retrieval.Embedder, "embedder", "", "`NAME` of the embedder: default, none, ollama:MODEL, openai:MODEL, or a Model2Vec folder or owner/name")
	cmd.Flags().StringVar(&c.retrieval.EmbedderURL, "embedder-url", "", "`URL` of the embedder's server")
}

// projectFlags adds those of every command that searches.
func (c *cli) projectFlags(cmd *cobra.Command) {
	c.embedderFlags(cmd)
	cmd.Flags().StringVar(&c.retrieval.Rerank, "rerank", "", "order results by `METHOD`: none, features (the default) or cross-encoder")
	cmd.Flags().StringVar(&c.retrieval.RerankURL, "rerank-url", "", "`URL` of a /v1/rerank server, in place of the cross-encoder")
	cmd.Flags().StringVar(&c.retrieval.RerankModel, "rerank-model", "", "`NAME` of the model to ask that server for")
}

func (c *cli) openProject() (*app.Project, error) { return app.OpenProject(c.dir, c.retrieval) }

// text joins the arguments, or for a lone - reads standard input.
func (c *cli) text(args []string, what string) (string, error) {
	text := strings.Join(args, " ")
	if text == "-" {
		raw, err := io.ReadAll(io.LimitReader(c.stdin, retrieve.MaxQueryBytes+1))
		if err != nil {
			return "", fmt.Errorf("reading the %s: %w", what, err)
		}
		decoded, _, ok := textfile.Decode(raw)
		if text = string(decoded); len(raw) > retrieve.MaxQueryBytes {
			text = string(raw)
		} else if !ok {
			return "", usageErrorf("the %s on standard input is not text", what)
		}
	}
	if len(text) > retrieve.MaxQueryBytes {
		return "", usageErrorf("the %s is longer than the limit of 1 MiB", what)
	}
	if text = strings.TrimSpace(text); text == "" {
		return "", usageErrorf("the %s is empty: give it as an argument, or - to read it from standard input", what)
	}
	return text, nil
}

func (c *cli) printJSON(value any) error {
	c.status.Clear()
	encoder := json.NewEncoder(c.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
