package term

import "mvdan.cc/sh/v3/syntax"

// Quote writes word so that it can be pasted into a shell.
func Quote(word string) string {
	if quoted, err := syntax.Quote(word, syntax.LangBash); err == nil {
		return quoted
	}
	return CleanLine(word) // it has a NUL, which no argument can hold
}
