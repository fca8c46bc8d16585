package attach

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// mention is an @word of a task, which may name a file or a part of one.
type mention struct {
	name        string
	first, last int    // lines; 0 for the whole file
	symbol      string // after a #
}

// Mention writes the @word with which a task attaches a file or, unless symbol is empty, its definition there.
func Mention(path, symbol string) string {
	if symbol != "" {
		path += "#" + symbol
	}
	if strings.ContainsFunc(path, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(wordEnds+`"\`, r) }) {
		return `@"` + strings.ReplaceAll(path, `"`, `""`) + `"`
	}
	return "@" + path
}

// wordEnds end an @word in scripts that put no space after them.
const wordEnds = "，。、；：！？）"

var (
	// Code is matched so as to be passed over: `curl -d @body.json` asks for no attachment.
	mentionOrCode = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?s)```.*?(?:```|$)|`[^`\n]*`" + `|(?:^|[^\w.+\-/\\@%=])@(?:"((?:[^"\n]|"")+)"(\S*)|((?:\\ |[^\s\p{Z}` + wordEnds + `])+))`)
	})
	linesSuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+):(\d{1,9})(?:-(\d{1,9}))?$`) })
)

// maxMention is above the length in bytes of any path.
const maxMention = 4200

// mentions gives, for each @word, what it may mean: first as it is written,
// then with less and less of the punctuation that a sentence puts after it.
func mentions(task string) (all [][]mention) {
	if !strings.Contains(task, "@") {
		return nil
	}
	for _, match := range mentionOrCode().FindAllStringSubmatch(task, -1) {
		var readings []mention
		for word := strings.ReplaceAll(match[1], `""`, `"`) + match[2] + strings.ReplaceAll(match[3], `\ `, " "); word != "" && len(word) < maxMention && len(readings) < 16; {
			readings = append(readings, mention{name: word})
			if parts := linesSuffix().FindStringSubmatch(word); parts != nil {
				first, _ := strconv.Atoi(parts[2])
				last, err := strconv.Atoi(parts[3])
				if err != nil {
					last = first
				}
				readings = append(readings, mention{name: parts[1], first: first, last: last})
			}
			for _, at := range slices.Compact([]int{strings.IndexByte(word, '#'), strings.LastIndexByte(word, '#')}) { // either side may have its own
				if at > 0 && at < len(word)-1 {
					readings = append(readings, mention{name: word[:at], symbol: word[at+1:]})
				}
			}
			if shorter, ok := strings.CutSuffix(word, "'s"); ok {
				word = shorter
			} else if strings.ContainsAny(word[len(word)-1:], `.,;:!?)]}>"'*`) {
				word = word[:len(word)-1]
			} else {
				break
			}
		}
		if readings != nil {
			all = append(all, readings)
		}
	}
	return all
}
