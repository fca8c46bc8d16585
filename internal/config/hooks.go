package config

import (
	"errors"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Hook is a command line that runs after an edit of a file that Pattern matches, with the file's path as $1.
type Hook struct{ Pattern, Command string }

// Matches takes a path from the project's top. A pattern without a slash is for its last part.
func (h Hook) Matches(file string) bool {
	if !strings.Contains(h.Pattern, "/") {
		file = path.Base(file)
	}
	return doublestar.MatchUnvalidated(strings.TrimPrefix(strings.TrimPrefix(h.Pattern, "./"), "/"), file)
}

// hookList takes an array, or the text of one hook.
func hookList(value any) (hooks []Hook, err error) {
	lines, err := splitList(value, func(line string) []string { return []string{line} })
	for _, line := range lines {
		pattern, command, _ := strings.Cut(line, ":")
		hook := Hook{strings.TrimSpace(pattern), strings.TrimSpace(command)}
		if hook.Pattern == "" || hook.Command == "" || !doublestar.ValidatePattern(hook.Pattern) {
			err = errors.ErrUnsupported
		}
		hooks = append(hooks, hook)
	}
	if err != nil {
		return nil, errors.New(`a list of file patterns with their commands, such as ['*.go: gofmt -w "$1"']`)
	}
	return hooks, nil
}

func formatHooks(hooks []Hook) string {
	var lines []string
	for _, h := range hooks {
		lines = append(lines, h.Pattern+": "+h.Command)
	}
	return strings.Join(lines, ", ")
}
