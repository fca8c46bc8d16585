package markup

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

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

// patchReader reads a unified diff. It drops only the headers that it understands.
type patchReader struct {
	files            []diffFile
	hunk             []diffRow
	old, new         int // the next numbers
	oldLeft, newLeft int
	named            bool // the last file has had its --- and +++
}

func readPatch(unified string) []diffFile {
	var r patchReader
	lines := textfile.Lines(unified)
	if len(lines) > 0 && strings.HasSuffix(lines[0], "\r") { // the diff itself was saved with CRLF
		lines = textfile.Lines(strings.ReplaceAll(unified, "\r\n", "\n"))
	}
	for i := 0; i < len(lines); i++ {
		text := lines[i]
		sign, counted := (text + " ")[0], r.oldLeft > 0 || r.newLeft > 0
		switch {
		case !counted && strings.HasPrefix(text, "--- ") && i+1 < len(lines) && strings.HasPrefix(lines[i+1], "+++ "):
			i++
			r.name(cmp.Or(pathIn(lines[i][4:], "b/"), pathIn(text[4:], "a/")))
		case sign == '+' || sign == '-' || sign == ' ' && counted:
			r.code(sign, text[min(len(text), 1):])
		case strings.HasPrefix(text, "diff --git "):
			r.endHunk()
			at := max(strings.LastIndex(text, " b/"), strings.LastIndex(text, ` "b/`), len("diff --git"))
			r.files, r.named = append(r.files, diffFile{path: pathIn(text[at+1:], "b/")}), false
		case strings.HasPrefix(text, "@@ -"):
			r.beginHunk(text)
		case !slices.ContainsFunc([]string{"index ", "similarity index ", "new file mode 100644"},
			func(header string) bool { return strings.HasPrefix(text, header) }):
			r.hunk = append(r.hunk, diffRow{sign: noteRow, codeLine: codeLine{text: strings.TrimPrefix(text, `\ `)}})
		}
	}
	r.endHunk()
	return r.files
}

func pathIn(header, side string) string {
	path, _, _ := strings.Cut(header, "\t")
	if unquoted, err := strconv.Unquote(path); err == nil {
		path = unquoted
	}
	if path == "/dev/null" {
		return ""
	}
	return strings.ReplaceAll(clean(strings.TrimPrefix(path, side)), "\n", `\n`)
}

func (r *patchReader) file() *diffFile {
	if len(r.files) == 0 {
		r.files = []diffFile{{}}
	}
	return &r.files[len(r.files)-1]
}

func (r *patchReader) name(path string) {
	if r.endHunk(); r.named {
		r.files = append(r.files, diffFile{})
	}
	r.file().path, r.named = path, true
}

func (r *patchReader) beginHunk(header string) {
	r.endHunk()
	if f := r.file(); f.added+f.removed > 0 {
		f.rows = append(f.rows, diffRow{sign: gapRow})
	}
	before, after, _ := strings.Cut(header[len("@@ -"):], " +")
	r.oldLeft, r.newLeft = 1, 1
	_, _ = fmt.Sscanf(before, "%d,%d", &r.old, &r.oldLeft) // a count of 1 may be left out
	_, _ = fmt.Sscanf(after, "%d,%d", &r.new, &r.newLeft)
}

func (r *patchReader) code(sign byte, text string) {
	row := diffRow{sign: sign, codeLine: codeLine{text: text}}
	if sign != '+' && r.old > 0 {
		row.old, r.old, r.oldLeft = r.old, r.old+1, r.oldLeft-1
	}
	if sign != '-' && r.new > 0 {
		row.new, r.new, r.newLeft = r.new, r.new+1, r.newLeft-1
	}
	switch sign {
	case '+':
		r.file().added++
	case '-':
		r.file().removed++
	}
	r.hunk = append(r.hunk, row)
}

func (r *patchReader) endHunk() {
	rows := r.hunk
	r.hunk, r.old, r.new, r.oldLeft, r.newLeft = nil, 0, 0, 0, 0
	if len(rows) == 0 {
		return
	}
	// A carriage return is shown only where it may be what changed.
	mixed := false
	for i, row := range rows {
		mixed = mixed || row.sign != noteRow && !strings.HasSuffix(row.text, "\r") && (i+1 == len(rows) || rows[i+1].sign != noteRow)
	}
	for i, row := range rows {
		if !mixed || row.sign == ' ' {
			row.text = strings.TrimSuffix(row.text, "\r")
		}
		rows[i].text = clean(row.text)
	}
	f := r.file()
	colourSide(rows, '-', f.path)
	colourSide(rows, '+', f.path)
	markChanges(rows)
	f.rows = append(f.rows, rows...)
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
