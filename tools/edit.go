package tools

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxPlaces is how many places of an ambiguous text are counted and named.
const maxPlaces = 12

type editArgs struct {
	Path    string `json:"path"`
	OldText string `json:"old_text"`
	NewText string `json:"new_text"`
}

// match is a place where old_text occurs, and what is to stand there.
type match struct {
	start, end  int
	replacement string
}

func (w *Workspace) edit(scope Scope, args editArgs) (Action, error) {
	before, after := toLF(args.OldText), toLF(args.NewText)
	if before == "" {
		return Action{}, errors.New("old_text is empty. To insert, give a neighbouring line as old_text and repeat it in new_text" + w.hint("write", ". To create a file, use write"))
	}
	f, err := w.openToChange(args.Path)
	if err != nil {
		return Action{}, err
	}
	if before == after {
		return Action{}, errors.New("old_text and new_text are the same, so nothing was written. Put the changed lines in new_text")
	}
	doc, err := newDocument(f)
	if err != nil {
		return Action{}, err
	}
	matches, note := exactMatches(doc.text, before, after), ""
	if matches == nil {
		matches, note = looseMatches(doc.text, before, after), " Your indentation differed; the file's own was kept."
	}
	switch {
	case matches == nil:
		return Action{}, w.notFound(f, before, after, scope.Tokens/2)
	case len(matches) > 1:
		return Action{}, ambiguous(doc, matches)
	}
	m := matches[0]
	raw, err := doc.replace(m.start, m.end, m.replacement)
	if err != nil {
		return Action{}, err
	}
	first := lineAt(doc.text, m.start)
	place := lineRange{first, first + strings.Count(strings.TrimSuffix(m.replacement, "\n"), "\n")}
	return w.change(scope, f, raw, fmt.Sprintf("Edited %s, %s.%s", f.path, place, note))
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
	return fmt.Errorf("old_text matches more than once in %s: at lines %s. Nothing was written. Add neighbouring lines to make it unique",
		doc.file.path, strings.Join(places, ", "))
}
