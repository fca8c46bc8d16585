package chat

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/ui/console"
)

func (c *Chat) tree(ctx context.Context, _ string) error {
	conversation, err := c.withModel()
	if err != nil {
		return err
	}
	tree := conversation.Journal().Tree()
	choices := places(tree)
	if choices == nil {
		return c.tell("There is no message to go back to yet.")
	}
	value, err := c.choose(ctx, "Go back to before which message?", choices...)
	if err != nil {
		return err
	}
	entry, _ := strconv.Atoi(value) // it is one of the choices
	const files, talk = "files", "conversation"
	what := talk
	if slices.ContainsFunc(tree, func(e session.Entry) bool { return e.Kind == session.Action && e.CallID != "" }) {
		if what, err = c.choose(ctx, "And the files?",
			Choice{Value: files, Label: "Restore them as they were then", Detail: "your own changes stay"},
			Choice{Value: talk, Label: "Leave them as they are"}); err != nil {
			return err
		}
	}
	restored, err := conversation.Rewind(ctx, entry, what == files)
	if err == nil {
		c.update(c.replay)
	}
	var text strings.Builder
	if console.PrintRestoration(&text, &text, restored); text.Len() > 0 {
		c.out.put(Output{Text: strings.TrimRight(text.String(), "\n")})
	}
	if e := tree[entry-1]; err == nil && (e.Kind == session.Task || e.Kind == session.Steer) {
		c.giveBack([]Input{{Text: e.Text, Images: e.Images}})
	}
	return err
}

// places lists the user's messages, the latest first, and the ends of the branches that were left.
func places(tree session.Tree) (choices []Choice) {
	for _, limb := range tree.Limbs() {
		var last session.Turn
		for _, turn := range limb.Turns {
			if last = turn; tree[turn.Entry-1].Text == "" || plan.IsAnswer(tree[turn.Entry-1]) { // a step of a plan
				continue
			}
			facts := []string{ago(turn.Time)}
			if turn.Status != "" && turn.Status != string(event.Completed) {
				facts = append(facts, spaced(turn.Status))
			}
			if !turn.Held {
				facts = append(facts, "on another branch")
			}
			choices = append(choices, Choice{Value: strconv.Itoa(turn.Entry), Label: turn.Title, Detail: strings.Join(facts, ", ")})
		}
		if last.Entry != 0 && !last.Held && last.Entry != limb.Last {
			choices = append(choices, Choice{Value: strconv.Itoa(limb.Last), Label: "After: " + last.Title, Detail: "the end of another branch"})
		}
	}
	slices.Reverse(choices)
	return choices
}
