package features

import (
	"path"
	"strconv"
	"strings"
)

// mention says how the query names a file: by itself, in a stack trace, or in a link.
type mention struct {
	strength float64 // 1 with its folder, or if no other candidate has that name
	lines    []int
}

func (p *pool) matchMentions() {
	text := strings.ReplaceAll(p.Query.Query, `\`, "/")
	sharing := map[string]int{}
	for _, f := range p.files {
		sharing[path.Base(f.Path)]++
	}
	for _, f := range p.files {
		// A name without an ending is only a word, unless it is like Makefile or LICENSE.
		if base := path.Base(f.Path); strings.Contains(base, ".") || base != strings.ToLower(base) {
			f.mention = findMention(text, f.Path, sharing[base])
		}
	}
}

func findMention(text, file string, namesakes int) (m mention) {
	const maxMentions = 20
	dir, base := path.Split(file)
	for from, n := 0, 0; n < maxMentions; n++ {
		i := strings.Index(text[from:], base)
		if i < 0 {
			break
		}
		before := text[:from+i]
		from += i + len(base)
		switch after := text[from:]; {
		case endsInWord(before) || after != "" && isWordByte(after[0]):
			continue
		case strings.HasSuffix(before, path.Base(dir)+"/") || dir == "" && !strings.HasSuffix(before, "/"):
			m.strength = 1
		case strings.HasSuffix(before, "/") && dir != "": // a file of the same name elsewhere
			continue
		default:
			m.strength = max(m.strength, 1/float64(namesakes))
		}
		if line := lineNumberAt(text[from:]); line > 0 {
			m.lines = append(m.lines, line)
		}
	}
	return m
}

// lineNumberAt reads the line that follows a path in a trace or a link, or 0.
func lineNumberAt(after string) int {
	for _, lead := range []string{`", line `, "#L", ":", "(", " on line ", " line "} {
		if rest, ok := strings.CutPrefix(after, lead); ok {
			rest = rest[:min(len(rest), 8)]
			line, _ := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))])
			return line
		}
	}
	return 0
}

func isWordByte(b byte) bool {
	return b == '_' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
}

func endsInWord(s string) bool { return s != "" && (isWordByte(s[len(s)-1]) || s[len(s)-1] == '-') }
