package tools

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
)

// compared is how many lines of old_text decide which place is nearest.
const compared = 20

// notFound shows the model what the file has in place of the text it sent.
func (w *Workspace) notFound(f file, before, after string, tokens int) error {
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
	first, found := nearest(lines, wanted)
	if !found {
		return errors.New(text + " Nothing there is like it. Read the file" + w.hint("grep", ", or grep for the text"))
	}
	rows := textfile.Lines(numbered(first+1, lines[first:min(first+len(wanted), len(lines))]...))
	for i, row := range rows {
		rows[i] = textsize.Clip(row, tokens)
	}
	return fmt.Errorf("%s The nearest match, to copy from:\n%s", text, list(rows, tokens, w.hint("read", "Use read.")))
}

func lacksNumber(line string) bool {
	line = strings.TrimLeft(line, " ")
	return line == "" || line[0] < '0' || line[0] > '9'
}

// nearest finds where lines have most in common with wanted.
func nearest(lines, wanted []string) (first int, found bool) {
	wanted = wanted[:min(len(wanted), compared)]
	best, size := 0, 0
	for _, line := range wanted {
		size += len(strings.TrimSpace(line))
	}
	for start := range lines {
		score := 0
		for i, line := range wanted[:min(len(wanted), len(lines)-start)] {
			a, b := strings.TrimSpace(line), strings.TrimSpace(lines[start+i])
			if score += common(a, b); a == b { // a whole line is the better evidence
				score += len(a)
			}
		}
		if score > best {
			first, best = start, score
		}
	}
	return first, best > size/3
}

// common counts the bytes that a and b share at their two ends.
func common(a, b string) int {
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
