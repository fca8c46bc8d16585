package suite

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

const testWords = `(tests?|test ?suite|suite|specs?|ci|build|pytest|jest)`

var (
	speaksOfFailure = anyOf(
		`(?i)\b(failing|failed|broken|red|flaky)( \w+){0,2} `+testWords+`\b`,
		`(?i)\b`+testWords+`\W?( (are|is|still|now|all|keeps?|that|which|should|must|to|currently|already|not|\w+n['’]t))* (fail\w*|pass(ing)?|green|red|broken?)\b`,
		`(?i)\b(fix|repair|mend)( (the|all|my|our|any|unit|these|those))* `+testWords+`\b`,
	)
	waives = anyOf(`(?i)\b(ignore|ignoring|unrelated|leave|never ?mind|skip)\b`, `(?i)\b(don['’]t|do not|no need to) (fix|touch|worry|chase|mind|bother)`)
	clause = anyOf(`[.;!?]\s`, `\n`, `, (but|and) `)
)

// About reports whether a task asks for a failure to be mended: it speaks of
// failing tests, or names the test, its file, or what a test like TestMean is
// named after. What it says to leave alone does not count.
func About(task string, f Failure) bool {
	return slices.ContainsFunc(clause().Split(task, -1), func(text string) bool {
		return !waives().MatchString(text) && (speaksOfFailure().MatchString(text) ||
			slices.ContainsFunc(f.handles(), func(handle string) bool { return hasWord(text, handle) }))
	})
}

// handles are the words by which someone would name the test.
func (f Failure) handles() (handles []string) {
	name := strings.NewReplacer(" › ", "::", " > ", "::").Replace(strings.TrimSuffix(f.Name, ":"))
	parts := strings.Split(name, "::")
	if len(parts) > 1 && path.Ext(parts[0]) != "" {
		handles = append(handles, path.Base(parts[0]))
	}
	handles = append(handles, parts[len(parts)-1])
	for _, word := range strings.FieldsFunc(parts[len(parts)-1], func(r rune) bool { return !inWord(r) }) {
		for _, prefix := range []string{"test_", "Test", "Example", "Fuzz"} {
			if subject, ok := strings.CutPrefix(word, prefix); ok && subject != "" {
				handles = append(handles, word, subject)
			}
		}
	}
	return slices.DeleteFunc(handles, func(handle string) bool { return len(handle) < 3 })
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func hasWord(text, word string) bool {
	spaced := func(s string) string {
		return " " + strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !inWord(r) }), " ") + " "
	}
	return strings.Contains(spaced(text), spaced(word))
}
