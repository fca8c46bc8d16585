package markup

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lode/lode/chunker/highlight"
	"github.com/lode/lode/internal/text/textfile"
)

// Code colours text as the language of a name or path. If firstLine is above
// 0, lines are numbered from it. Long lines go on in the next.
func (t *Theme) Code(text, languageOrPath string, firstLine, width int) []string {
	width = clampWidth(width)
	coloured := colour(textfile.Lines(clean(text)), languageOrPath)
	digits := len(strconv.Itoa(firstLine + len(coloured) - 1))
	var lines []line
	for i, c := range coloured {
		var gutter line
		if firstLine > 0 && digits+2 <= width/2 {
			gutter = line{{fmt.Sprintf("%*d  ", digits, firstLine+i), t.Dim}}
		}
		lines = append(lines, beside(gutter, t.codeLine(c, Style{}, Style{}), width)...)
	}
	return finish(lines, width)
}

// beside puts code to the right of a gutter, which is blank where a long line goes on.
func beside(gutter, code line, width int) []line {
	indent := gutter.width()
	lines := chop(code, width-indent)
	for i := range lines {
		lines[i], gutter = append(gutter, lines[i]...), line{}.add(spaces(indent), Style{})
	}
	return lines
}

// Parts of a fence that holds a diff, numbered past those of highlight.
const (
	addedText highlight.Syntax = 100 + iota
	removedText
)

// codeLine is a clean line, with the part that each byte is of.
type codeLine struct {
	text    string
	parts   []highlight.Syntax
	changed []bool // nil, or for each byte whether a diff singles it out
	inside  bool   // it begins within a comment or a string
}

func colour(texts []string, languageOrPath string) []codeLine {
	parts := highlight.Code(languageOrPath, []byte(strings.Join(texts, "\n")+"\n"))
	lines, at := make([]codeLine, len(texts)), 0
	for i, text := range texts {
		lines[i] = codeLine{text: text, parts: parts[at : at+len(text)], inside: at > 0 && parts[at-1] != highlight.Plain}
		at += len(text) + 1
		if sign := strings.IndexByte("+-@", (text + " ")[0]); sign >= 0 && (languageOrPath == "diff" || languageOrPath == "patch") {
			for j := range len(text) {
				lines[i].parts[j] = []highlight.Syntax{addedText, removedText, highlight.Comment}[sign]
			}
		}
	}
	return lines
}

// contextStart chooses the lines to read again with the next part of a fence:
// a few, or back to the start of a comment or string that may still be open.
func contextStart(lines []codeLine) int {
	const few, most = 4, 8 << 10
	size := 0
	for i := len(lines) - 1; i > 0; i-- {
		if size += len(lines[i].text) + 1; size > most {
			return len(lines)
		}
		if len(lines)-i >= few && !lines[i].inside {
			return i
		}
	}
	return 0
}

// runs calls each for the stretches that look alike. None ends within a character.
func (c codeLine) runs(each func(text string, part highlight.Syntax, changed bool)) {
	changed := func(i int) bool { return c.changed != nil && c.changed[i] }
	start, at := 0, 0
	for character := range characters(c.text) {
		if c.parts[at] != c.parts[start] || changed(at) != changed(start) {
			each(c.text[start:at], c.parts[start], changed(start))
			start = at
		}
		at += len(character)
	}
	if start < at {
		each(c.text[start:], c.parts[start], changed(start))
	}
}

// codeLine styles c. Where base has a colour, the code has no other.
func (t *Theme) codeLine(c codeLine, base, changedWord Style) (l line) {
	c.runs(func(text string, part highlight.Syntax, changed bool) {
		style, _ := t.look(part)
		if base.fore != "" || changed {
			style = Style{}
		}
		if style = style.With(base); changed {
			style = style.With(changedWord)
		}
		l = l.add(text, style)
	})
	return untab(l)
}

// look gives a part's style in a terminal, and its class in a page.
func (t *Theme) look(part highlight.Syntax) (style Style, class string) {
	switch part {
	case highlight.Keyword:
		return t.keyword, "keyword"
	case highlight.Comment:
		return t.Dim, "comment"
	case highlight.String:
		return t.text, "string"
	case highlight.Constant:
		return t.number, "constant"
	case highlight.FunctionName, highlight.Key:
		return t.Accent, "name"
	case highlight.TypeName:
		return t.Literal, "type"
	case addedText:
		return t.Good, "plus"
	case removedText:
		return t.Bad, "minus"
	}
	return Style{}, ""
}
