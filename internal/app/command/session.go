package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/agent/compact"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/report/transcript"
	"github.com/lode/lode/internal/text/amount"
)

// newSession keeps the model and the mode.
func newSession(ctx context.Context, e *Env, _ string) error {
	if e.Conversation == nil {
		return connect(ctx, e, Destination{New: true})
	}
	return e.open(ctx, Destination{New: true, SameModel: true})
}

func resume(ctx context.Context, e *Env, id string) (err error) {
	if id == "" {
		choices := sessionChoices(ctx, e)
		if choices == nil {
			return e.tell("This project has no other session.")
		}
		if id, err = e.choose(ctx, "Which session?", choices...); err != nil {
			return err
		}
	}
	saved, err := app.FindSession(id)
	if err != nil {
		return err
	}
	if e.isSession(saved.ID) {
		return e.tell("That is this session.")
	}
	err = e.open(ctx, Destination{Session: saved.ID})
	if _, badModel := errors.AsType[provider.ChoiceError](err); !badModel {
		return err
	}
	if e.Conversation == nil {
		return NotOpened(err)
	}
	e.Fail(err)
	err = e.confirm(ctx, "That session's model cannot be opened.", "Stay here", "Take it up with "+e.model().Name)
	if err != nil {
		return err
	}
	return e.open(ctx, Destination{Session: saved.ID, SameModel: true})
}

// isSession reports whether id is that of the open session.
func (e *Env) isSession(id string) bool {
	return e.Conversation != nil && e.Conversation.Journal().ID() == id
}

func sessionChoices(_ context.Context, e *Env) (choices []Choice) {
	list, _ := app.Sessions(e.Dir, false) // a folder that cannot be read has none to offer
	for _, o := range list {
		if !e.isSession(o.ID) && o.Title != "" {
			detail := fmt.Sprintf("%s, %s, %s", ago(o.Updated), spaced(o.Status), o.ID)
			choices = append(choices, Choice{Value: o.ID, Label: o.Title, Detail: detail})
		}
	}
	return choices
}

// Continue is /continue.
func Continue(ctx context.Context, e *Env, _ string) error {
	if err := Connect(ctx, e); err != nil {
		return err
	}
	if !e.hasPlan() && !e.Conversation.Journal().History().Unfinished() {
		next, waits := e.Conversation.Next()
		if !waits {
			return e.tell("There is nothing to go on with.")
		}
		e.Show(next.Said())
	}
	return e.Work(ctx, app.Continue())
}

func showSession(_ context.Context, e *Env, _ string) error {
	journal := e.Conversation.Journal()
	tree := journal.Tree()
	var tasks, requests int
	for _, entry := range tree {
		if entry.Kind == session.Task {
			tasks++
		} else if entry.Reply != nil {
			requests++
		}
	}
	usage, estimated := tree.Usage(), ""
	if usage.Estimated {
		estimated = " (partly estimated)"
	}
	return e.show(Output{Title: "Session " + journal.ID(), Rows: [][]string{
		{"Folder", e.Dir},
		{"Model", e.model().Name + ", thinking " + cmp.Or(e.model().Thinking, DefaultThinking)},
		{"Permissions", fmt.Sprintf("%s, sandbox %s", e.Mode, e.Conversation.Confinement())},
		{"Began", ago(tree[0].Time)},
		{"Work", amount.Of(tasks, "task") + ", " + amount.Of(requests, "request")},
		{"Tokens in", fmt.Sprintf("%s, %s cached%s", amount.Grouped(usage.Input), percent(usage.Cached, usage.Input), estimated)},
		{"Tokens out", amount.Grouped(usage.Output)},
		{"Cost", cost(usage)},
		{"Journal", cmp.Or(journal.Path(), "not saved")},
	}})
}

func cost(u llm.Usage) string {
	switch {
	case u.Unpriced && u.Cost == 0:
		return "unknown, as the model has no price"
	case u.Unpriced:
		return "at least " + amount.Dollars(u.Cost) + ", as a model has no price"
	case u.Cost == 0:
		return "nothing"
	}
	return "about " + amount.Dollars(u.Cost)
}

