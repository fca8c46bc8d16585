package web

import (
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/ui/markup"
)

// maxTail bounds the Markdown that is rendered again at each step, and so keeps the whole cost linear.
const maxTail = 4 << 10

// partialRenderer sends one page a partial as it grows. A block that is cut for its length
// may look a little wrong, until the finished text takes the place of all the pieces.
type partialRenderer struct {
	id    int
	sent  int // bytes of the text that the page has
	final int // of those, the bytes that are rendered for good
	fence string
}

// next is the event that brings the page up to s, or nil.
func (p *partialRenderer) next(s partial) object {
	if s.id != p.id {
		*p = partialRenderer{id: s.id}
	}
	if len(s.text) <= p.sent { // masking a key can shorten it
		return nil
	}
	ev := object{"type": "streaming", "kind": s.kind, "first": p.sent == 0, "text": s.text[p.sent:]}
	p.sent = len(s.text)
	if s.kind == (event.Text{}).Type() {
		var html strings.Builder
		for {
			length, fence := firstBlock(s.text[p.final:], p.fence)
			if length == 0 {
				break
			}
			html.WriteString(p.render(s.text[p.final : p.final+length]))
			p.final, p.fence = p.final+length, fence
		}
		ev["html"], ev["tail"] = html.String(), p.render(s.text[p.final:])
	}
	return ev
}

func (p *partialRenderer) render(text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return markup.HTML(p.fence + text)
}

// firstBlock gives the length of the finished blocks at the start of text, or 0. fence
// is the line that opened the code which text begins in, and open that which it ends in.
func firstBlock(text, fence string) (length int, open string) {
	blank, at := false, 0
	for line := range strings.Lines(text[:min(len(text), maxTail)]) {
		if blank && fence == "" && !strings.ContainsRune(" \t\r\n", rune(line[0])) {
			return at, ""
		}
		if !strings.HasSuffix(line, "\n") {
			break
		}
		at, blank, fence = at+len(line), strings.TrimSpace(line) == "", markup.FenceAfter(line, fence)
	}
	if len(text) <= maxTail {
		return 0, ""
	} else if at == 0 {
		at = max(len(strings.ToValidUTF8(text[:maxTail], "")), 1)
	}
	return at, fence
}
