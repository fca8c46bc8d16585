package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/ui/console"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/tools/undo"
)

func search(ctx context.Context, e *Env, given string) error {
	if e.Project == nil {
		return errors.New("the folder could not be opened: /doctor says why")
	}
	query, err := e.line(ctx, given, Line, "Search for what?")
	if err != nil {
		return err
	}
	const limit = 8
	results, err := e.Project.Search(ctx, retrieve.Request{Query: query, Limit: limit})
	switch {
	case err != nil:
		return err
	case len(results) == 0 && retrieve.IsPunctuation(query):
		return e.tell("Nothing found: %s.", retrieve.PunctuationAdvice)
	case len(results) == 0:
		return e.tell("Nothing found.")
	}
	caveat := retrieve.Caveat(results)
	if len(results) == limit && results[0].Relation != "" {
		caveat = "there may be more; `lode symbol` lists them all"
	}
	if caveat != "" {
		if err := e.tell("Note: %s.", caveat); err != nil {
			return err
		}
	}
	return e.show(Output{Query: query, Results: results})
}

// showDiff has present put the task's changes into the client's form.
func showDiff(present func(Output) Output) func(context.Context, *Env, string) error {
	return func(ctx context.Context, e *Env, flag string) error {
		if flag != "" && flag != "--stat" {
			return errors.New("/diff takes only --stat")
		}
		output, err := diffOutput(ctx, e, flag != "")
		if errors.Is(err, undo.ErrNoTask) {
			return e.tell("No task of this session has changed a file.")
		} else if err != nil {
			return err
		}
		return e.show(present(output))
	}
}

func diffInChat(o Output) Output { return o }

func diffInEditor(o Output) Output {
	return Output{Markdown: defuse.Fenced(strings.TrimSpace(o.Title+"\n"+o.Text)+"\n"+o.Diff) + "\n\n" + o.Markdown}
}

func diffOutput(ctx context.Context, e *Env, stat bool) (Output, error) {
	diff, err := e.Conversation.Diff(ctx)
	if err != nil {
		return Output{}, err
	}
	title, milestone := "Changes of: "+diff.Title, milestoneOf(e, diff.Task)
	if milestone > 0 {
		title = fmt.Sprintf("Changes of milestone %d: %s", milestone, diff.Title)
	}
	if diff.Undone {
		title += " (undone)"
	}
	var notes []string
	if milestone > 1 {
		notes = append(notes, "Each milestone is a task of its own: the earlier ones are not shown.")
	}
	for _, other := range diff.Others {
		notes = append(notes, "Also changed: "+console.ChangeLine(other))
	}
	for _, left := range diff.Left {
		notes = append(notes, fmt.Sprintf("%s was %s, and is not shown: %s", left.Path, left.Kind, left.Reason))
	}
	output := Output{Title: title, Text: strings.Join(notes, "\n")}
	if stat && len(diff.Files) > 0 {
		const width = 60 // it has to fit a narrow pane
		output.Markdown = defuse.Fenced(console.DiffStat(term.Style{}, diff.Files, width))
		return output, nil
	}
	var patch strings.Builder
	for _, file := range diff.Files {
		patch.WriteString(file.Patch)
	}
	output.Diff = patch.String()
	return output, nil
}

// milestoneOf is 0 for a task that was no milestone.
func milestoneOf(e *Env, task *undo.Task) int {
	_, number := plan.MilestoneOf(app.TaskEntry(e.Conversation.Journal().Tree(), task))
	return number
}

// undoTask is /undo, with a way to show what it did.
func undoTask(show func(context.Context, *Env, undo.Outcome) error) func(context.Context, *Env, string) error {
	return func(ctx context.Context, e *Env, _ string) error {
		outcome, err := e.Conversation.Undo(ctx)
		if errors.Is(err, undo.ErrNoTask) {
			return e.tell("There is nothing to undo.")
		} else if err != nil {
			return err
		}
		return show(ctx, e, outcome)
	}
}

