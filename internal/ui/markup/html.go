package markup

import (
	_ "embed" // for the style sheet
	"fmt"
	"html"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/text/textfile"
)

// StyleSheet styles the results of HTML, CodeHTML and DiffHTML. It follows the
// page's color-scheme, and uses only classes that begin with "markup" or "m-".
//
//go:embed markup.css
var StyleSheet string

// page is HTML that is being written. It has classes, and no style or script.
type page struct {
	strings.Builder
	within []*container
}

// HTML renders Markdown as one div. It loads nothing: an image becomes a link.
// Only http, https and mailto addresses are links, and raw HTML is text.
func HTML(markdown string) string {
	var s scanner
	var p page
	p.WriteString(`<div class="markup">`)
	for _, b := range joinParts(append(s.write(markdown), s.finish()...)) {
		p.enter(b.within)
		p.block(b)
	}
	p.enter(nil)
	return p.String() + "</div>"
}

// joinParts makes long blocks whole again, but for paragraphs so long that reading their marks could be slow.
func joinParts(parts []block) (blocks []block) {
	const maxParagraph = 8 << 10
	size := 0
	for _, part := range parts {
		if !part.continued || part.kind == paragraph && size >= maxParagraph {
			blocks, size = append(blocks, part), 0
		} else if b := &blocks[len(blocks)-1]; b.midLine && b.kind != table {
			b.lines[len(b.lines)-1] += part.lines[0]
			b.lines, b.midLine = append(b.lines, part.lines[1:]...), part.midLine
		} else {
			b.lines, b.midLine = append(b.lines, part.lines...), part.midLine
		}
		size += len(strings.Join(part.lines, "\n"))
	}
	return blocks
}

// enter closes and opens quotes, lists and items, so as to be in just these.
func (p *page) enter(within []*container) {
	same := shared(p.within, within)
	sibling := same < len(p.within) && same < len(within) && p.within[same].first == within[same].first
	for i := len(p.within) - 1; i >= same; i-- {
		c := p.within[i]
		if !c.isQuote() {
			p.WriteString("</li>")
		}
		if i > same || !sibling {
			p.WriteString("</" + c.tag() + ">")
		}
	}
	for i, c := range within[same:] {
		if i > 0 || !sibling {
			p.WriteString("<" + c.tag() + ">")
		}
		switch {
		case c.isQuote():
		case c.isOrdered():
			fmt.Fprintf(p, `<li value="%d">`, c.number)
		default:
			p.WriteString("<li>")
		}
		switch c.task {
		case 'x':
			p.WriteString(`<input type="checkbox" aria-label="Done" disabled checked>`)
		case ' ':
			p.WriteString(`<input type="checkbox" aria-label="To do" disabled>`)
		}
	}
	p.within = within
}

func (c *container) tag() string {
	if c.isQuote() {
		return "blockquote"
	}
	if c.isOrdered() {
		return "ol"
	}
	return "ul"
}

func (p *page) block(b block) {
	text := strings.Join(b.lines, "\n")
	switch b.kind {
	case heading:
		p.element("h"+strconv.Itoa(b.level), "", phrases(text))
	case rule:
		p.WriteString("<hr>")
	case fenced, indented:
		p.code(textfile.Lines(clean(text+"\n")), b.language, 0)
	case table:
		p.WriteString(`<div class="m-table"><table><thead>`)
		p.row("th", b.head, b.aligns)
		p.WriteString("</thead><tbody>")
		for _, row := range b.lines {
			p.row("td", row, b.aligns)
		}
		p.WriteString("</tbody></table></div>")
	default:
		p.element("p", "", phrases(text))
	}
}

func (p *page) row(tag, row string, aligns []alignment) {
	p.WriteString("<tr>")
	for i, c := range cellPhrases(row, len(aligns)) {
		p.element(tag, []string{"", ` class="m-centre"`, ` class="m-right"`}[aligns[i]], c)
	}
	p.WriteString("</tr>")
}

func (p *page) element(tag, attributes string, phrases []phrase) {
	p.WriteString("<" + tag + attributes + ">")
	link := ""
	for _, ph := range append(phrases, phrase{}) { // the last ends a link
		if ph.link != link && link != "" {
			p.WriteString("</a>")
		}
		if ph.link != link && ph.link != "" {
			fmt.Fprintf(p, `<a href="%s" title="%[1]s" target="_blank" rel="noopener noreferrer">`, html.EscapeString(ph.link))
		}
		if link = ph.link; ph.address && link != "" {
			continue // the browser shows it
		}
		text := strings.ReplaceAll(html.EscapeString(ph.text), "\n", "<br>")
		for i, on := range []bool{ph.code, ph.gone, ph.emphasis, ph.strong} {
			if mark := []string{"code", "del", "em", "strong"}[i]; on {
				text = "<" + mark + ">" + text + "</" + mark + ">"
			}
		}
		p.WriteString(text)
	}
	p.WriteString("</" + tag + ">")
}
