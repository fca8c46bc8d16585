package tools

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/text/textfile"
)

// insertion is the text that the model sent to take the place of f.text[start:end].
type insertion struct {
	f          file
	start, end int
	text       string
}

// checkPasted refuses what belongs to a tool's result or to a chat, and not to the file.
func (in insertion) checkPasted() error {
	lines := textfile.Lines(strings.Trim(strings.TrimPrefix(in.text, "\uFEFF"), "\n"))
	language := chunker.LanguageOf(in.f.path, []byte(in.f.text))
	switch {
	case len(lines) == 0:
	case in.copiesNumbers(lines) || in.isListing(lines, language):
		return fmt.Errorf("the new text has line numbers, which are no part of %s. Nothing was written. Send it without them", in.f.path)
	case in.isFenced(lines, language):
		return fmt.Errorf("the new text is in a Markdown fence, which is no part of %s. Nothing was written. Send only what is inside it",
			in.f.path)
	}
	return nil
}

// lineNumber matches the start of a line as read, cat -n, grep -n and other viewers show it.
var lineNumber = lazyRegexp(`^ *(\d{1,7})(\t|→| ?\| ?|: ?)`)

// cutNumber gives 0 for a line without a number.
func cutNumber(line string) (number int, mark, rest string) {
	parts := lineNumber().FindStringSubmatch(line)
	if parts == nil {
		return 0, "", line
	}
	number, _ = strconv.Atoi(parts[1]) // seven digits fit
	return number, parts[2], line[len(parts[0]):]
}

// copiesNumbers reports a line of the file that comes back with its own number in front.
func (in insertion) copiesNumbers(lines []string) bool {
	old := textfile.Lines(in.f.text)
	return slices.ContainsFunc(lines, func(line string) bool {
		n, _, rest := cutNumber(line)
		rest = strings.TrimSpace(rest)
		return n >= 1 && n <= len(old) && strings.ContainsFunc(rest, func(r rune) bool { return r > '9' }) &&
			rest == strings.TrimSpace(old[n-1]) && !strings.Contains(in.f.text, line)
	})
}

// isListing reports a text of numbered lines, for a kind of file that has none.
func (in insertion) isListing(lines []string, language string) bool {
	hasNumber := func(line string) bool { return lineNumber().MatchString(line) }
	if len(lines) > 1 && strings.HasPrefix(lines[0], in.f.path+" (") { // read's heading
		lines = lines[1:]
	}
	first, mark, _ := cutNumber(lines[0])
	second, _, _ := cutNumber(lines[min(1, len(lines)-1)])
	switch {
	case first == 0 || 2*countFunc(lines, hasNumber) <= len(lines):
		return false
	case language == "data" || language == "text" || language == "rst" || slices.ContainsFunc(textfile.Lines(in.f.text), hasNumber):
		return false
	case mark != "\t" && mark != "→": // the keys of a map, or a table, look the same
		return second == first+1 && in.start == 0 && chunker.ClassOf(language) == chunker.Code
	}
	return second == first+1 || first == lineAt(in.f.text, in.start)
}

// isFenced reports a fence around the text. Fences in documents, and in the strings and comments of code, are content.
func (in insertion) isFenced(lines []string, language string) bool {
	isFence := func(line string) bool { return strings.HasPrefix(line, "```") }
	first, last := strings.TrimSpace(lines[0]), strings.TrimRight(lines[len(lines)-1], " ")
	opens, closes := isFence(first), len(lines) > 1 && isFence(last) && strings.Trim(last, "`") == ""
	replaced := in.f.text[in.start:in.end]
	whole := strings.TrimSpace(replaced) == strings.TrimSpace(in.f.text)
	freeForm := chunker.ClassOf(language) == chunker.Prose || language == "text" || strings.Contains(in.f.path, ".md.") ||
		slices.Contains([]string{".golden", ".snap", ".log", ".j2", ".jinja", ".hbs", ".liquid"}, path.Ext(in.f.path))
	switch {
	case isFence(strings.TrimSpace(replaced)) || !opens && strings.HasSuffix(strings.TrimSpace(replaced), "```"):
		return false
	case freeForm:
		label := strings.Trim(first, "` ")
		wrapsOld := language != "markdown" && replaced != "" && !strings.Contains(replaced, "```")
		return whole && opens && closes && (label == "markdown" || label == "md" || wrapsOld)
	case whole:
		return opens || closes
	}
	return opens && closes && !chunker.InText(in.f.path, []byte(in.f.text), in.start)
}
