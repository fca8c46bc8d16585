package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/text/amount"
)

func permissions(ctx context.Context, e *Env, given string) error {
	choices := modeChoices(ctx, e)
	name, err := e.pick(ctx, given, "What needs your approval?", choices)
	if err != nil {
		return err
	}
	if approve.Mode(name) == approve.Bypass && e.Mode != approve.Bypass {
		title := "The model will edit files and run commands in the sandbox without asking."
		if e.Conversation != nil && e.Conversation.LacksSandbox() {
			title = "The model will edit files without asking. Commands will still ask, as this machine gives no sandbox."
		} else if e.Conversation != nil && e.Conversation.Confinement() == "none" {
			title = "The model will edit files and run commands without asking, and there is NO sandbox."
		}
		if err := e.confirm(ctx, title, "Keep asking", "Allow all"); err != nil {
			return err
		}
	}
	e.SetMode(approve.Mode(name))
	chosen := slices.IndexFunc(choices, func(c Choice) bool { return c.Value == name })
	return e.tell("Mode %s. %s.", name, choices[chosen].Detail)
}

func modeChoices(_ context.Context, e *Env) (choices []Choice) {
	for _, m := range app.Modes() {
		choices = append(choices, Choice{Value: string(m.Mode), Label: string(m.Mode), Detail: m.About, Current: m.Mode == e.Mode})
	}
	return choices
}

func manageMemory(ctx context.Context, e *Env, arguments string) error {
	store, err := app.OpenMemory(e.Dir, project.Retrieval{Embedder: project.NoEmbedder}, e.settings())
	if err != nil {
		return err
	}
	switch action, rest := firstWord(arguments); action {
	case "":
		return listFacts(e, store)
	case "add":
		return addFact(ctx, e, store, rest)
	case "forget":
		return forgetFact(ctx, e, store, rest)
	case "on", "off":
		if err := store.Turn(action == "on", memory.Project); err != nil {
			return err
		}
		if listing, _ := store.List(""); listing.Off == memory.User {
			return e.tell("Memory is off in every project: `lode memory on` in a shell changes that.")
		}
		return e.tell("Memory is %s in this project.", action)
	}
	return errors.New("use /memory, /memory add TEXT, /memory forget [ID], /memory on or /memory off")
}

func memoryActions(context.Context, *Env) []Choice {
	return []Choice{
		named("add", "keep a fact"), named("forget", "take one out"),
		named("on", "recall and learn in this project"), named("off", "do neither in this project"),
	}
}

func listFacts(e *Env, store *memory.Store) error {
	listing, err := store.List("")
	if err != nil {
		return err
	}
	output := Output{Title: "Memory", Text: "Nothing is remembered here yet: /memory add TEXT keeps a fact."}
	if listing.Off != "" {
		output.Title += " (off)"
	}
	if len(listing.Facts) > 0 {
		output.Text = "/memory add TEXT keeps a fact, and /memory forget takes one out."
		output.Columns = []string{"Id", "For", "Fact"}
	}
	for _, fact := range listing.Facts {
		output.addRow(fact.ID, string(fact.Scope), fact.Text)
	}
	return e.show(output)
}

func addFact(ctx context.Context, e *Env, store *memory.Store, given string) error {
	text, err := e.line(ctx, given, Line, "What should lode remember?")
	if err != nil {
		return err
	}
	scope, err := e.choose(ctx, "Where does it hold?",
		Choice{Value: string(memory.Project), Label: "In this project"},
		Choice{Value: string(memory.User), Label: "In every project"})
	if err != nil {
		return err
	}
	fact, err := store.Add(memory.Draft{Text: text, Scope: memory.Scope(scope)})
	if err != nil {
		return err
	}
	text = "Remembered: " + fact.Text
	for _, rival := range store.Rivals(fact) {
		text += fmt.Sprintf("\nIt may contradict %q, which /memory forget %s takes out.", rival.Text, rival.ID)
	}
	return e.show(Output{Text: text})
}

func forgetFact(ctx context.Context, e *Env, store *memory.Store, id string) error {
	if id == "" {
		listing, err := store.List("")
		if err != nil || len(listing.Facts) == 0 {
			return listFacts(e, store)
		}
		var choices []Choice
		for _, fact := range listing.Facts {
			choices = append(choices, Choice{Value: fact.ID, Label: fact.Text, Detail: string(fact.Scope)})
		}
		if id, err = e.choose(ctx, "Forget which?", choices...); err != nil {
			return err
		}
	}
	facts, err := store.Forget(id)
	for _, fact := range facts {
		e.Show(Output{Text: "Forgotten: " + fact.Text})
	}
	return err
}

func subagents(ctx context.Context, e *Env, arguments string) (err error) {
	if action, id := firstWord(arguments); action == "stop" {
		return stopSubagent(ctx, e, id)
	}
	journal := e.Conversation.Journal()
	var list []session.SubagentOverview
	if journal.Path() != "" {
		if list, err = (session.Saved{ID: journal.ID(), Path: journal.Path()}).Subagents(); err != nil {
			return err
		}
	}
	output := Output{
		Title: "Subagents", Text: "/subagents ID shows a report, and /subagents stop stops one.",
		Columns: []string{"Id", "Kind", "Status", "Requests", "Tokens", "Task"},
	}
	for _, s := range list {
		id := strings.TrimPrefix(s.ID, journal.ID()+".")
		if id == arguments || s.ID == arguments {
			return showSubagent(e, id, s)
		}
		output.addRow(id, s.Kind, spaced(s.Status), strconv.Itoa(s.Requests), amount.Grouped(s.Tokens), s.Title)
	}
	if arguments != "" {
		return fmt.Errorf("this session has no subagent %.40q: /subagents lists them", arguments)
	}
	if len(list) == 0 {
		output = Output{Title: "Subagents", Text: "None has run in this session. The model can start these:"}
		kinds, _ := app.SubagentKinds(e.settings()) // the opening has said what is left out
		for _, kind := range kinds {
			output.addRow(kind.Name, kind.Description)
		}
	}
	return e.show(output)
}

func showSubagent(e *Env, id string, s session.SubagentOverview) error {
	tree, err := session.Read(s.Path)
	if err != nil {
		return err
	}
	return e.show(Output{
		Title: fmt.Sprintf("Subagent %s (%s, %s)", id, s.Kind, spaced(s.Status)), Text: s.Title,
		Markdown: cmp.Or(lastAnswer(tree.Latest()), "It has said nothing yet."),
	})
}

func stopSubagent(ctx context.Context, e *Env, given string) error {
	var choices []Choice
	for _, s := range e.Conversation.Team().List() {
		if s.State != event.SubagentEnded {
			choices = append(choices, Choice{Value: s.ID, Label: s.Task, Detail: s.Kind + " " + s.ID})
		}
	}
	if choices == nil {
		return e.tell("No subagent is running.")
	}
	id, err := e.pick(ctx, given, "Stop which subagent?", choices)
	if err != nil {
		return err
	}
	if err := e.Conversation.Team().Cancel(id); err != nil {
		return err
	}
	return e.tell("Subagent %s is stopped. The task goes on with what it had found.", id)
}
