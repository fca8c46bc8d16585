// Package erase overwrites words within JSON strings with asterisks. The JSON keeps its length and stays valid,
// so a file can be changed in place while others have it open.
package erase

import (
	"regexp"
	"slices"
	"strings"
)

// Inside matches what stands between the quotes of a JSON string.
const Inside = `(?:[^"\\]|\\.)*`

// All overwrites text.
func All(text []byte) {
	for i := range text {
		text[i] = '*'
	}
}

// Passages are texts to erase, whatever their case and spacing.
type Passages struct{ pattern *regexp.Regexp }

// Find prepares texts, each of which must have a word.
func Find(texts []string) Passages {
	spell := strings.NewReplacer(`\`, `\\\\`, `"`, `\\"`, "<", `(?:<|\\u003c)`, ">", `(?:>|\\u003e)`, "&", `(?:&|\\u0026)`)
	var choices []string
	for _, text := range slices.SortedFunc(slices.Values(texts), func(a, b string) int { return len(b) - len(a) }) { // one may begin another
		var pattern strings.Builder
		for _, r := range strings.Join(strings.Fields(strings.TrimRight(text, ".!")), " ") {
			switch char := string(r); {
			case r == ' ':
				pattern.WriteString(`(?:\pZ|\\[nrt])+`)
			case spell.Replace(char) != char:
				pattern.WriteString(spell.Replace(char))
			default:
				pattern.WriteString(regexp.QuoteMeta(char))
			}
		}
		choices = append(choices, pattern.String())
	}
	// Any other escape is matched too, so that no passage begins in the middle of one.
	return Passages{regexp.MustCompile(`(?i)(` + strings.Join(choices, "|") + `)|\\u....|\\.`)}
}

// From erases the passages in the inside of a JSON string, or in a list of strings, unless they are parts of longer words.
func (p Passages) From(text []byte) {
	escapeEnd := 0
	for _, m := range p.pattern.FindAllSubmatchIndex(text, -1) {
		start, end := m[2], m[3]
		if start < 0 {
			escapeEnd = m[1]
		} else if (start == escapeEnd || !inWord(text[start-1])) && (end == len(text) || !inWord(text[end])) {
			All(text[start:end])
		}
	}
}

func inWord(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' }
