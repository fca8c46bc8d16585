package chat

import (
	"context"
	"errors"
	"fmt"

	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/project"
)

func (*Chat) memoryActions(context.Context) []Choice {
	return []Choice{
		{Value: "add", Label: "add", Detail: "keep a fact"},
		{Value: "forget", Label: "forget", Detail: "take one out"},
		{Value: "on", Label: "on", Detail: "recall and learn in this project"},
		{Value: "off", Label: "off", Detail: "do neither in this project"},
	}
}

func (c *Chat) memory(ctx context.Context, arguments string) error {
	store, err := app.OpenMemory(c.State().Dir, project.Retrieval{Embedder: project.NoEmbedder}, c.settings())
	if err != nil {
		return err
	}
	switch action, rest := firstWord(arguments); action {
	case "":
		return c.listFacts(store)
	case "add":
		return c.addFact(ctx, store, rest)
	case "forget":
		return c.forgetFact(ctx, store, rest)
	case "on", "off":
		if err := store.Turn(action == "on", memory.Project); err != nil {
			return err
		}
		if listing, _ := store.List(""); listing.Off == memory.User {
			return c.tell("Memory is off in every project: `lode memory on` in a shell changes that.")
		}
		return c.tell("Memory is %s in this project.", action)
	}
	return errors.New("use /memory, /memory add TEXT, /memory forget [ID], /memory on or /memory off")
}

func (c *Chat) listFacts(store *memory.Store) error {
	listing, err := store.List("")
	if err != nil {
		return err
	}
	output := Output{Title: "Memory", Text: "/memory add TEXT keeps a fact, and /memory forget takes one out."}
	if listing.Off != "" {
		output.Title += " (off)"
	}
	if len(listing.Facts) == 0 {
		output.Text = "Nothing is remembered here yet: /memory add TEXT keeps a fact."
	}
	for _, fact := range listing.Facts {
		output.Columns, output.Rows = []string{"Id", "For", "Fact"}, append(output.Rows, []string{fact.ID, string(fact.Scope), fact.Text})
	}
	return c.show(output)
}

func (c *Chat) addFact(ctx context.Context, store *memory.Store, text string) (err error) {
	if text == "" {
		if text, err = c.line(ctx, Line, "What should lode remember?"); err != nil {
			return err
		}
	}
	scope, err := c.choose(ctx, "Where does it hold?", Choice{Value: string(memory.Project), Label: "In this project"}, Choice{Value: string(memory.User), Label: "In every project"})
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
	return c.tell("%s", text)
}

func (c *Chat) forgetFact(ctx context.Context, store *memory.Store, id string) error {
	if id == "" {
		listing, err := store.List("")
		if err != nil || len(listing.Facts) == 0 {
			return c.listFacts(store)
		}
		var choices []Choice
		for _, fact := range listing.Facts {
			choices = append(choices, Choice{Value: fact.ID, Label: fact.Text, Detail: string(fact.Scope)})
		}
		if id, err = c.choose(ctx, "Forget which?", choices...); err != nil {
			return err
		}
	}
	facts, err := store.Forget(id)
	for _, fact := range facts {
		c.out.put(Output{Text: "Forgotten: " + fact.Text})
	}
	return err
}
