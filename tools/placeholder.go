package tools

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/text/textfile"
)

// checkPlaceholders refuses a text for f in which a new comment such as "rest unchanged" stands where code was.
// The words alone prove nothing: the plainer they are, the less code must have gone.
func checkPlaceholders(f file, text string) error {
	prose := chunker.ClassOf(chunker.LanguageOf(f.path, []byte(text))) == chunker.Prose
	isCode := func(line string) bool { return prose || commentOf(line, prose).start != 0 }
	old := substance(f.text)
	edits := udiff.Lines(old, substance(text))
	for _, edit := range edits {
		removed, added := textfile.Lines(old[edit.Start:edit.End]), textfile.Lines(edit.New)
		lost := countFunc(removed, isCode)
		net := lost - countFunc(added, func(line string) bool { return commentOf(line, prose).start != 0 })
		for i, line := range added {
			c := commentOf(line, prose)
			if lost == 0 || c.start < 0 {
				continue
			}
			needed := 1
			if c.start > 0 && !c.isPlaceholder() || i+1 < len(added) && isCode(added[i+1]) {
				needed = 5 // it may well describe the new code beside it
			}
			standsIn := c.start == 0 && c.isPlaceholder() || c.mayBePlaceholder() && net >= needed
			if standsIn && strings.Count(text, line) > strings.Count(f.text, line) {
				return fmt.Errorf("%.80q stands in for %s of %s, which would be lost. Nothing was written. "+
					"Write the code out in full, or edit only the lines that change. To delete code, leave no such comment",
					line, amount.Of(lost, "line"), f.path)
			}
		}
	}
	return nil
}

// substance leaves out indentation, and the lines without words, on which a diff would align unrelated code.
func substance(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if strings.ContainsFunc(line, unicode.IsLetter) || strings.ContainsAny(line, "0123456789…") || strings.Contains(line, "...") {
			b.WriteString(strings.TrimSpace(line) + "\n")
		}
	}
	return b.String()
}

func countFunc(lines []string, counts func(string) bool) int {
	return len(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !counts(line) }))
}

// comment is what a line says to a reader.
type comment struct {
	start int    // in the line, or -1 if it has none
	text  string // in lower case, without its marks, and with "..." for "…"
}

var (
	commentMarks = lazyRegexp(`(?:^|\s)(?:\{?/\*+|//+|#+|<!--|\(\*|\{#|--\s)(.*?)(?:\*/.*|-->.*|\*\)|#\})?$|^(?:;+|%+|'|\*|(?i:rem))\s(.*)$`)
	// Without marks, only dots or brackets set a remark apart. A spread, as in "...rest", has no space.
	bareRemark = lazyRegexp(`^((?:\.\.\.|…)\s.*|[(\[<](?:\.\.\.|…)?\s*\pL+(?: \pL+)+\s*(?:\.\.\.|…)?[)\]>])$|^<!--(.*)-->$`)
	// standIn matches phrases that often stand for code, and sometimes describe it.
	standIn = lazyRegexp(`^\.\.\.(\s|$|\pL+ )|^(all |the |your |keep )*(rest|remainder|remaining|existing|previous|original|other)\b|` +
		`\b(unchanged|unmodified|omitted|elided|brevity|as before|as is|no changes?|go(es)? here|(stays?|remains?|is|are) (the )?same)\b|` +
		`不变|省略|其余`)
)

func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// commentOf takes a line without indentation. In prose, # begins a heading.
func commentOf(line string, prose bool) comment {
	at := bareRemark().FindStringSubmatchIndex(line)
	if at == nil && (!prose || strings.Contains(line, "...")) {
		at = commentMarks().FindStringSubmatchIndex(line)
	}
	if at == nil {
		return comment{start: -1}
	}
	if code := strings.TrimSpace(line[:at[0]]); code == "pass" || code == "..." {
		at[0] = 0
	}
	text := line[max(at[2], at[4]):max(at[3], at[5])]
	return comment{at[0], strings.Trim(strings.ToLower(strings.ReplaceAll(text, "…", "...")), " \t()[]<>")}
}

// The words of placeholders: those that point at what was there, and those that go with them.
const (
	pointingWords = " rest remainder remaining existing previous original other unchanged unmodified same omitted elided " +
		"truncated snip brevity before changes "
	fillingWords = " the of a all and as is are for in to no not your this here there above below goes go remain remains stay stays " +
		"keep kept left exactly file code content contents implementation logic body function functions method methods class " +
		"classes module component components import imports test tests case cases line lines field fields properties " +
		"definitions helpers handlers routes styles config configuration settings section sections document script "
)

// isPlaceholder reports a comment that says nothing else, or that has dots at both ends.
func (c comment) isPlaceholder() bool {
	words := strings.FieldsFunc(c.text, func(r rune) bool { return !unicode.IsLetter(r) })
	among := func(list string) func(string) bool {
		return func(word string) bool { return strings.Contains(list, " "+word+" ") }
	}
	points, dotted := slices.ContainsFunc(words, among(pointingWords)), strings.HasPrefix(c.text, "...")
	saysMore := countFunc(words, among(pointingWords+fillingWords)) < len(words)
	// "Other methods" alone is as often the heading of a section.
	heading := len(words) <= 2 && !strings.Contains(c.text, "...") && strings.HasPrefix(c.text, "other")
	return points && !saysMore && !heading && c.mayBePlaceholder() || dotted && len(words) > 0 && strings.HasSuffix(c.text, "...") ||
		dotted && points && len(words) <= 6
}

func (c comment) mayBePlaceholder() bool {
	return len(strings.Fields(c.text)) <= 14 && (standIn().MatchString(c.text) || c.text == "snip" || c.text == "same")
}
