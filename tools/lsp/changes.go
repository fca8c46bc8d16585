package lsp

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index/files"
)

// introduced is those of after that are not among before. An old error is known by its message, wherever it has
// moved. Of several with one message, those on a line that reads the same as before are the old ones.
func introduced(change Change, before, after []Problem) []Problem {
	oldLines, newLines := strings.Split(change.Before, "\n"), strings.Split(change.After, "\n")
	lineOf := func(lines []string, p Problem) string {
		return strings.TrimSpace(lines[min(max(p.Line, 1), len(lines))-1])
	}
	if change.Before == "" { // an empty file may have errors, but a missing one has none
		before = nil
	}
	before, after = slices.Clone(before), slices.Clone(after)
	for _, anywhere := range []bool{false, true} {
		after = slices.DeleteFunc(after, func(p Problem) bool {
			at := slices.IndexFunc(before, func(old Problem) bool {
				return old.Message == p.Message && (anywhere || lineOf(oldLines, old) == lineOf(newLines, p))
			})
			if at >= 0 {
				before = slices.Delete(before, at, at+1)
			}
			return at >= 0
		})
	}
	slices.SortStableFunc(after, func(a, b Problem) int { return a.Line - b.Line })
	return after
}

// Of the files nearest to a change, maxScanned are read, and maxDependents are checked.
const maxScanned, maxDependents = 2000, 8

// dependents are unchanged files that spell the name of a definition which was changed. A server checks only the
// files that it is asked about.
func dependents(root string, row *server, entries []files.Entry, changes map[string]Change) map[string]Change {
	var names []string
	for file, change := range changes {
		names = append(names, changedNames(file, change)...)
	}
	found := map[string]Change{}
	if names == nil {
		return found
	}
	distance := map[string]int{}
	for _, e := range entries {
		if _, changed := changes[e.Path]; !changed && e.Skip == files.Indexable && row.reads(e.Path) {
			for file := range changes {
				steps := 1 + stepsBetween(file, e.Path)
				distance[e.Path] = min(cmp.Or(distance[e.Path], steps), steps)
			}
		}
	}
	nearest := slices.SortedFunc(maps.Keys(distance), func(a, b string) int {
		return cmp.Or(distance[a]-distance[b], strings.Compare(a, b))
	})
	for _, file := range nearest[:min(len(nearest), maxScanned)] {
		text, _ := read(root, file)
		if slices.ContainsFunc(names, func(name string) bool { return hasWord(text, name) }) {
			found[file] = Change{text, text}
		}
		if len(found) == maxDependents {
			break
		}
	}
	return found
}

// changedNames are those of the old definitions that the change reaches into. What it does within a function's
// body seldom matters elsewhere, and is most of all changes.
func changedNames(file string, change Change) (names []string) {
	symbols := chunker.Parse(file, []byte(change.Before)).Symbols
	lines := strings.Split(change.Before, "\n")
	for _, edit := range udiff.Lines(change.Before, change.After) {
		first := 1 + strings.Count(change.Before[:edit.Start], "\n")
		last := first - 1 + strings.Count(change.Before[edit.Start:edit.End], "\n") // before first, for an insertion
		inBody := func(s chunker.Symbol) bool {
			return s.IsFunction() && s.Line < first && last <= s.EndLine && slices.ContainsFunc(lines[s.Line-1:first-1], opensBody)
		}
		if slices.ContainsFunc(symbols, inBody) {
			continue
		}
		for _, s := range symbols {
			if name := s.Name[strings.LastIndexByte(s.Name, '.')+1:]; first <= s.EndLine && last >= s.Line && name != "" {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func opensBody(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasSuffix(line, "{") || strings.HasSuffix(line, ":")
}

// stepsBetween counts the folders on the way from one file to another.
func stepsBetween(a, b string) int {
	from, to := strings.Split(path.Dir("/"+a), "/"), strings.Split(path.Dir("/"+b), "/")
	for len(from) > 0 && len(to) > 0 && from[0] == to[0] {
		from, to = from[1:], to[1:]
	}
	return len(from) + len(to)
}

func hasWord(text, word string) bool {
	if !strings.Contains(text, word) {
		return false
	}
	for found := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '$' }) {
		if found == word {
			return true
		}
	}
	return false
}
