package markup

import (
	"strings"
	"unicode/utf8"
)

// The functions here read the marks of Markdown in one line.

func isBlank(text string) bool { return leading(text, " \t") == len(text) }

// leading counts the bytes at the start of text that are in set.
func leading(text, set string) int { return len(text) - len(strings.TrimLeft(text, set)) }

func indentOf(text string) (columns int) {
	for _, c := range text[:leading(text, " \t")] {
		if columns++; c == '\t' {
			columns += (tabWidth - columns%tabWidth) % tabWidth
		}
	}
	return columns
}

// dedent takes up to so many columns of indent away.
func dedent(text string, columns int) string {
	used := 0
	for ; used < columns && text != "" && (text[0] == ' ' || text[0] == '\t'); text = text[1:] {
		if used++; text[0] == '\t' {
			used += (tabWidth - used%tabWidth) % tabWidth
		}
	}
	return spaces(used-columns) + text
}

func startsBlock(text string) bool {
	_, _, isFence := openFence(text)
	level, _ := atxHeading(text)
	return indentOf(text) < tabWidth && (isFence || level > 0 || isRule(text))
}

func isRule(text string) bool {
	text = strings.TrimLeft(text, " \t")
	return leading(text, "-*_") > 0 && strings.Trim(text, text[:1]+" \t") == "" && strings.Count(text, text[:1]) >= 3
}

// underline gives the level of the heading that text makes of the line above, or 0.
func underline(text string) int {
	if text = strings.TrimRight(text, " \t"); len(text) < 3 || leading(text, text[:1]) < len(text) {
		return 0
	}
	return strings.IndexByte("=-", text[0]) + 1
}

func atxHeading(text string) (level int, title string) {
	text = strings.Trim(text, " \t")
	level = leading(text, "#")
	if title = text[level:]; level > 6 || title != "" && indentOf(title) == 0 {
		return 0, ""
	}
	if bare := strings.TrimRight(title, "#"); strings.HasSuffix(bare, " ") {
		title = bare
	}
	return level, strings.Trim(title, " \t")
}

type fence struct {
	marks  string
	indent int
}

func openFence(text string) (f fence, language string, ok bool) {
	f.indent, text = indentOf(text), strings.TrimLeft(text, " \t")
	f.marks = text[:max(leading(text, "`"), leading(text, "~"))]
	info := text[len(f.marks):]
	if len(f.marks) < 3 || strings.Contains(info, "`") {
		return f, "", false
	}
	if words := strings.FieldsFunc(info, func(r rune) bool { return strings.ContainsRune(" \t,:{}", r) }); len(words) > 0 {
		language = words[0]
	}
	return f, language, true
}

func (f fence) isClosedBy(text string) bool {
	marks := strings.Trim(text, " \t")
	return strings.HasPrefix(marks, f.marks) && leading(marks, marks[:1]) == len(marks) && indentOf(text) < tabWidth
}

const maxColumns = 100 // a wider table is text

func isTableStart(head, below string) bool {
	aligns := alignments(below)
	return len(aligns) > 0 && len(aligns) <= maxColumns && len(aligns) == len(splitRow(head))
}

// alignments reads the line under a table's head, and gives nil for any other.
func alignments(text string) (aligns []alignment) {
	if !strings.Contains(text, "|") || leading(text, "|:- \t") < len(text) {
		return nil
	}
	for _, c := range splitRow(text) {
		switch dashes := strings.Trim(c, ":"); {
		case dashes == "" || leading(dashes, "-") < len(dashes):
			return nil
		case !strings.HasSuffix(c, ":"):
			aligns = append(aligns, left)
		case c[0] == ':':
			aligns = append(aligns, centre)
		default:
			aligns = append(aligns, right)
		}
	}
	return aligns
}

// splitRow gives a row's cells. A bar in backticks divides none, since models seldom escape it.
func splitRow(text string) (cells []string) {
	text = strings.TrimPrefix(strings.Trim(text, " \t"), "|")
	paired, inCode, start := strings.Count(text, "`")%2 == 0, false, 0
	cut := func(end int) {
		cells, start = append(cells, strings.ReplaceAll(strings.Trim(text[start:end], " \t"), `\|`, "|")), end+1
	}
	for i := range len(text) {
		if text[i] == '`' {
			inCode = paired && !inCode
		} else if text[i] == '|' && !inCode && (i == 0 || text[i-1] != '\\') {
			cut(i)
		}
	}
	if start < len(text) {
		cut(len(text))
	}
	return cells
}

// cutPoint chooses where to cut text, before its last byte and past its first half.
func cutPoint(text string) int {
	last := len(text) - 1
	for _, at := range []int{lastCalm(text[:last]), strings.LastIndexByte(text[:last], ' ') + 1} {
		if at > last/2 {
			return at
		}
	}
	for at := last; at > last-utf8.UTFMax; at-- {
		if utf8.RuneStart(text[at]) {
			return at
		}
	}
	return last
}

// lastCalm finds the end of the last space or ideographic stop that seems to be outside code, emphasis and links.
func lastCalm(text string) (end int) {
	code, stars, brackets := false, false, 0
	for i, c := range text {
		switch repeated := i > 0 && text[i-1] == text[i]; {
		case c == '`' && !repeated:
			code = !code
		case code:
		case c == '*' && !repeated:
			stars = !stars
		case c == '[':
			brackets++
		case c == ']':
			brackets = max(brackets-1, 0)
		case (c == ' ' || c == '。') && !stars && brackets == 0:
			end = i + utf8.RuneLen(c)
		}
	}
	return end
}