const tooShortToCompact = "The conversation is too short to compact."

func compactHistory(ctx context.Context, e *Env, direction string) error {
	result, err := e.Conversation.Compact(ctx, direction)
	switch {
	case errors.Is(err, compact.ErrNothingToCompact):
		return e.tell(tooShortToCompact)
	case errors.Is(err, compact.ErrRejected):
		return fmt.Errorf("%w; try again, or choose another model with /model", err)
	case err != nil:
		return err
	}
	title := fmt.Sprintf("Compacted from %s to %s tokens", amount.Grouped(result.Before), amount.Grouped(result.After))
	return e.show(Output{Title: title, Markdown: result.Summary})
}

func showContext(_ context.Context, e *Env, _ string) error {
	use := e.Conversation.Context()
	output := Output{
		Title:   fmt.Sprintf("About %s of %s tokens", amount.Grouped(use.Used), amount.Grouped(use.Window)),
		Columns: []string{"Part", "Tokens", "Share", ""},
	}
	if use.Summarising {
		output.Text = "A summary is being written."
	} else if use.Used > use.Window/2 {
		output.Text = "lode makes room as it needs to; /compact does it now."
	}
	add := func(part string, tokens int) {
		bar := strings.Repeat("█", (20*tokens+use.Window/2)/use.Window)
		output.addRow(part, amount.Grouped(tokens), percent(tokens, use.Window), bar)
	}
	add("Instructions", use.Parts.System)
	add("Tools", use.Parts.Tools)
	add("Summaries", use.Parts.Summaries)
	add("Retrieved code", use.Parts.Retrieved)
	add("Tool results", use.Parts.Results)
	add("Messages", use.Parts.Messages)
	add("Free", max(use.Window-use.Used, 0))
	return e.show(output)
}

// export writes over no file without asking.
func export(ctx context.Context, e *Env, name string) error {
	journal := e.Conversation.Journal()
	if !slices.ContainsFunc(journal.Tree(), func(entry session.Entry) bool { return entry.Kind == session.Task }) {
		return e.tell("There is nothing to export yet.")
	}
	path, err := exportPath(e.Dir, strings.Trim(name, `"'`), journal.ID())
	if err != nil {
		return err
	}
	var data []byte
	switch strings.ToLower(filepath.Ext(path)) {
	case ".html", ".htm":
		data = transcript.Of(journal.History()).HTML()
	case ".jsonl":
		data, err = transcript.JSONLines(journal.Tree())
	default:
		err = errors.New("name a file that ends in .html, for a page, or in .jsonl, for every entry of every branch")
	}
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil {
		if own, _ := os.Stat(journal.Path()); os.SameFile(info, own) || !info.Mode().IsRegular() {
			return fmt.Errorf("%s cannot be written over: choose another name", path)
		}
		if err := e.confirm(ctx, path+" exists.", "Keep it", "Replace it"); err != nil {
			return err
		}
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return err
	}
	return e.tell("Saved %s. It holds whatever the model saw: read it before you share it.", path)
}

// exportPath is by default outside the project, where a transcript would be indexed, retrieved and committed.
func exportPath(dir, name, id string) (string, error) {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
		return filepath.Join(home, name[2:]), nil
	} else if filepath.IsAbs(name) {
		return name, nil
	} else if name != "" {
		return filepath.Join(dir, name), nil
	}
	home, err := config.Home()
	if err != nil {
		return "", err
	}
	exports := filepath.Join(home, "exports")
	return filepath.Join(exports, "lode-"+id+".html"), os.MkdirAll(exports, 0o700)
}

func copyAnswer(_ context.Context, e *Env, _ string) error {
	if e.Conversation != nil {
		if answer := lastAnswer(e.Conversation.Journal().History()); answer != "" {
			return e.show(Request{Action: Copy, Text: answer})
		}
	}
	return e.tell("There is no answer to copy yet.")
}

func lastAnswer(history session.History) string {
	for _, entry := range slices.Backward(history) {
		if entry.Kind == session.Reply && strings.TrimSpace(entry.Reply.Text) != "" {
			return strings.TrimSpace(entry.Reply.Text)
		}
	}
	return ""
}
