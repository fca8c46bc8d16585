package markup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/lode/lode/internal/text/textfile"
)

// The signs of rows that are not code. Those of code are '+', '-' and ' '.
const (
	noteRow = '\\' // any other line, such as "Binary files differ"
	gapRow  = '@'  // between hunks
)

type diffRow struct {
	sign     byte
	old, new int // line numbers, or 0
	codeLine
}

type diffFile struct {
	path           string
	added, removed int
	rows           []diffRow
}

// readPatch gives the files of a unified diff. One that does not parse, as when a secret of
// several lines was masked in it, is shown whole, without line numbers.
func readPatch(unified string) (files []diffFile) {
	if first, _, _ := strings.Cut(unified, "\n"); strings.HasSuffix(first, "\r") { // the diff itself has CRLF
		unified = strings.ReplaceAll(unified, "\r\n", "\n")
	}
	parsed, preamble, err := gitdiff.Parse(strings.NewReader(unified))
	if err != nil || preamble != "" {
		return []diffFile{{rows: unparsedRows(unified)}}
	}
	for _, file := range parsed {
		path := cmp.Or(file.NewName, file.OldName)
		if strings.HasPrefix(unified, "--- ") { // only under git's header does the parser take the prefix off
			path = strings.TrimPrefix(path, "b/")
		}
		f := diffFile{path: strings.ReplaceAll(clean(path), "\n", `\n`), rows: headerNotes(*file)}
		for i, hunk := range file.TextFragments {
			if i > 0 {
				f.rows = append(f.rows, diffRow{sign: gapRow})
			}
			f.rows = append(f.rows, hunkRows(hunk, f.path)...)
			f.added += int(hunk.LinesAdded)
			f.removed += int(hunk.LinesDeleted)
		}
		files = append(files, f)
	}
	return files
}

func note(text string) diffRow { return diffRow{sign: noteRow, codeLine: codeLine{text: clean(text)}} }

func unparsedRows(unified string) (rows []diffRow) {
	for _, text := range textfile.Lines(unified) {
		if strings.IndexAny(text, "+- ") == 0 {
			rows = append(rows, diffRow{sign: text[0], codeLine: colour([]string{clean(text[1:])}, "")[0]})
		} else {
			rows = append(rows, note(text))
		}
	}
	return rows
}

// headerNotes are the lines of git's header that say more than the file's name, such as a change of mode.
func headerNotes(file gitdiff.File) (rows []diffRow) {
	file.TextFragments, file.BinaryFragment, file.OldOIDPrefix, file.Score = nil, nil, "", 0
	for _, text := range textfile.Lines(file.String())[1:] {
		if text != "new file mode 100644" {
			rows = append(rows, note(text))
		}
	}
	return rows
}

func hunkRows(hunk *gitdiff.TextFragment, path string) (rows []diffRow) {
	// A carriage return is shown only where it may be what changed.
	mixed := slices.ContainsFunc(hunk.Lines, func(l gitdiff.Line) bool {
		return !l.NoEOL() && !strings.HasSuffix(l.Line, "\r\n")
	})
	oldNumber, newNumber := int(hunk.OldPosition), int(hunk.NewPosition)
	for _, l := range hunk.Lines {
		text := strings.TrimSuffix(l.Line, "\n")
		if !mixed || l.Op == gitdiff.OpContext {
			text = strings.TrimSuffix(text, "\r")
		}
		row := diffRow{sign: l.Op.String()[0], codeLine: codeLine{text: clean(text)}}
		if l.Old() {
			row.old = oldNumber
			oldNumber++
		}
		if l.New() {
			row.new = newNumber
			newNumber++
		}
		rows = append(rows, row)
		if l.NoEOL() {
			rows = append(rows, note("No newline at end of file"))
		}
	}
	colourSide(rows, '-', path)
	colourSide(rows, '+', path)
	markChanges(rows)
	return rows
}

// colourSide colours the code as it was, or as it is.
func colourSide(rows []diffRow, sign byte, path string) {
	var side []*diffRow
	var texts []string
	for i, row := range rows {
		if row.sign == sign || row.sign == ' ' {
			side, texts = append(side, &rows[i]), append(texts, row.text)
		}
	}
	for i, c := range colour(texts, path) {
		side[i].codeLine = c
	}
}
