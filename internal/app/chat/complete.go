package chat

import (
	"context"
	"strings"
)

// Completion puts Text in the place of the bytes from Start up to the cursor.
type Completion struct {
	Start  int    `json:"start"`
	Text   string `json:"text"`
	Label  string `json:"label"`
	Detail string `json:"detail,omitempty"`
}

const maxCompletions = 50

// Complete offers /commands, their arguments, @files and @symbols for the text before the cursor, best first.
func (c *Chat) Complete(ctx context.Context, before string) []Completion {
	if start, query, ok := openMention(before); ok && before[0] != '!' {
		project := c.Project()
		if project == nil {
			return nil
		}
		return c.catalogs.of(project.Index, c.spawn).complete(ctx, c.life, project, start, query)
	}
	if !strings.HasPrefix(before, "/") || len(before) > maxQuery {
		return nil
	}
	name, argument, named := strings.Cut(before[1:], " ")
	if !named {
		return completeCommand(c.Commands(), name)
	}
	if argument = strings.TrimLeft(argument, " "); strings.ContainsAny(argument, " \n") {
		return nil
	}
	for _, command := range c.Commands() {
		if command.Name == name && command.offer != nil {
			return completeArgument(command.offer(c, ctx), len(before)-len(argument), argument)
		}
	}
	return nil
}

func completeCommand(commands []Command, begun string) []Completion {
	var best podium[Completion]
	for _, command := range commands {
		offer := Completion{Text: "/" + command.Name, Label: "/" + command.Name, Detail: command.Summary}
		if command.Arguments != "" {
			offer.Text, offer.Label = offer.Text+" ", offer.Label+" "+command.Arguments
		}
		best.consider(offer, tier(command.Name, begun))
	}
	return best.items
}

func completeArgument(choices []Choice, start int, begun string) []Completion {
	var best podium[Completion]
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