// ShowUndone shows what an undo has taken back, and where that leaves a plan.
func ShowUndone(ctx context.Context, e *Env, outcome undo.Outcome) error {
	text := undoText(outcome)
	if milestone := milestoneOf(e, outcome.Task); milestone > 0 {
		text += fmt.Sprintf("That was milestone %d of the plan", milestone)
		if next, err := e.Conversation.Diff(ctx); err == nil && !next.Undone && milestoneOf(e, next.Task) > 0 {
			text += fmt.Sprintf("; /undo again takes back milestone %d", milestoneOf(e, next.Task))
		}
		text += ".\n"
		if e.hasPlan() {
			text += "The plan is open again: /run goes on from there, a message revises it, and /cancel-plan closes it."
		}
	}
	return e.show(Output{Text: strings.TrimRight(text, "\n")})
}

// redoTask is /redo, with a form for the text that says what it did.
func redoTask(form func(text string) Output) func(context.Context, *Env, string) error {
	return func(ctx context.Context, e *Env, _ string) error {
		outcome, err := e.Conversation.Redo(ctx, "")
		if errors.Is(err, undo.ErrNoTask) {
			return e.tell("There is nothing to redo.")
		} else if err != nil {
			return err
		}
		return e.show(form(RedoText(outcome)))
	}
}

// RedoText says what a redo has brought back.
func RedoText(outcome undo.Outcome) string {
	var text strings.Builder
	console.PrintRedo(&text, &text, outcome)
	return strings.TrimRight(text.String(), "\n")
}

func undoText(outcome undo.Outcome) string {
	if outcome.Redo != "" {
		outcome.Redo = "/redo" // in place of the shell's command
	}
	var text strings.Builder
	console.PrintUndo(&text, &text, outcome)
	return text.String()
}

// rewind goes back to before a message, which the user gets as a draft.
func rewind(ctx context.Context, e *Env, _ string) error {
	tree := e.Conversation.Journal().Tree()
	choices := rewindChoices(tree)
	if choices == nil {
		return e.tell("There is no message to go back to yet.")
	}
	value, err := e.choose(ctx, "Go back to before which message?", choices...)
	if err != nil {
		return err
	}
	id, _ := strconv.Atoi(value) // it is one of the choices
	what := ""
	if slices.ContainsFunc(tree, func(entry session.Entry) bool { return entry.Kind == session.Action && entry.CallID != "" }) {
		what, err = e.choose(ctx, "And the files?",
			Choice{Value: "files", Label: "Restore them as they were then", Detail: "your own changes stay"},
			Choice{Value: "conversation", Label: "Leave them as they are"})
		if err != nil {
			return err
		}
	}
	restored, err := e.Conversation.Rewind(ctx, id, what == "files")
	if err == nil {
		e.Replay()
	}
	var text strings.Builder
	console.PrintRestoration(&text, &text, restored)
	if text.Len() > 0 {
		e.Show(Output{Text: strings.TrimRight(text.String(), "\n")})
	}
	if entry := tree[id-1]; err == nil && (entry.Kind == session.Task || entry.Kind == session.Steer) {
		e.Show(Request{Action: Draft, Text: entry.Text, Images: entry.Images, Files: entry.Files})
	}
	return err
}

// rewindChoices lists the user's messages, the latest first, and the ends of the branches that were left.
func rewindChoices(tree session.Tree) (choices []Choice) {
	for _, limb := range tree.Limbs() {
		var last session.Turn
		for _, turn := range limb.Turns {
			last = turn
			if entry := tree[turn.Entry-1]; entry.Text == "" || plan.IsAnswer(entry) { // a step of a plan
				continue
			}
			detail := ago(turn.Time)
			if turn.Status != "" && turn.Status != string(event.Completed) {
				detail += ", " + spaced(turn.Status)
			}
			if !turn.Held {
				detail += ", on another branch"
			}
			choices = append(choices, Choice{Value: strconv.Itoa(turn.Entry), Label: turn.Title, Detail: detail})
		}
		if last.Entry != 0 && !last.Held && last.Entry != limb.Last {
			choices = append(choices,
				Choice{Value: strconv.Itoa(limb.Last), Label: "After: " + last.Title, Detail: "the end of another branch"})
		}
	}
	slices.Reverse(choices)
	return choices
}
