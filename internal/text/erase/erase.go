// Package erase overwrites words within JSON strings with asterisks. The JSON keeps its length and stays valid,
// so a file can be changed in place while others have it open.
package erase

import (
	"encoding/json"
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
	// A call's arguments are JSON within JSON, where each escape is escaped again.
	spell := strings.NewReplacer(`\`, `(?:\\\\){1,2}`, `"`, `(?:\\\\)?\\"`,
		"<", `(?:<|\\{1,2}u003c)`, ">", `(?:>|\\{1,2}u003e)`, "&", `(?:&|\\{1,2}u0026)`)
	var choices []string
	for _, text := range slices.SortedFunc(slices.Values(texts), func(a, b string) int { return len(b) - len(a) }) { // one may begin another
		var pattern strings.Builder
		for _, r := range strings.Join(strings.Fields(strings.TrimRight(text, ".!")), " ") {
			switch char := string(r); {
			case r == ' ':
				pattern.WriteString(`(?:\pZ|\\{1,2}[nrt])+`)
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

// From erases the passages in the inside of a JSON string, or in a list of strings, and reports whether it had any.
func (p Passages) From(text []byte) bool {
	places := p.in(text)
	for _, place := range places {
		All(text[place[0]:place[1]])
	}
	return places != nil
}

// Replace puts a word in the place of each passage of an ordinary text.
func (p Passages) Replace(text, word string) string {
	encoded, _ := json.Marshal(text) // it is a string
	places := p.in(encoded[1 : len(encoded)-1])
	for _, place := range slices.Backward(places) {
		encoded = slices.Replace(encoded, 1+place[0], 1+place[1], []byte(word)...)
	}
	if places != nil {
		_ = json.Unmarshal(encoded, &text) // no escape was cut
	}
	return text
}

// in finds the passages that are not parts of longer words.
func (p Passages) in(text []byte) (places [][2]int) {
	escapeEnd := 0
	for _, m := range p.pattern.FindAllSubmatchIndex(text, -1) {
		start, end := m[2], m[3]
		if start < 0 {
			escapeEnd = m[1]
			continue
		}
		begins := start == escapeEnd || !inWord(text[start-1]) || start > 1 && text[start-2] == '\\' // as after \\n, in JSON within JSON
		if begins && (end == len(text) || !inWord(text[end])) {
			places = append(places, [2]int{start, end})
		}
	}
	return places
}

func inWord(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' }
