package tools

import (
	"maps"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/textfile"
)

const tabWidth = 4

// looseMatches finds before as whole lines, whatever space surrounds each, and
// gives after the indentation that the file has there.
func looseMatches(text, before, after string) []match {
	if strings.TrimSpace(before) == "" {
		return nil
	}
	lines, wanted := textfile.Lines(text), textfile.Lines(before)
	var matches []match
	offset := 0
	for i := 0; i+len(wanted) <= len(lines) && len(matches) <= maxPlaces; i++ {
		found := lines[i : i+len(wanted)]
		if slices.EqualFunc(wanted, found, sameButForSpace) {
			end := offset + len(strings.Join(found, "\n"))
			if strings.HasSuffix(before, "\n") && end < len(text) {
				end++
			}
			if replacement, ok := reindent(after, wanted, found, lines); ok {
				matches = append(matches, match{offset, end, replacement})
			} else {
				return nil
			}
		}
		offset += len(lines[i]) + 1
	}
	return matches
}

func sameButForSpace(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

// reindent translates after from the indentation of sent to that of found. It
// fails if the two differ in structure, which in some languages is meaning.
func reindent(after string, sent, found, file []string) (string, bool) {
	lines := strings.Split(after, "\n")
	// A model often starts at the first word, and indents only the lines after it.
	bare := indentOf(sent[0]) == "" && strings.TrimSpace(sent[0]) != ""
	known, ok := pairIndents(sent, found)
	skipFirst := !ok && bare && indentOf(lines[0]) == ""
	if skipFirst {
		known, ok = pairIndents(sent[1:], found[1:])
	}
	if !ok {
		return "", false
	}
	step, unit := indentStep(slices.Concat(sent, lines)), indentUnit(found, file)
	for i, line := range lines {
		body := strings.TrimLeft(line, " \t")
		switch {
		case body == "":
			lines[i] = ""
		case i == 0 && skipFirst:
			lines[i] = indentOf(found[0]) + body
		default:
			lines[i] = translate(width(indentOf(line)), known, step, unit) + body
		}
	}
	return strings.Join(lines, "\n"), true
}

// pairIndents maps each width that was sent to the file's indentation for it.
func pairIndents(sent, found []string) (map[int]string, bool) {
	known := map[int]string{}
	for i, line := range sent {
		if strings.TrimSpace(line) == "" {
			continue
		}
		columns, indent := width(indentOf(line)), indentOf(found[i])
		for otherColumns, other := range known {
			if (columns < otherColumns) != (width(indent) < width(other)) || (columns > otherColumns) != (width(indent) > width(other)) {
				return nil, false
			}
		}
		known[columns] = indent
	}
	return known, len(known) > 0
}

// translate counts levels from the nearest known width.
func translate(columns int, known map[int]string, step int, unit string) string {
	widths := slices.Sorted(maps.Keys(known))
	at, exact := slices.BinarySearch(widths, columns)
	switch {
	case exact:
		return known[columns]
	case at > 0:
		deeper := columns - widths[at-1]
		return known[widths[at-1]] + strings.Repeat(unit, deeper/step) + strings.Repeat(" ", deeper%step)
	}
	indent := known[widths[0]]
	return indent[:max(0, len(indent)-len(unit)*((widths[0]-columns)/step))]
}

// indentStep is the commonest rise in width from one line to the next. A rise
// of one column is alignment, not a level.
func indentStep(lines []string) int {
	rises, step, last := map[int]int{}, tabWidth, -1
	for _, line := range lines {
		if strings.TrimSpace(line) == "" {
			continue
		}
		columns := width(indentOf(line))
		if rise := columns - last; last >= 0 && rise > 1 {
			rises[rise]++
			if rises[rise] > rises[step] || rises[rise] == rises[step] && rise < step {
				step = rise
			}
		}
		last = columns
	}
	return step
}

// indentUnit is one level, going by the matched lines or else by the whole file.
func indentUnit(found, file []string) string {
	for _, line := range slices.Concat(found, file) {
		if strings.HasPrefix(line, "\t") {
			return "\t"
		}
		if strings.HasPrefix(line, "  ") && strings.TrimSpace(line) != "" {
			break
		}
	}
	return strings.Repeat(" ", indentStep(file))
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func width(indent string) int { return len(indent) + (tabWidth-1)*strings.Count(indent, "\t") }
