package retrieve

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// bracketed matches an escape, or a part of a glob that could also be a name: [id], [[...slug]] or {{project}}.
var bracketed = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\.|\[+[^\[\]/\\]*\]+|\{+[^{}\[/\\,]*\}+`)
})

// EscapeNames makes each bracketed part of the globs mean itself, if some path has that very text, as named reports.
// Web frameworks name files and folders so, as in app/[id]/page.tsx. Any other part stays a pattern, as in *.[ch].
func EscapeNames(globs []string, named func(text string) bool) []string {
	var escaped []string
	for _, glob := range globs {
		escaped = append(escaped, bracketed().ReplaceAllStringFunc(glob, func(part string) string {
			if part[0] == '\\' || !named(part) {
				return part
			}
			return EscapeGlob(part)
		}))
	}
	return escaped
}

// EscapeGlob returns the glob that matches only text.
func EscapeGlob(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(text)
}

// AmongPaths is for [EscapeNames], where all paths are at hand.
func AmongPaths(paths []string) func(text string) bool {
	return func(text string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, text) })
	}
}
