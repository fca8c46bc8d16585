package command

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/retrieve"
)

// Output is what a command has to show, in the order of its fields.
type Output struct {
	Title    string            `json:"title,omitempty"`
	Text     string            `json:"text,omitempty"` // plain
	Markdown string            `json:"markdown,omitempty"`
	Columns  []string          `json:"columns,omitempty"` // of Rows, if they have headings
	Rows     [][]string        `json:"rows,omitempty"`
	Graded   bool              `json:"graded,omitempty"` // each row begins with ok, skipped, warning or failure, or is more of the last
	Diff     string            `json:"diff,omitempty"`   // unified, of any number of files
	Query    string            `json:"query,omitempty"`
	Results  []retrieve.Result `json:"results,omitempty"`
	Failed   bool              `json:"failed,omitempty"`
}

func (o *Output) addRow(cells ...string) { o.Rows = append(o.Rows, cells) }

// Question waits for an [Answer]. There is one at a time.
type Question struct {
	ID       int              `json:"id"`
	Form     Form             `json:"form"`
	Title    string           `json:"title"`
	Approval *approve.Request `json:"approval,omitempty"` // what to show, for Approve
	Choices  []Choice         `json:"choices,omitempty"`
	// Other, unless empty, says what words of the user's own would mean in place of a choice.
	Other string `json:"other,omitempty"`
	Text  string `json:"text,omitempty"` // to start from
	// Numbered says that the Choices' values are 1, 2 and so on, by which the user may name them.
	Numbered bool `json:"numbered,omitempty"`
	// Skippable says that a running task waits for the answer, and goes on if the question is dismissed.
	Skippable bool `json:"skippable,omitempty"`
}

// Form is how a question is answered.
type Form string

// The forms.
const (
	Approve Form = "approve" // with one of Choices, or a reason for refusing
	Choose  Form = "choose"  // with one of Choices, which may be hundreds
	Line    Form = "line"
	Secret  Form = "secret" // a line that is never shown or kept
	Edit    Form = "edit"   // with Text, changed
)

// Choice is one answer to a Question.
type Choice struct {
	Value   string `json:"value"`
	Label   string `json:"label"`
	Detail  string `json:"detail,omitempty"`
	Current bool   `json:"current,omitempty"`
}

// named is a choice that is shown by its value.
func named(value, detail string) Choice { return Choice{Value: value, Label: value, Detail: detail} }

// Answer is a Choice's Value, or else Text, or else a dismissal.
type Answer struct {
	Value     string `json:"value,omitempty"`
	Text      string `json:"text,omitempty"`
	Dismissed bool   `json:"dismissed,omitempty"`
}

// Request asks the client for what only it can do.
type Request struct {
	Action Action `json:"action"`
	Text   string `json:"text,omitempty"`
	// Images and Files are those that were pasted into a Draft.
	Images []llm.Image    `json:"images,omitempty"`
	Files  []session.File `json:"files,omitempty"`
}

// Action is what a Request asks for.
type Action string

// The actions.
const (
	Copy    Action = "copy"    // put Text on the clipboard
	Draft   Action = "draft"   // put Text in the editor, as with a message that was taken back
	Hotkeys Action = "hotkeys" // show the client's keys
	Quit    Action = "quit"
)

func percent(part, whole int) string { return strconv.Itoa((100*part+whole/2)/max(whole, 1)) + "%" }

func ago(t time.Time) string {
	switch since := time.Since(t); {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return amount.Of(int(since.Minutes()), "minute") + " ago"
	case since < 24*time.Hour:
		return amount.Of(int(since.Hours()), "hour") + " ago"
	case since < 14*24*time.Hour:
		return amount.Of(int(since.Hours()/24), "day") + " ago"
	}
	return t.Local().Format(time.DateOnly)
}

func spaced(status string) string { return strings.ReplaceAll(status, "_", " ") }

func firstWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

//revive:disable:exported // each implements [event.Event]

func (Output) Type() string   { return "output" }
func (Question) Type() string { return "question" }
func (Request) Type() string  { return "client_request" }
