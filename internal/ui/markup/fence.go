package markup

import "strings"

// Fenced keeps text from being read as Markdown.
func Fenced(text string) string {
	longest, run := 2, 0
	for _, b := range []byte(text) {
		if run++; b != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimRight(text, "\r\n") + "\n" + fence
}
