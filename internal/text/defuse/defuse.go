// Package defuse keeps outside text from passing for lode's own words to a
// model, which stand between <lode> and </lode>.
package defuse

import (
	"slices"
	"strings"
	"unicode"
)

// Tags escapes the "<" of whatever a model could take for a tag of lode's, or
// for one of the fences that the caller puts around text. All else stays as it is.
func Tags(text string, fences ...string) string {
	parts := strings.Split(text, "<")
	var out strings.Builder
	out.WriteString(parts[0])
	for _, part := range parts[1:] {
		if name := tagName(part); name == "lode" || slices.Contains(fences, name) {
			out.WriteString("&lt;")
		} else {
			out.WriteString("<")
		}
		out.WriteString(part)
	}
	return out.String()
}

// tagName is the word, in lower case, that follows a "<" and any slashes and
// spaces. Characters that do not show hide no name.
func tagName(rest string) string {
	var name []rune
	for _, r := range rest {
		switch {
		case unicode.Is(unicode.Cf, r), name == nil && (r == '/' || unicode.IsSpace(r)):
		case r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_'):
			name = append(name, unicode.ToLower(r))
		default:
			return string(name)
		}
	}
	return string(name)
}

// BeforeNotes is text without the notes of lode's that end it.
func BeforeNotes(text string) string {
	for strings.HasSuffix(text, "</lode>") {
		at := strings.LastIndex(text, "\n<lode>")
		if at < 0 {
			break
		}
		text = text[:at]
	}
	return text
}

// AfterNote is what follows the note of lode's that opens text. It is empty if there is no such note, or nothing else.
func AfterNote(text string) string {
	_, rest, _ := strings.Cut(text, "</lode>\n")
	return rest
}

// Unwrap is text without a tag of lode's at its start or its end.
func Unwrap(text string) string {
	return strings.TrimSuffix(strings.TrimPrefix(text, "<lode>"), "</lode>")
}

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
