// Package complete completes what a user is typing in a chat: /commands, their arguments, @files and @symbols.
package complete

import (
	"context"
	"strings"
	"sync"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/app/command"
)

// Completion puts Text in the place of the bytes from Start up to the cursor.
type Completion struct {
	Start  int    `json:"start"`
	Text   string `json:"text"`
	Label  string `json:"label"`
	Detail string `json:"detail,omitempty"`
}

const maxCompletions = 50

// Completer keeps a project's files and symbols between one key and the next. It is safe for concurrent use.
type Completer struct {
	life  context.Context
	spawn func(func())

	mu      sync.Mutex
	index   *index.Index
	catalog *catalog // of index
}

// New returns a Completer that lists files and symbols on goroutines of spawn's, until life ends.
func New(life context.Context, spawn func(func())) *Completer {
	return &Completer{life: life, spawn: spawn}
}

// Complete offers what may follow the text before the cursor, best first.
func (c *Completer) Complete(ctx context.Context, e *command.Env, commands func() []command.Command, before string) []Completion {
	if start, query, ok := openMention(before); ok && before[0] != '!' {
		if e.Project == nil {
			return nil
		}
		return c.catalogOf(e.Project.Index).complete(ctx, c.life, e.Project, start, query)
	}
	if !strings.HasPrefix(before, "/") || len(before) > maxQuery {
		return nil
	}
	name, argument, named := strings.Cut(before[1:], " ")
	if !named {
		return completeCommand(commands(), name)
	}
	argument = strings.TrimLeft(argument, " ")
	for _, cmd := range commands() {
		if cmd.Name == name && !strings.ContainsAny(argument, " \n") {
			return completeArgument(cmd.Choices(ctx, e), len(before)-len(argument), argument)
		}
	}
	return nil
}

func (c *Completer) catalogOf(ix *index.Index) *catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.index != ix {
		c.index, c.catalog = ix, &catalog{spawn: c.spawn}
	}
	return c.catalog
}

func completeCommand(commands []command.Command, begun string) []Completion {
	var best ranking[Completion]
	for _, cmd := range commands {
		offer := Completion{Text: "/" + cmd.Name, Label: "/" + cmd.Name, Detail: cmd.Summary}
		if cmd.Arguments != "" {
			offer.Text, offer.Label = offer.Text+" ", offer.Label+" "+cmd.Arguments
		}
		best.consider(offer, tier(cmd.Name, begun))
	}
	return best.items
}

func completeArgument(choices []command.Choice, start int, begun string) []Completion {
	var best ranking[Completion]
	for _, choice := range choices {
		offer, score := Completion{start, choice.Value, choice.Value, choice.Detail}, tier(choice.Value, begun)
		if choice.Label != choice.Value { // such as a session's title
			offer.Detail = strings.TrimSpace(choice.Label + "  " + choice.Detail)
			if score == 0 && strings.Contains(strings.ToLower(choice.Label), strings.ToLower(begun)) {
				score = 1
			}
		}
		best.consider(offer, score)
	}
	return best.items
}

// tier is a fit that is blind to length, for lists whose own order means more.
func tier(name, query string) int {
	return (fit(strings.ToLower(name), 0, strings.ToLower(query)) + scattered - 1) / scattered
}
