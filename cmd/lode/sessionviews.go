package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/report/transcript"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/console"
	"github.com/lode/lode/tools/undo"
)

func atFlag(cmd *cobra.Command) *int {
	at := new(int)
	cmd.Flags().Var(newLimit(at, 0), "at", "take the conversation that ends with this `ENTRY`, and not the present one")
	return at
}

// readAt gives a session's tree, and its conversation that ends with an entry, or for 0 its present one.
func readAt(saved session.Saved, at int) (session.Tree, session.History, error) {
	tree, err := session.Read(saved.Path)
	if at = cmp.Or(at, len(tree)); err == nil {
		err = tree.Check(at)
	}
	if err != nil {
		return nil, nil, err
	}
	return tree, tree.At(at), nil
}

func (c *cli) showSessionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show a session's conversation, with the numbers of its entries", Example: "  lode sessions show k3f --full"}
	full := cmd.Flags().Bool("full", false, "show whole results, reasoning and retrieved code")
	at := atFlag(cmd)
	c.jsonFlag(cmd)
	return onSession(cmd, 1, 1, func(saved session.Saved, _ []string) error {
		_, history, err := readAt(saved, *at)
		if err != nil {
			return err
		} else if c.json {
			return c.printJSON(transcript.Of(history))
		}
		console.Transcript(c.stdout, transcript.Of(history), *full)
		return nil
	})
}

func (c *cli) treeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "tree ID", Short: "Show a session's branches, and your messages on each", Example: "  lode sessions tree k3f",
		Long: "Show a session's branches, and your messages on each. A star marks those of the\npresent conversation.",
	}
	c.jsonFlag(cmd)
	return onSession(cmd, 1, 1, func(saved session.Saved, _ []string) error {
		tree, err := session.Read(saved.Path)
		if err != nil {
			return err
		} else if c.json {
			return c.printJSON(map[string]any{"session": saved.ID, "branches": tree.Limbs()})
		}
		console.Limbs(c.stdout, tree.Limbs())
		return nil
	})
}

func (c *cli) branchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "branch ID ENTRY", Short: "Go back to an entry, so that the session goes on from there", Example: "  lode sessions branch k3f 14 --restore-files",
		Long: `Go back to just before a message of yours, or just after any other entry. The
next task branches from there. What came later stays in the journal, and you can
return to it in the same way. lode sessions show and tree give the numbers.`,
	}
	files := cmd.Flags().Bool("restore-files", false, "also make the files as they were then, but for your own changes")
	c.jsonFlag(cmd)
	return onSession(cmd, 2, 2, func(saved session.Saved, args []string) error {
		entry, err := strconv.Atoi(args[0])
		if err != nil {
			return usageErrorf("%.40q is no entry's number: `lode sessions show %s` gives them", args[0], saved.ID)
		}
		from, restored, err := app.BranchSession(cmd.Context(), saved, entry, *files)
		switch {
		case err != nil && len(restored.Conflicts) == 0:
			return err
		case c.json:
			return cmp.Or(c.printJSON(struct {
				Session string `json:"session"`
				From    int    `json:"from,omitempty"`
				undo.Restoration
			}{saved.ID, from, restored}), err)
		}
		if console.PrintRestoration(c.stdout, c.stderr, restored); err != nil {
			return err
		}
		fmt.Fprintf(c.stdout, "Session %s goes on from entry %d: lode run --resume %[1]s TASK\n", saved.ID, from)
		if !*files {
			c.notice("no file was changed; --restore-files takes them back too")
		}
		return nil
	})
}

func (c *cli) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export ID", Short: "Write a session as JSON Lines, or as one HTML page", Example: "  lode sessions export k3f -o session.html\n  lode sessions export k3f | jq .kind",
		Long: `Write a session as JSON Lines, with every entry of every branch, or its present
conversation as one HTML page that has no script and loads nothing. Both hold
whatever the model saw: read an export before you share it.`,
	}
	format := cmd.Flags().String("format", "", "write in `FORMAT`: jsonl or html (default: by the name of the output, and else jsonl)")
	output := cmd.Flags().StringP("output", "o", "-", "write to this `FILE`")
	at := atFlag(cmd)
	return onSession(cmd, 1, 1, func(saved session.Saved, _ []string) error {
		if *format == "" && strings.HasPrefix(strings.ToLower(filepath.Ext(*output)), ".htm") {
			*format = "html"
		}
		data, err := export(saved, *format, *at)
		switch {
		case err != nil:
			return err
		case *output != "-" && disk.SameFile(*output, saved.Path):
			return usageErrorf("%s is the session's own journal: choose another --output", *output)
		case *output != "-":
			return os.WriteFile(*output, data, 0o600)
		case term.IsTerminal(c.stdout):
			data = []byte(term.Clean(string(data)))
		}
		_, err = c.stdout.Write(data)
		return err
	})
}

func export(saved session.Saved, format string, at int) ([]byte, error) {
	tree, history, err := readAt(saved, at)
	switch {
	case err != nil:
		return nil, err
	case format == "html":
		return transcript.Of(history).HTML(), nil
	case format != "" && format != "jsonl":
		return nil, usageErrorf("unknown --format %q: use jsonl or html", format)
	case at != 0:
		return nil, usageErrorf("--at is for --format html: JSON Lines has every branch")
	}
	return transcript.JSONLines(tree)
}

func (c *cli) subagentsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "subagents ID", Short: "List a session's subagents",
		Long:    "List a session's subagents. Their ids, such as k3f.1, work with show, export and abort.",
		Example: "  lode sessions subagents k3f\n  lode sessions abort k3f.1",
	}
	c.jsonFlag(cmd)
	return onSession(cmd, 1, 1, func(saved session.Saved, _ []string) error {
		list, err := saved.Subagents()
		switch {
		case err != nil:
			return err
		case c.json:
			return c.printJSON(map[string]any{"session": saved.ID, "subagents": list})
		case len(list) == 0:
			c.notice("the session has no subagents")
		default:
			console.Subagents(c.stdout, list)
		}
		return nil
	})
}
