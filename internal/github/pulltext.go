package github

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"

	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/internal/text/textsize"
)

// activeSyntax matches, up to the place to break it, what GitHub acts on: a mention, a
// reference to an issue, an image, HTML, and the escapes that could spell those.
var activeSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:(@)\S|(#|gh-|issues/|pull/)[\d%]|(!)\[|(<)[a-z!?/]|(&)(?:#|\w+;)|(\\)[[:punct:]])`)
})

// closing matches the word that makes a reference after it close an issue.
var closing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:clos(?:e|es|ed)|fix(?:es|ed)?|resolv(?:e|es|ed))[:\s>]+\S*$`)
})

const zeroWidthSpace = "\u200b"

// inert puts a zero-width space into each match of activeSyntax. In code it breaks only what
// would close an issue, as a body can become the message of a commit.
func inert(text string, code []span) string {
	var out strings.Builder
	done := 0
	for at := range text {
		found := activeSyntax().FindStringSubmatch(text[at:])
		if found == nil {
			continue
		}
		end := at + len(strings.Join(found[1:], ""))
		inCode := slices.ContainsFunc(code, func(s span) bool { return s.start <= at && at < s.stop })
		closes := found[2] != "" && closing().MatchString(text[max(at-400, 0):at])
		if (!inCode || closes) && !strings.HasPrefix(text[end:], zeroWidthSpace) {
			out.WriteString(text[done:end] + zeroWidthSpace)
			done = end
		}
	}
	return out.String() + text[done:]
}

// inertMarkdown is inert, but leaves code as it is.
// A broken tag or escape can change what is code, so it looks again until nothing does.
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

// span is a range of bytes.
type span struct{ start, stop int }

// GitHub adds to CommonMark, and pairs backticks otherwise in a table's cells and after a bare address.
var (
	tableRule = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[-|:> \t]*(?:[|:][ \t]*-|-[ \t]*[|:])[-|: \t]*$`)
	})
	endsInAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)(?:://|www\\.)\\S*` ?$") })
)

// codeIn finds what GitHub surely shows as code.
func codeIn(text string) (code []span) {
	tables, footnotes := tableRule().MatchString(text), strings.Contains(text, "[^")
	var spans []span // of the block so far
	sure := true
	_ = ast.Walk(parser.New().ParseStringSource(text), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it never fails
		switch n := node.(type) {
		case *ast.CodeBlock:
			if entering && (n.CodeBlockKind != ast.CodeBlockKindIndented || !footnotes) { // a footnote goes on by indenting
				for _, line := range n.Value.Segments() {
					code = append(code, span{line.Start, line.Stop})
				}
			}
		case *ast.CodeSpan:
			if parts := n.Value.Indices(); entering && len(parts) > 0 {
				s := span{parts[0].Start, parts[len(parts)-1].Stop}
				spans = append(spans, s)
				before := text[strings.LastIndexByte(text[:s.start], '\n')+1 : s.start]
				if tables && strings.ContainsAny(text[s.start:s.stop], "|\n") || endsInAddress().MatchString(before) {
					sure = false
				}
			}
		case ast.BlockNode:
			if sure {
				code = append(code, spans...)
			}
			spans, sure = nil, true
		}
		return ast.WalkContinue, nil
	})
	return code
}
