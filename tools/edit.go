package tools

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
)

// maxPlaces is how many places of an ambiguous text are counted and named.
const maxPlaces = 12

type editArgs struct {
	Path       string        `json:"path"`
	OldText    string        `json:"old_text"`
	NewText    string        `json:"new_text"`
	ReplaceAll bool          `json:"replace_all,omitempty"`
	More       []replacement `json:"more,omitempty"`
	Final      bool          `json:"final,omitempty"`
}

type replacement struct {
	OldText string `json:"old_text"`
	NewText string `json:"new_text"`
}

// match is a place where old_text occurs, and what is to stand there.
type match struct {
	start, end  int
	replacement string
}

// edit makes its replacements in order, each in the result of the last, and writes all of them or none.
func (e editor) edit(scope Scope, args editArgs) (Action, error) {
	f, err := e.openToChange(args.Path)
	if err != nil && args.OldText != "" {
		return Action{}, err
	}
	edited := f
	var places, notes []string
	for i, r := range append([]replacement{{args.OldText, args.NewText}}, args.More...) {
		step, err := e.replace(edited, toLF(r.OldText), toLF(r.NewText), args.ReplaceAll, scope.Tokens/2)
		if err != nil && len(args.More) > 0 {
			return Action{}, fmt.Errorf("replacement %d of %d failed, so none was made: %w", i+1, len(args.More)+1, err)
		} else if err != nil {
			return Action{}, err
		}
		edited.raw, edited.text = step.raw, toLF(string(f.encoding.Decode(step.raw)))
		places, notes = append(places, step.place), append(notes, step.note)
	}
	slices.Sort(notes)
	report := fmt.Sprintf("Edited %s, %s.%s", f.path, strings.Join(places, ", "), strings.Join(slices.Compact(notes), ""))
	return e.change(scope, f, edited.raw, report, args.Final)
}

// replaced is a file's content after one replacement, with what the model is told of that.
type replaced struct {
	raw         []byte
	place, note string
}

func (e editor) replace(f file, before, after string, all bool, tokens int) (replaced, error) {
	switch before {
	case "":
		return replaced{}, errors.New("old_text is empty. To insert, give a neighbouring line as old_text and repeat it in new_text" +
			e.hint("write", ". To create a file, use write"))
	case after:
		return replaced{}, errors.New("old_text and new_text are the same, so nothing was written. Put the changed lines in new_text")
	}
	doc := newDocument(f)
	matches, note := exactMatches(doc.text, before, after), ""
	if all && len(matches) > 1 {
		start, end := matches[0].start, strings.LastIndex(doc.text, before)+len(before)
		matches = []match{{start, end, strings.ReplaceAll(doc.text[start:end], before, after)}}
	}
	if matches == nil {
		matches, note = looseMatches(doc.text, before, after), " Your indentation differed; the file's own was kept."
	}
	if matches == nil {
		matches, note = plainMatches(doc.text, before, after), " The file has typographic quotes, dashes or spaces there, which were kept."
	}
	switch {
	case matches == nil:
		return replaced{}, e.notFound(f, before, after, tokens)
	case len(matches) > 1:
		return replaced{}, ambiguous(doc, matches)
	}
	m := matches[0]
	if err := (insertion{f, m.start, m.end, after}).checkPasted(); err != nil {
		return replaced{}, err
	}
	raw, err := doc.replace(m.start, m.end, m.replacement)
	first := lineAt(doc.text, m.start)
	place := lineRange{first, first + strings.Count(strings.TrimSuffix(m.replacement, "\n"), "\n")}.String()
	if times := strings.Count(doc.text, before); all && times > 1 {
		place = fmt.Sprintf("%d places in %s", times, place)
	}
	return replaced{raw, place, note}, err
}

func exactMatches(text, before, after string) []match {
	var matches []match
	for from := 0; len(matches) <= maxPlaces; from++ {
		at := strings.Index(text[from:], before)
		if at < 0 {
			break
		}
		from += at
		matches = append(matches, match{from, from + len(before), after})
	}
	return matches
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

func ambiguous(doc document, matches []match) error {
	var places []string
	for _, m := range matches[:min(len(matches), maxPlaces)] {
		places = append(places, strconv.Itoa(lineAt(doc.text, m.start)))
	}
	if len(matches) > maxPlaces {
		places = append(places, "and more")
	}
	return fmt.Errorf("old_text matches more than once in %s: at lines %s. Nothing was written. Add neighbouring lines to make it unique, or set replace_all",
		doc.file.path, strings.Join(places, ", "))
}

// comparedLines is how many lines of old_text decide which place is nearest.
const comparedLines = 20

// notFound shows the model what the file has in place of the text it sent.
func (e editor) notFound(f file, before, after string, tokens int) error {
	text := fmt.Sprintf("old_text is not in %s. Nothing was written.", f.path)
	wanted, lines := textfile.Lines(strings.Trim(before, "\n")), textfile.Lines(f.text)
	if f.secret() { // its lines are shown only with approval
		return errors.New(text + " Read the file, and copy the text from it")
	}
	if at := strings.Index(f.text, after); len(strings.TrimSpace(after)) > 10 && at >= 0 && !strings.Contains(before, after) {
		text += fmt.Sprintf(" new_text is already at line %d.", lineAt(f.text, at))
	}
	if len(wanted) > 0 && !slices.ContainsFunc(wanted, lacksNumber) {
		text += " Leave the line numbers out."
	}
	if unescaped := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`).Replace(before); strings.Contains(f.text, unescaped) {
		return errors.New(text + ` It is escaped twice: send a newline as \n in the JSON, not as \\n, and likewise tabs and quotes`)
	}
	first, found := nearest(textfile.Lines(plain(f.text)), textfile.Lines(plain(strings.Trim(before, "\n"))))
	if !found {
		return errors.New(text + " Nothing there is like it. Read the file" + e.hint("grep", ", or grep for the text"))
	}
	rows := textfile.Lines(numbered(first+1, lines[first:min(first+len(wanted), len(lines))]...))
	for i, row := range rows {
		rows[i] = textsize.Clip(row, tokens)
	}
	return fmt.Errorf("%s The nearest match, to copy from:\n%s", text, list(rows, tokens, e.hint("read", "Use read.")))
}

func lacksNumber(line string) bool {
	line = strings.TrimLeft(line, " ")
	return line == "" || line[0] < '0' || line[0] > '9'
}

// nearest finds where lines have most in common with wanted.
func nearest(lines, wanted []string) (first int, found bool) {
	wanted = wanted[:min(len(wanted), comparedLines)]
	best, size := 0, 0
	for _, line := range wanted {
		size += len(strings.TrimSpace(line))
	}
	for start := range lines {
		score := 0
		for i, line := range wanted[:min(len(wanted), len(lines)-start)] {
			a, b := strings.TrimSpace(line), strings.TrimSpace(lines[start+i])
			score += sharedEnds(a, b)
			if a == b { // a whole line is the better evidence
				score += len(a)
			}
		}
		if score > best {
			first, best = start, score
		}
	}
	return first, best > size/3
}

// sharedEnds counts the bytes that a and b share at their two ends.
func sharedEnds(a, b string) int {
	size := min(len(a), len(b))
	head, tail := 0, 0
	for head < size && a[head] == b[head] {
		head++
	}
	for head+tail < size && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head + tail
}
