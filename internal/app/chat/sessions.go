package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/report/transcript"
	"github.com/lode/lode/internal/text/amount"
)

// startAnew keeps the model and the mode.
func (c *Chat) startAnew(ctx context.Context, _ string) error {
	if c.wanted = ""; c.current() == nil {
		_, err := c.connect(ctx)
		return err
	}
	c.update(func() { c.modeChosen = true })
	return c.enter(ctx, destination{sameModel: true})
}

func (c *Chat) resume(ctx context.Context, id string) (err error) {
	if id == "" {
		choices := c.sessionChoices(ctx)
		if choices == nil {
			return c.tell("This project has no other session.")
		}
		if id, err = c.choose(ctx, "Which session?", choices...); err != nil {
			return err
		}
	}
	saved, err := app.FindSession(id)
	if err != nil {
		return err
	}
	state := c.State()
	if saved.ID == state.Session {
		return c.tell("That is this session.")
	}
	err = c.enter(ctx, destination{session: saved.ID})
	if _, unusable := errors.AsType[provider.ChoiceError](err); !unusable {
		return err
	} else if state.Model == "" {
		c.wanted = saved.ID
		return withWayOn(err)
	}
	c.fail(err)
	if err := c.confirm(ctx, "That session's model cannot be opened.", "Stay here", "Take it up with "+state.Model); err != nil {
		return err
	}
	return c.enter(ctx, destination{session: saved.ID, sameModel: true})
}

func (c *Chat) sessionChoices(context.Context) (choices []Choice) {
	state := c.State()
	list, _ := app.Sessions(state.Dir, false) // a folder that cannot be read has none to offer
	for _, o := range list {
		if o.ID != state.Session && o.Title != "" {
			choices = append(choices, Choice{Value: o.ID, Label: o.Title, Detail: strings.Join([]string{ago(o.Updated), spaced(o.Status), o.ID}, ", ")})
		}
	}
	return choices
}

func (c *Chat) goOn(ctx context.Context, _ string) error {
	conversation, err := c.connect(ctx)
	if err != nil {
		return err
	}
	history := conversation.Journal().History()
	_, planning, _ := conversation.OpenPlan()
	follows := !planning && !history.Unfinished()
	if follows && len(history.Waiting()) == 0 {
		return c.tell("There is nothing to go on with.")
	}
	return c.work(ctx, conversation, func() (event.Done, error) {
		if follows {
			c.update(c.noteFollowUps)
		}
		return conversation.Do(ctx, app.Continue())
	})
}

func (c *Chat) showSession(context.Context, string) error {
	conversation, err := c.withModel()
	if err != nil {
		return err
	}
	c.measure()
	state, journal := c.State(), conversation.Journal()
	tree, u := journal.Tree(), state.Usage
	var tasks, requests int
	for _, e := range tree {
		if e.Kind == session.Task {
			tasks++
		} else if e.Reply != nil {
			requests++
		}
	}
	estimated := ""
	if u.Estimated {
		estimated = " (partly estimated)"
	}
	return c.show(Output{Title: "Session " + state.Session, Rows: [][]string{
		{"Folder", state.Dir},
		{"Model", state.Model + ", thinking " + cmp.Or(state.Thinking, usualThinking)},
		{"Permissions", fmt.Sprintf("%s, sandbox %s", state.Mode, state.Sandbox)},
		{"Began", ago(tree[0].Time)},
		{"Work", fmt.Sprintf("%s, %s", amount.Of(tasks, "task"), amount.Of(requests, "request"))},
		{"Tokens in", fmt.Sprintf("%s, %s cached%s", amount.Grouped(u.Input), percent(u.Cached, u.Input), estimated)},
		{"Tokens out", amount.Grouped(u.Output)},
		{"Cost", cost(u)},
		{"Journal", cmp.Or(journal.Path(), "not saved")},
	}})
}

// export writes over no file without asking.
func (c *Chat) export(ctx context.Context, name string) error {
	conversation, err := c.withModel()
	if err != nil {
		return err
	}
	journal := conversation.Journal()
	if !slices.ContainsFunc(journal.Tree(), func(e session.Entry) bool { return e.Kind == session.Task }) {
		return c.tell("There is nothing to export yet.")
	}
	path, err := c.exportPath(strings.Trim(name, `"'`), journal.ID())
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
	if info, absent := os.Stat(path); err == nil && absent == nil {
		if own, _ := os.Stat(journal.Path()); os.SameFile(info, own) || !info.Mode().IsRegular() {
			return fmt.Errorf("%s cannot be written over: choose another name", path)
		}
		err = c.confirm(ctx, path+" exists.", "Keep it", "Replace it")
	}
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		return err
	}
	return c.tell("Saved %s. It holds whatever the model saw: read it before you share it.", path)
}

// exportPath is by default outside the project, where a transcript would be indexed, retrieved and committed.
func (c *Chat) exportPath(name, id string) (string, error) {
	if name != "" {
		return c.pathOf(name), nil
	}
	home, err := config.Home()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(home, "exports")
	return filepath.Join(dir, "lode-"+id+".html"), os.MkdirAll(dir, 0o700)
}

func (c *Chat) pathOf(name string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
		return filepath.Join(home, name[2:])
	} else if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.State().Dir, name)
}

func (c *Chat) copyAnswer(context.Context, string) error {
	if conversation := c.current(); conversation != nil {
		if answer := lastAnswer(conversation.Journal().History()); answer != "" {
			c.out.put(Request{Action: Copy, Text: answer})
			return nil
		}
	}
	return c.tell("There is no answer to copy yet.")
}

func lastAnswer(h session.History) string {
	for _, e := range slices.Backward(h) {
		if e.Kind == session.Reply && strings.TrimSpace(e.Reply.Text) != "" {
			return strings.TrimSpace(e.Reply.Text)
		}
	}
	return ""
}
