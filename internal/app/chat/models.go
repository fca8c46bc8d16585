package chat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/text/amount"
)

// usualThinking leaves the level to the provider.
const usualThinking = "default"

func (c *Chat) model(ctx context.Context, name string) error {
	if name == "" {
		return c.pickModel(ctx, "Which model?")
	}
	return c.switchModel(ctx, name)
}

// switchModel leaves the present model in place if the other cannot be opened.
func (c *Chat) switchModel(ctx context.Context, name string) (err error) {
	if conversation := c.current(); conversation != nil {
		err = conversation.SwitchModel(ctx, name)
	} else {
		err = c.enter(ctx, destination{session: c.wanted, model: name})
	}
	if err != nil {
		return err
	}
	c.measure()
	state := c.State()
	return c.tell("Using %s, with a window of %s tokens.", state.Model, amount.Grouped(state.Window))
}

func (c *Chat) modelChoices(ctx context.Context) (choices []Choice) {
	var models []provider.Listing
	if conversation := c.current(); conversation != nil {
		models, _ = conversation.Models(ctx) // cut short, it still has some
	} else {
		models, _ = c.launcher.Models(ctx, c.launch("")) // the opening has said what is wrong
	}
	present := c.State().Model
	for _, m := range models {
		choices = append(choices, modelChoice(m, m.Name == present))
	}
	return currentFirst(choices)
}

func currentFirst(choices []Choice) []Choice {
	if i := slices.IndexFunc(choices, func(choice Choice) bool { return choice.Current }); i > 0 {
		return slices.Concat(choices[i:i+1], choices[:i], choices[i+1:])
	}
	return choices
}

func modelChoice(m provider.Listing, current bool) Choice {
	facts := []string{amount.Grouped(m.Window) + " tokens"}
	if m.Assumed {
		facts[0] += " (assumed)"
	}
	if m.Price != nil && m.Price.Input+m.Price.Output > 0 {
		facts = append(facts, fmt.Sprintf("$%.3g in, $%.3g out", m.Price.Input, m.Price.Output))
	}
	if m.Vision {
		facts = append(facts, "sees")
	}
	if m.Thinking {
		facts = append(facts, "thinks")
	}
	return Choice{Value: m.Name, Label: m.Name, Detail: strings.Join(facts, ", "), Current: current}
}

func (c *Chat) thinking(ctx context.Context, level string) error {
	conversation, err := c.withModel()
	if err != nil {
		return err
	}
	if level, err = c.pick(ctx, level, "How much should the model think?", c.thinkingChoices(ctx)); err != nil {
		return err
	}
	if err := conversation.SwitchThinking(ctx, strings.TrimPrefix(level, usualThinking)); err != nil {
		return err
	}
	return c.tell("Thinking: %s.", level)
}

func (c *Chat) thinkingChoices(context.Context) (choices []Choice) {
	present := cmp.Or(c.State().Thinking, usualThinking)
	for _, level := range append([]string{usualThinking}, provider.ThinkingLevels()...) {
		choices = append(choices, Choice{Value: level, Label: level, Current: level == present})
	}
	choices[0].Detail = "as the provider likes"
	return choices
}

// pick checks a value that the user has given, or without one asks for it.
func (c *Chat) pick(ctx context.Context, given, title string, choices []Choice) (string, error) {
	if given == "" {
		return c.choose(ctx, title, choices...)
	}
	var values []string
	for _, choice := range choices {
		if values = append(values, choice.Value); strings.EqualFold(choice.Value, given) {
			return choice.Value, nil
		}
	}
	return "", fmt.Errorf("there is no %.40q: use one of %s", given, strings.Join(values, ", "))
}
