package render

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/retrieve/exact"
)

// maxMatchBytes keeps a bundle's one line from filling the screen.
const maxMatchBytes = 400

// Matches writes a row for each result, as [Symbol] does for a use. hide, if given, takes the secrets out of a line that
// is about to be cut, after which they could not be told for what they are.
func Matches(out io.Writer, style term.Style, found *exact.Found, hide func(string) string) {
	var row []byte
	var path, place, symbol, within string
	for r := range found.Results() {
		if r.Path != path {
			path, place = r.Path, style.Magenta(term.CleanLine(r.Path))+":"
		}
		if r.Symbol != symbol {
			if symbol, within = r.Symbol, ""; symbol != "" {
				within = "in " + style.Bold(term.CleanLine(symbol)) + ": "
			}
		}
		row = append(row[:0], place...)
		if style == (term.Style{}) && len(r.Text) <= maxMatchBytes { // the quick way, without finding where the match is
			row = append(append(strconv.AppendInt(row, int64(r.StartLine), 10), "  "...), within...)
			row = append(row, term.Clean(strings.TrimSpace(r.Text))...)
		} else {
			row = append(row, style.Green(strconv.Itoa(r.StartLine))+"  "+within+excerpt(style, found.Pattern, r.Text, hide)...)
		}
		row = append(row, '\n')
		if _, err := out.Write(row); err != nil {
			return
		}
	}
}

// excerpt marks a line's first match, and cuts a long line to the part around it.
func excerpt(style term.Style, pattern *exact.Pattern, line string, hide func(string) string) string {
	start, end := pattern.Locate(line)
	before, after := "", ""
	if len(line) > maxMatchBytes {
		if hide != nil {
			line = hide(line)
		}
		from := max(min(start-maxMatchBytes/4, len(line)-maxMatchBytes), 0)
		to := min(from+maxMatchBytes, len(line))
		if from > 0 {
			before = "…"
		}
		if to < len(line) {
			after = "…"
		}
		line, start, end = line[from:to], min(start, to)-from, min(end, to)-from
	}
	clean := func(text string) string { return term.Clean(strings.ToValidUTF8(text, "")) }
	return before + strings.TrimSpace(clean(line[:start])+style.Yellow(clean(line[start:end]))+clean(line[end:])) + after
}

// MatchNotes say what the results leave out.
func MatchNotes(found *exact.Found) (notes []string) {
	total, what := found.Lines, "matching line"
	if found.OnePerFile {
		total, what = len(found.Files), "matching file"
	}
	if found.Limit > 0 && found.Limit < total {
		notes = append(notes, fmt.Sprintf("shown: %d of %s", found.Limit, amount.Of(total, what)))
	}
	if unread := found.Unread; len(unread) > 0 {
		notes = append(notes, fmt.Sprintf("not searched, as unreadable or larger than %d MiB: %s, such as %s",
			exact.MaxFileBytes>>20, amount.Of(len(unread), "file"), strings.Join(unread[:min(len(unread), 3)], ", ")))
	}
	return notes
}
