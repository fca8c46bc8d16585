package input

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// promptWidth is the columns before each row of text.
const promptWidth = 2

// cell is a grapheme cluster as it is shown. Each line ends with an empty one, for the cursor.
type cell struct {
	at     int
	shown  string
	width  int
	folded bool
}

// layout wraps the text, between words where it can. The last column is kept
// for the cursor, or for the space at which a row breaks.
func (m *Model) layout() (rows [][]cell) {
	room := m.width - promptWidth - 1
	var row []cell
	used, breakAt := 0, 0
	for at := 0; ; at = m.next(at) {
		if at == len(m.text) || m.text[at] == '\n' {
			if used > room {
				rows, row = append(rows, row), nil
			}
			if rows = append(rows, append(row, cell{at: at})); at == len(m.text) {
				return rows
			}
			row, used, breakAt = nil, 0, 0
			continue
		}
		c := m.cell(at, room)
		for used+c.width > room && (c.shown != " " || used > room) {
			if breakAt == 0 || c.width == 2 {
				breakAt = len(row)
			}
			rows, row = append(rows, row[:breakAt:breakAt]), row[breakAt:]
			used, breakAt = widthOf(row), 0
		}
		if row, used = append(row, c), used+c.width; c.shown == " " || c.width > 1 {
			breakAt = len(row)
		}
	}
}

func (m *Model) cell(at, room int) cell {
	c := cell{at: at, shown: m.text[at:m.next(at)]}
	switch i := strings.IndexFunc(c.shown, isFold); {
	case m.options.Secret:
		c.shown = "•"
	case i >= 0:
		r, _ := utf8.DecodeRuneInString(c.shown[i:])
		c.shown, c.folded = m.folds[r-firstFold].label, true
	case c.shown == "\t":
		c.shown = "    "
	}
	if c.width = ansi.StringWidth(c.shown); c.width > room {
		c.shown = ansi.Truncate(c.shown, room, "…")
		c.width = ansi.StringWidth(c.shown)
	}
	return c
}

func widthOf(cells []cell) (width int) {
	for _, c := range cells {
		width += c.width
	}
	return width
}

// locate gives the cursor's column and row.
func (m *Model) locate(rows [][]cell) (x, y int) {
	for y+1 < len(rows) && rows[y+1][0].at <= m.cursor {
		y++
	}
	for _, c := range rows[y] {
		if c.at < m.cursor {
			x += c.width
		}
	}
	return x, y
}

// moveRow goes up or down, if there is a row there, keeping to column unless that is -1.
func (m *Model) moveRow(by, column int) bool {
	rows := m.layout()
	x, y := m.locate(rows)
	if y += by; y < 0 || y >= len(rows) || m.recall.showing(m.text) && m.cursor == len(m.text) {
		return false
	}
	if column < 0 {
		column = x
	}
	m.column, x = column, 0
	for _, c := range rows[y] {
		if x <= column {
			m.move(c.at)
		}
		x += c.width
	}
	return true
}

// scroll brings the cursor's row into view.
func (m *Model) scroll(rows [][]cell) (x, y, height int) {
	x, y = m.locate(rows)
	height = min(len(rows), m.maxHeight)
	if m.options.Line {
		height = 1
	}
	m.top = min(max(m.top, y-height+1), y, len(rows)-height)
	return x, y - m.top, height
}
