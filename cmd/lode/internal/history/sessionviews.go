package history

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/report/transcript"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/console"
)

type showOptions struct {
	*cli.Env
	full bool
	at   int
}

func newShow(env *cli.Env) *cobra.Command {
	o := &showOptions{Env: env}
	cmd := &cobra.Command{Use: "show ID", Short: "Show a session's conversation, with the numbers of its entries", Example: "  lode sessions show k3f --full"}
	cmd.Flags().BoolVar(&o.full, "full", false, "show whole results, reasoning and retrieved code")
	atFlag(cmd, &o.at)
	o.JSONFlag(cmd)
	return onSession(cmd, 1, 1, o.run)
}

func (o *showOptions) run(_ context.Context, saved session.Saved, _ []string) error {
	_, history, err := readAt(saved, o.at)
	if err != nil {
		return err
	}
	shown := transcript.Of(history)
	return o.Show(shown, func() { console.Transcript(o.Out, shown, o.full) })
}

type treeOptions struct{ *cli.Env }

func newTree(env *cli.Env) *cobra.Command {
	o := &treeOptions{Env: env}
	cmd := &cobra.Command{
		Use: "tree ID", Short: "Show a session's branches, and your messages on each", Example: "  lode sessions tree k3f",
		Long: "Show a session's branches, and your messages on each. A star marks those of the\npresent conversation.",
	}
	o.JSONFlag(cmd)
	return onSession(cmd, 1, 1, o.run)
}

func (o *treeOptions) run(_ context.Context, saved session.Saved, _ []string) error {
	tree, err := session.Read(saved.Path)
	if err != nil {
		return err
	}
	branches := tree.Limbs()
	return o.Show(map[string]any{"session": saved.ID, "branches": branches}, func() { console.Limbs(o.Out, branches) })
}

type subagentsOptions struct{ *cli.Env }

func newSubagents(env *cli.Env) *cobra.Command {
	o := &subagentsOptions{Env: env}
	cmd := &cobra.Command{
		Use: "subagents ID", Short: "List a session's subagents",
		Long:    "List a session's subagents. Their ids, such as k3f.1, work with show, export and abort.",
		Example: "  lode sessions subagents k3f\n  lode sessions abort k3f.1",
	}
	o.JSONFlag(cmd)
	return onSession(cmd, 1, 1, o.run)
}

func (o *subagentsOptions) run(_ context.Context, saved session.Saved, _ []string) error {
	list, err := saved.Subagents()
	switch {
	case err != nil:
		return err
	case o.JSON:
		return o.PrintJSON(map[string]any{"session": saved.ID, "subagents": list})
	case len(list) == 0:
		o.Notice("the session has no subagents")
	default:
		console.Subagents(o.Out, list)
	}
	return nil
}

type exportOptions struct {
	*cli.Env
	format, output string
	at             int
}

func newExport(env *cli.Env) *cobra.Command {
	o := &exportOptions{Env: env}
	cmd := &cobra.Command{
		Use: "export ID", Short: "Write a session as JSON Lines, or as one HTML page", Example: "  lode sessions export k3f -o session.html\n  lode sessions export k3f | jq .kind",
		Long: `Write a session as JSON Lines, with every entry of every branch, or its present
conversation as one HTML page that has no script and loads nothing. Both hold
whatever the model saw: read an export before you share it.`,
	}
	cmd.Flags().StringVar(&o.format, "format", "", "write in `FORMAT`: jsonl or html (default: by the name of the output, and else jsonl)")
	cmd.Flags().StringVarP(&o.output, "output", "o", "-", "write to this `FILE`")
	atFlag(cmd, &o.at)
	return onSession(cmd, 1, 1, o.run)
}

func (o *exportOptions) run(_ context.Context, saved session.Saved, _ []string) error {
	if o.format == "" && strings.HasPrefix(strings.ToLower(filepath.Ext(o.output)), ".htm") {
		o.format = "html"
	}
	data, err := export(saved, o.format, o.at)
	switch {
	case err != nil:
		return err
	case o.output != "-" && disk.SameFile(o.output, saved.Path):
		return cli.UsageErrorf("%s is the session's own journal: choose another --output", o.output)
	case o.output != "-":
		return os.WriteFile(o.output, data, 0o600)
	case term.IsTerminal(o.Out):
		data = []byte(term.Clean(string(data)))
	}
	_, err = o.Out.Write(data)
	return err
}

func export(saved session.Saved, format string, at int) ([]byte, error) {
	tree, history, err := readAt(saved, at)
	switch {
	case err != nil:
		return nil, err
	case format == "html":
		return transcript.Of(history).HTML(), nil
	case format != "" && format != "jsonl":
		return nil, cli.UsageErrorf("unknown --format %q: use jsonl or html", format)
	case at != 0:
		return nil, cli.UsageErrorf("--at is for --format html: JSON Lines has every branch")
	}
	return transcript.JSONLines(tree)
}

func atFlag(cmd *cobra.Command, at *int) {
	cmd.Flags().Var(cli.NewLimit(at, 0), "at", "take the conversation that ends with this `ENTRY`, and not the present one")
}

// readAt gives a session's tree, and its conversation that ends with an entry, or for 0 its present one.
func readAt(saved session.Saved, at int) (session.Tree, session.History, error) {
	tree, err := session.Read(saved.Path)
	at = cmp.Or(at, len(tree))
	if err == nil {
		err = tree.Check(at)
	}
	if err != nil {
		return nil, nil, err
	}
	return tree, tree.At(at), nil
}
