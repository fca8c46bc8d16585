package github

import (
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode"

	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
)

var codeOrHidden = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?s)```.*?```|`[^`\n]+`|<!--.*?-->") })

// visible leaves out what a person who reads the page would not see.
func visible(text string) string {
	return strings.TrimSpace(codeOrHidden().ReplaceAllStringFunc(printable(text), func(found string) string {
		if found[0] == '<' {
			return ""
		}
		return found
	}))
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf) {
			return -1
		}
		return r
	}, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
}

func oneLine(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }

func untag(text string) string { return defuse.Tags(text, "issue", "comment") }

// Query is what to retrieve code for.
func (i Issue) Query() string { return untag(i.Title + "\n\n" + i.body) }

// Text is the issue for a model, in about so many tokens, inside tags that it cannot close.
// Where comments do not all fit, maintainers' come first, and then the latest.
func (i Issue) Text(tokens int) string {
	const frame, least = 40, 40 // the tags and the last remark; the smallest comment worth giving
	head := fmt.Sprintf("%s: %s\n\n", i.Ref, untag(i.Title))
	room, wanted := tokens-frame-textsize.EstimateTokens(head), 0
	order := make([]int, len(i.comments))
	for n, c := range i.comments {
		order[n], wanted = len(order)-1-n, wanted+textsize.EstimateTokens(c.within(c.text))
	}
	sort.SliceStable(order, func(a, b int) bool { return i.comments[order[a]].maintainer && !i.comments[order[b]].maintainer })

	body := shorten(untag(i.body), max(room*3/5, room-wanted))
	room -= textsize.EstimateTokens(body)
	kept, share := make([]string, len(order)), room
	if wanted > room && len(order) > 1 {
		share = room / 2
	}
	for _, n := range order {
		c := i.comments[n]
		text := c.within(shorten(untag(c.text), max(min(room, share)-textsize.EstimateTokens(c.within("")), least)))
		if size := textsize.EstimateTokens(text); size <= room {
			kept[n], room = text, room-size
		}
	}
	kept = slices.DeleteFunc(kept, func(text string) bool { return text == "" })
	if left := len(order) - len(kept); left > 0 {
		kept = append(kept, fmt.Sprintf("\n[No room for %d of the %d comments.]", left, len(order)))
	}
	return "<issue>\n" + head + body + strings.Join(kept, "") + "\n</issue>"
}

func (c comment) within(text string) string {
	role := ""
	if c.maintainer {
		role = " maintainer"
	}
	return fmt.Sprintf("\n<comment by=%q%s>\n%s\n</comment>", c.author, role, text)
}

// shorten keeps the start and the end, where a traceback has its cause.
func shorten(text string, tokens int) string {
	if textsize.EstimateTokens(text) <= tokens {
		return text
	}
	return textsize.Shrink(tokens, len(text), func(n int) string {
		return textsize.Head(text, n*2/3) + "\n[Some is left out.]\n" + textsize.Tail(text, n/3)
	})
}
