package github

import (
	"regexp"
	"strings"
	"sync"

	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/internal/textfile"
)

// live matches, up to the place to break it, what GitHub acts on: a mention, a
// reference to an issue, an image, HTML, and the escapes that could spell those.
var live = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:(@)\S|(#|gh-|issues/|pull/)[\d%]|(!)\[|(<)[a-z!?/]|(&)(?:#|\w+;)|(\\)[[:punct:]])`)
})

// inert puts a space of no width into each of them. A code span would not do,
// as a title or a body can become the message of a commit.
func (c *Client) inert(text string, limit int) string {
	text = c.redact(printable(text))
	if len(text) > limit {
		text = textfile.Head(text, limit) + "…"
	}
	var out strings.Builder
	done := 0
	for at := range text {
		if found := live().FindStringSubmatch(text[at:]); found != nil {
			end := at + len(strings.Join(found[1:], ""))
			out.WriteString(text[done:end] + "\u200b")
			done = end
		}
	}
	return out.String() + text[done:]
}

// Line is text of an issue's or a model's as one line that mentions nobody and closes nothing.
func (c *Client) Line(text string) string { return c.inert(oneLine(c.redact(text)), 200) }

// Quote is likewise for paragraphs, with secrets redacted. As a block quote, it cannot run on into what follows.
func (c *Client) Quote(text string) string {
	text = c.inert(secret.NewFinder().Redact(strings.TrimSpace(text)), 12000)
	return "> " + strings.ReplaceAll(text, "\n", "\n> ")
}

// Code is a path or a command as a code span, with secrets redacted.
func (c *Client) Code(text string) string {
	text = secret.NewFinder().Redact(text)
	return "`" + c.Line(strings.ReplaceAll(text, "`", "'")) + "`"
}
