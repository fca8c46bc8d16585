package github

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/internal/text/textsize"
)

// live matches, up to the place to break it, what GitHub acts on: a mention, a
// reference to an issue, an image, HTML, and the escapes that could spell those.
var live = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:(@)\S|(#|gh-|issues/|pull/)[\d%]|(!)\[|(<)[a-z!?/]|(&)(?:#|\w+;)|(\\)[[:punct:]])`)
})

// closing matches the word that makes a reference after it close an issue.
var closing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:clos(?:e|es|ed)|fix(?:es|ed)?|resolv(?:e|es|ed))[:\s>]+\S*$`)
})

const noWidth = "\u200b"

// inert puts a space of no width into each of them. In code it breaks only what
// would close an issue, as a body can become the message of a commit.
func inert(text string, code []span) string {
	var out strings.Builder
	done := 0
	for at := range text {
		found := live().FindStringSubmatch(text[at:])
		if found == nil {
			continue
		}
		end := at + len(strings.Join(found[1:], ""))
		inCode := slices.ContainsFunc(code, func(s span) bool { return s.start <= at && at < s.stop })
		closes := found[2] != "" && closing().MatchString(text[max(at-400, 0):at])
		if (!inCode || closes) && !strings.HasPrefix(text[end:], noWidth) {
			out.WriteString(text[done:end] + noWidth)
			done = end
		}
	}
	return out.String() + text[done:]
}

// inertMarkdown spares code. A broken tag or escape can change what is code, so it looks again until nothing does.
func inertMarkdown(text string) string {
	for range 8 {
		next := inert(text, codeIn(text))
		if next == text {
			return text
		}
		text = next
	}
	return inert(text, nil)
}

func (c *Client) bounded(text string, limit int) string {
	return textsize.Clip(c.redact(printable(text)), limit)
}

// Line is text of an issue's or a model's as one line that mentions nobody and
// closes nothing. It is for a title, which is the subject of a commit and so has no code.
func (c *Client) Line(text string) string { return inert(c.bounded(oneLine(c.redact(text)), 200), nil) }

// Quote is likewise for Markdown, with secrets redacted. As a block quote, it cannot run on into what follows.
func (c *Client) Quote(text string) string {
	text = c.bounded(secret.NewFinder().Redact(strings.TrimSpace(text)), 12000)
	return inertMarkdown("> " + strings.ReplaceAll(text, "\n", "\n> "))
}

// Code is a path or a command as a code span, with secrets redacted.
func (c *Client) Code(text string) string {
	text = strings.ReplaceAll(secret.NewFinder().Redact(text), "`", "'")
	return inertMarkdown("`" + c.bounded(oneLine(c.redact(text)), 200) + "`")
}
