package session

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
)

// History is a conversation: entries from the root of a journal down.
type History []Entry

// Visible is h as the model has it, with snipped entries cut down, and a
// summary in place of those that it covers.
func (h History) Visible() History {
	snipped, visible := h.snipped(), h.summarised()
	for i, e := range visible {
		if snipped[e.ID] && e.Revised != Added {
			visible[i] = e.Snip()
		}
	}
	return visible
}

func (h History) snipped() map[int]bool {
	snipped := map[int]bool{}
	for _, e := range h {
		for _, id := range e.Snipped {
			snipped[id] = true
		}
	}
	return snipped
}

// Request is the next request to the model. It depends on nothing but h, and
// but for a snip, a summary or an edit it begins with every earlier request.
func (h History) Request() llm.Request { return h.Visible().request() }

func (h History) request() llm.Request {
	var req llm.Request
	for _, e := range h {
		switch e.Kind {
		case Start, Setup:
			req.System, req.Tools = e.Header.System, e.Header.Tools
		case Reply:
			if strings.TrimSpace(e.Reply.Text) != "" || len(e.Reply.Calls) > 0 { // providers refuse an empty message
				message := e.Reply.Message
				message.Tokens = e.Reply.Usage.Output
				req.Messages = append(req.Messages, message)
			}
		case Result:
			req.Messages = append(req.Messages, llm.Message{Role: llm.ToolResult, CallID: e.CallID, Tool: e.Tool, Text: e.Text, Images: e.Images})
		default:
			req.Messages = appendUser(req.Messages, e.UserText(), e.Images)
		}
	}
	return req
}

// UserText is what e says to the model in the user's role, if anything.
func (e Entry) UserText() string {
	switch e.Kind {
	case Task, Steer:
		parts := []string{WithFiles(e.Text, e.Files), e.Attached}
		if e.Terms != nil {
			parts = append(parts, e.Terms.Brief)
		}
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	case Agreed, Context, Note, Test, Recalled:
		return e.Text
	}
	return ""
}

// appendUser joins neighbouring texts, as many chat templates insist that
// roles alternate.
func appendUser(messages []llm.Message, text string, images []llm.Image) []llm.Message {
	last := len(messages) - 1
	switch {
	case text == "":
	case last >= 0 && messages[last].Role == llm.User:
		messages[last].Text += "\n\n" + text
		messages[last].Images = slices.Concat(messages[last].Images, images)
	default:
		messages = append(messages, llm.Message{Role: llm.User, Text: text, Images: images})
	}
	return messages
}

// Lines records which lines of a file an entry shows, and how they read then.
type Lines struct {
	Path  string   `json:"path"`
	First int      `json:"first"`
	Sums  []uint32 `json:"sums"` // a checksum for each line

	Symbol string `json:"symbol,omitempty"`
}

// Last is the number of the last line.
func (l Lines) Last() int { return l.First + len(l.Sums) - 1 }

func (l Lines) String() string { return fmt.Sprintf("%s:%d-%d", l.Path, l.First, l.Last()) }

// NewLines records text as the lines of path from first on.
func NewLines(path string, first int, text string) Lines {
	lines := Lines{Path: path, First: first}
	for line := range strings.Lines(text) {
		lines.Sums = append(lines.Sums, checksum(line))
	}
	return lines
}

func checksum(line string) uint32 {
	return crc32.ChecksumIEEE([]byte(strings.TrimSuffix(line, "\n")))
}

// Seen returns a function that reports whether the model's latest sight of a
// numbered line is still in its context, and had this text.
func (h History) Seen() func(path string, line int, text string) bool {
	type place struct {
		path string
		line int
	}
	sums := map[place]uint32{}
	for _, e := range h.Visible() {
		for _, shown := range e.Shown {
			for i, sum := range shown.Sums {
				sums[place{shown.Path, shown.First + i}] = sum
			}
		}
	}
	return func(path string, line int, text string) bool {
		sum, ok := sums[place{path, line}]
		return ok && sum == checksum(text)
	}
}
