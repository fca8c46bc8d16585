package markup

import (
	"slices"
	"strconv"
	"strings"
)

const ruleWidth = 60 // a longer one would break when the window narrows

// painter turns blocks into lines for a terminal. A copy can paint on without changing it.
type painter struct {
	theme *Theme
	width int
	last  block

	// What the next part of a long block needs of those before it.
	unfinished line
	context    []string
	grid       grid
}

func (p *painter) paint(blocks []block) []string {
	var lines []line
	for _, b := range blocks {
		known := shared(p.last.within, b.within)
		if b.kind != paragraph && p.unfinished != nil { // the rest of its long line turned out to be a table's head
			lines, p.unfinished = append(lines, append(p.margin(p.last.within, maxNesting), p.unfinished...)), nil
		}
		if p.needsGap(b) {
			lines = append(lines, trimmed(p.margin(b.within[:known], known)))
		}
		first, rest := p.margin(b.within, known), p.margin(b.within, len(b.within))
		body := p.body(b, p.width-rest.width())
		for _, l := range body {
			if len(l) == 0 {
				first = trimmed(first)
			}
			lines, first = append(lines, slices.Concat(first, l)), rest
		}
		if len(body) == 0 {
			b.within = b.within[:known] // its markers are still to be shown
		}
		p.last = b
	}
	return finish(lines, p.width)
}

// trimmed drops the spans at the end of l that are only space.
func trimmed(l line) line {
	for len(l) > 0 && isBlank(l[len(l)-1].text) {
		l = l[:len(l)-1]
	}
	return l
}

func (p *painter) needsGap(b block) bool {
	if p.last.kind == none || b.continued {
		return false
	}
	inList := len(b.within) > 0 && !b.within[len(b.within)-1].isQuote()
	return b.spaced || !inList && (b.kind != paragraph || p.last.kind != paragraph) || p.last.kind == heading
}

// margin is what stands before a line. The containers past known show their markers.
func (p *painter) margin(within []*container, known int) (l line) {
	t, depth := p.theme, 0
	for i, c := range within {
		marker := span{[]string{"• ", "◦ ", "▪ "}[depth%3], t.Accent}
		switch {
		case c.isQuote():
			l = append(l, span{"│ ", t.Dim})
			continue
		case c.isOrdered():
			marker.text = strconv.Itoa(c.number) + ". "
		case c.task != 0:
			marker.text = ""
		}
		switch depth++; c.task {
		case 'x':
			marker = span{marker.text + "[✓] ", t.Good}
		case ' ':
			marker = span{marker.text + "[ ] ", t.Dim}
		}
		if i < known {
			marker = span{text: spaces(widthOf(marker.text))}
		}
		l = append(l, marker)
	}
	for l.width() > p.width/2 {
		l = l[1:]
	}
	return l
}

func (p *painter) body(b block, width int) []line {
	t := p.theme
	switch b.kind {
	case heading:
		style := []Style{t.Title, t.Title, t.Bold, t.Bold.With(t.Italic)}[min(b.level, 4)-1]
		title := t.words(phrases(strings.Join(b.lines, " ")), style)
		if t.Accent == (Style{}) { // without colour, nothing else would tell it from bold text
			title[0] = append(line{{strings.Repeat("#", b.level) + " ", style}}, title[0]...)
		}
		return title.wrapped(width)
	case rule:
		return []line{{{strings.Repeat("─", min(width, ruleWidth)), t.Border}}}
	case fenced, indented:
		return p.code(b, width)
	case table:
		return p.table(b, width)
	}
	return p.paragraph(b, width)
}

func (p *painter) paragraph(b block, width int) []line {
	text := strings.Join(b.lines, "\n")
	words := p.theme.words(phrases(text), Style{})
	words[0] = slices.Concat(p.unfinished, words[0])
	lines := words.wrapped(width)
	p.unfinished = nil
	// Characters of no width would never fill a line, so its bytes are bounded too.
	if last := len(lines) - 1; b.midLine && len(lines[last].String()) < maxWidth {
		if lines, p.unfinished = lines[:last], lines[last]; strings.HasSuffix(text, " ") {
			p.unfinished = slices.Concat(p.unfinished, line{{text: " "}})
		}
	}
	return lines
}

// words styles phrases. It gives one line at least.
func (t *Theme) words(phrases []phrase, base Style) cell {
	lines := cell{nil}
	for _, p := range phrases {
		style := base
		for _, mark := range []struct {
			on    bool
			style Style
		}{{p.strong, t.Bold}, {p.emphasis, t.Italic}, {p.gone, t.struck}, {p.code, t.Literal}, {p.link != "" && !p.address, t.Link}, {p.address, t.Dim}} {
			if mark.on {
				style = style.With(mark.style)
			}
		}
		if p.code && t.Literal == (Style{}) {
			p.text = "`" + p.text + "`"
		}
		if p.gone && t.struck == (Style{}) {
			p.text = "~~" + p.text + "~~"
		}
		for i, text := range strings.Split(p.text, "\n") {
			if i > 0 {
				lines = append(lines, nil)
			}
			lines[len(lines)-1] = lines[len(lines)-1].add(text, style)
		}
	}
	for _, l := range lines {
		untab(l)
	}
	return lines
}

// code has rules above and below, and nothing beside it, so that it can be copied.
func (p *painter) code(b block, width int) (lines []line) {
	t, edge := p.theme, min(width, ruleWidth)
	if !b.continued {
		var top line
		if name := clean(b.language); name != "" && widthOf(name)+4 <= edge {
			top = line{{"── ", t.Border}, {name + " ", t.Dim}}
		}
		p.context, lines = nil, []line{top.add(strings.Repeat("─", edge-top.width()), t.Border)}
	}
	texts := slices.Clone(p.context)
	for _, text := range b.lines {
		texts = append(texts, clean(text))
	}
	coloured := colour(texts, b.language)
	for _, c := range coloured[len(p.context):] {
		lines = append(lines, chop(t.codeLine(c, Style{}, Style{}), width)...)
	}
	if p.context = texts[contextStart(coloured):]; !b.more {
		lines = append(lines, line{{strings.Repeat("─", edge), t.Border}})
	}
	return lines
}

// table keeps the columns of the first part for later ones. If these need
// wider columns, they get them under a new head.
func (p *painter) table(b block, width int) (lines []line) {
	cells := func(row string) (out []cell) {
		for _, c := range cellPhrases(row, len(b.aligns)) {
			out = append(out, p.theme.words(c, Style{}))
		}
		return out
	}
	var rows [][]cell
	for _, row := range b.lines {
		rows = append(rows, cells(row))
	}
	if !b.continued {
		p.grid = p.theme.newGrid(cells(b.head), b.aligns)
	}
	before := p.grid.widths
	if p.grid.fit(rows, width); !b.continued || !slices.Equal(before, p.grid.widths) {
		if b.continued {
			lines = []line{nil}
		}
		lines = append(lines, p.grid.heading(len(rows))...)
	}
	return append(lines, p.grid.rows(rows)...)
}
