package markup

import (
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"
)

const (
	maxComparedBytes = 1000 // of a line whose changed words are looked for
	lookAhead        = 4    // added lines that a removed one is compared with
)

// markChanges pairs removed lines with the added ones that resemble them, and marks the words that differ.
func markChanges(rows []diffRow) {
	next := 0 // the first added line that is still free
	for i := range rows {
		if rows[i].sign != '-' {
			continue
		}
		if i >= next {
			for next = i; next < len(rows) && (rows[next].sign == '-' || rows[next].sign == noteRow); {
				next++
			}
		}
		for j := next; j < min(next+lookAhead, len(rows)) && rows[j].sign == '+'; j++ {
			if markPair(&rows[i].codeLine, &rows[j].codeLine) {
				next = j + 1
				break
			}
		}
	}
}

// markPair marks nothing, and reports false, if the lines have little in common.
func markPair(before, after *codeLine) bool {
	if max(len(before.text), len(after.text)) > maxComparedBytes {
		return false
	}
	old := oneWordPerLine(before.text)
	var removed, added []bool
	at, kept := 0, 0
	keep := func(words string) {
		same := make([]bool, len(words)-strings.Count(words, "\n"))
		removed, added = append(removed, same...), append(added, same...)
		kept += len(same) - strings.Count(words, " ") - strings.Count(words, "\t")
	}
	change := func(marks []bool, words string) []bool {
		for range len(words) - strings.Count(words, "\n") {
			marks = append(marks, true)
		}
		return marks
	}
	for _, edit := range udiff.Lines(old, oneWordPerLine(after.text)) {
		if between := old[at:edit.Start]; between == " \n" && at > 0 { // one stretch reads better than two
			removed, added = change(removed, between), change(added, between)
		} else {
			keep(between)
		}
		removed, added, at = change(removed, old[edit.Start:edit.End]), change(added, edit.New), edit.End
	}
	keep(old[at:])
	if 5*kept < len(strings.TrimSpace(before.text))+len(strings.TrimSpace(after.text)) {
		return false
	}
	before.changed, after.changed = removed, added
	return true
}

// oneWordPerLine puts each word, and each other character, on a line of its own.
func oneWordPerLine(text string) string {
	var b strings.Builder
	inWord := false
	for i, r := range text {
		isWord := r == '_' || r < 0x2e80 && (unicode.IsLetter(r) || unicode.IsDigit(r)) // CJK has no spaces to tell words by
		if i > 0 && (!isWord || !inWord) {
			b.WriteByte('\n')
		}
		b.WriteRune(r)
		inWord = isWord
	}
	return b.String() + "\n"
}
