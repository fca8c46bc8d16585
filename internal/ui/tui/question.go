package tui

import (
	"slices"
	"strconv"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/ui/tui/input"
)

// focusDelay is how long a question must be in view, with no key pressed, before a key is taken as meant for it.
const focusDelay = 500 * time.Millisecond

// question is one that is open. Until it has the focus, keys go on to the editor.
type question struct {
	command.Question
	focused bool
	ready   bool      // it has been in view for long enough
	shown   time.Time // zero until it is drawn
	lastKey time.Time // of the last key that passed it by

	field   *input.Model // the filter, or the user's own words
	writing bool         // field holds the answer
	chosen  int          // among the matches
	scroll  int          // of the body
	page    int          // rows of the body in view
	body    []string
	width   int // of body
}

// newQuestion gives the focus at once to one that the user has just asked for.
func newQuestion(asked command.Question, expected bool) *question {
	q := &question{Question: asked, focused: expected, writing: asked.Form == command.Line || asked.Form == command.Secret}
	q.field = input.New(input.Options{Line: true, Secret: asked.Form == command.Secret})
	if q.writing {
		q.field.SetValue(asked.Text)
	}
	q.chosen = max(slices.IndexFunc(q.Choices, func(choice command.Choice) bool { return choice.Current }), 0)
	return q
}

// loseFocus makes a question that comes back into view wait again before it takes keys.
func (q *question) loseFocus() {
	if q != nil {
		q.focused, q.ready, q.shown = false, false, time.Time{}
	}
}

// drawn gives the question the focus once focusDelay has passed, but never takes it from a draft,
// whose writer may only have paused.
func (q *question) drawn(drafting bool) {
	if q.shown.IsZero() {
		q.shown = time.Now()
	}
	q.ready = time.Since(q.shown) >= focusDelay
	q.focused = q.focused || q.ready && time.Since(q.lastKey) >= focusDelay && !drafting
}

// option is a row of the list.
type option struct {
	command.Choice
	own bool // it stands for the user's words
}

// numbered is the index of the choice whose number has been typed, or -1. A choice that is that number goes first.
func (q *question) numbered() int {
	typed := strings.TrimSpace(q.field.Value())
	if n, err := strconv.Atoi(typed); q.Numbered && err == nil {
		if at := slices.IndexFunc(q.Choices, func(choice command.Choice) bool { return choice.Label == typed }); at >= 0 {
			return at
		} else if n >= 1 && n <= len(q.Choices) {
			return n - 1
		}
	}
	return -1
}

func (q *question) options() (options []option) {
	filter := ""
	if q.Form == command.Choose && q.numbered() < 0 {
		filter = strings.TrimSpace(q.field.Value())
	}
	words := strings.Fields(strings.ToLower(filter))
	for _, choice := range q.Choices {
		text := strings.ToLower(choice.Label + " " + choice.Detail)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			options = append(options, option{Choice: choice})
		}
	}
	switch {
	case q.Form == command.Approve:
		options = append(options, option{command.Choice{Label: q.Other}, true})
	case q.Numbered && filter != "": // what is typed is the answer: "delete" must not pick "Do not delete"
		options = slices.Insert(options, 0, option{command.Choice{Label: filter, Detail: q.Other}, true})
	case q.Other != "" && filter != "":
		options = append(options, option{command.Choice{Label: filter, Detail: q.Other}, true})
	}
	return options
}

// offerQuestion reports whether the open question, if any, took a key or a paste.
func (c *client) offerQuestion(message uv.Event) bool {
	q := c.question
	if q == nil {
		return false
	}
	name := ""
	if key, ok := message.(uv.KeyPressEvent); ok {
		name = key.Keystroke()
	}
	switch {
	case name == "pgup":
		q.scroll -= q.page
	case name == "pgdown":
		q.scroll += q.page
	case !q.focused:
		if q.focused = name == "tab" && q.ready && !c.editor.Empty() && c.editor.Below() == ""; !q.focused {
			q.lastKey = time.Now()
		}
		return q.focused
	case name == "shift+tab" || name == "ctrl+d" && q.field.Empty():
		return name == "ctrl+d" && !c.editor.Empty()
	case name == "esc":
		c.escape()
	case q.Form == command.Edit:
		if name == "enter" {
			if text, ok := c.editOutside("lode.md", q.Text); ok {
				c.answer(command.Answer{Text: text})
			}
		}
	case q.writing && (name == "enter" || name == "ctrl+j"):
		c.answer(command.Answer{Text: strings.TrimSpace(q.field.Value())})
	case q.writing:
		q.field.Update(message)
	default:
		c.choose(name, message)
	}
	return true
}

func (c *client) escape() {
	switch q := c.question; {
	case q.Form != command.Approve:
		c.answer(command.Answer{Dismissed: true})
	case q.writing:
		q.writing = false
	default:
		c.chat.Stop()
	}
}

func (c *client) choose(name string, message uv.Event) {
	q := c.question
	options := q.options()
	switch name {
	case "up", "ctrl+p":
		q.chosen = (q.chosen + len(options) - 1) % max(len(options), 1)
	case "down", "ctrl+n", "tab":
		q.chosen = (q.chosen + 1) % max(len(options), 1)
	case "enter", "ctrl+j":
		if len(options) > 0 {
			c.pick(options[q.chosen])
		}
	default:
		if before := q.field.Value(); q.Form == command.Choose {
			if q.field.Update(message); q.field.Value() != before {
				q.chosen = max(q.numbered(), 0)
			}
		} else if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(options) {
			c.pick(options[n-1])
		} else if c.edit(message); !c.editor.Empty() { // the start of a message
			q.loseFocus()
		}
	}
}

func (c *client) pick(o option) {
	switch q := c.question; {
	case !o.own:
		c.answer(command.Answer{Value: o.Value})
	case q.Form == command.Approve:
		q.writing = true
		q.field.SetPlaceholder("what to do instead")
	default:
		c.answer(command.Answer{Text: o.Label})
	}
}
