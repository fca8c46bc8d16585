package chunker

import (
	"bytes"
	"slices"
)

// headings finds the sections of Markdown, reStructuredText and their kin:
// lines that begin with mark, and lines that are underlined.
func headings(text *lines, mark byte) []Symbol {
	var (
		sections   []Symbol
		levels     []int  // of sections
		open       []int  // the sections that have not ended
		underlines []byte // in order of first use, which gives their level
		fence      []byte
	)
	if mark == '#' {
		underlines = []byte("=-")
	}
	closeAt := func(level, line int) {
		for len(open) > 0 && levels[open[len(open)-1]] >= level {
			s := &sections[open[len(open)-1]]
			_, s.EndLine = text.trim(s.StartLine, line-1)
			open = open[:len(open)-1]
		}
	}
	for n := afterFrontMatter(text); n <= text.count(); n++ {
		line := text.trimmed(n)
		if fence != nil {
			if bytes.HasPrefix(line, fence) && len(bytes.Trim(line, "`~")) == 0 {
				fence = nil
			}
			continue
		}
		if run := leadingRun(line); mark == '#' && hasAnyPrefix(line, "```", "~~~") && !bytes.Contains(line[run:], line[:1]) {
			fence = line[:run]
			continue
		}
		if len(line) == 0 || text.indent(n) >= 4 {
			continue
		}
		title, level, height := []byte(nil), 0, 1
		if run := leadingRun(line); line[0] == mark && run <= 6 && len(line) > run && line[run] == ' ' {
			title, level = withoutClosingMarks(line[run:], mark), run
		} else if under := underline(text, n); under != 0 && (mark != '#' || slices.Contains(underlines, under)) {
			if !slices.Contains(underlines, under) {
				underlines = append(underlines, under)
			}
			title, level, height = line, slices.Index(underlines, under)+1, 2
		}
		if len(title) > 0 {
			start := n
			if height == 2 && mark != '#' && n > 1 && bytes.Equal(text.trimmed(n-1), text.trimmed(n+1)) && (n == 2 || text.blank(n-2)) {
				start-- // an overline
			}
			closeAt(level, start)
			open, levels = append(open, len(sections)), append(levels, level)
			sections = append(sections, Symbol{Name: shorten(string(title)), Kind: Heading, StartLine: start, Line: n})
			n += height - 1
		}
	}
	closeAt(0, text.count()+1)
	return sections
}

// withoutClosingMarks trims "Install ##", but not "C#".
func withoutClosingMarks(title []byte, mark byte) []byte {
	if bare := bytes.TrimRight(title, string(mark)); bytes.HasSuffix(bare, []byte(" ")) {
		title = bare
	}
	return bytes.TrimSpace(title)
}

// underline returns the character that line n is underlined with, or 0.
func underline(text *lines, n int) byte {
	if n == text.count() || isRule(text.trimmed(n)) || n > 1 && !text.blank(n-1) && !isRule(text.trimmed(n-1)) {
		return 0
	}
	if below := text.trimmed(n + 1); isRule(below) {
		return below[0]
	}
	return 0
}

func isRule(line []byte) bool {
	return len(line) >= 3 && leadingRun(line) == len(line) && bytes.ContainsAny(line[:1], "=-~^*#\"+")
}

func leadingRun(line []byte) int {
	n := 0
	for n < len(line) && line[n] == line[0] {
		n++
	}
	return n
}

func afterFrontMatter(text *lines) int {
	if text.count() > 0 && string(text.trimmed(1)) == "---" {
		for n := 2; n <= text.count(); n++ {
			if string(text.trimmed(n)) == "---" {
				return n + 1
			}
		}
	}
	return 1
}
