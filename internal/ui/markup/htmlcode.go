package markup

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/chunker/highlight"
	"github.com/lode/lode/internal/text/textfile"
)

// CodeHTML renders code as one pre; see Theme.Code. A copy of it leaves the numbers out.
func CodeHTML(text, languageOrPath string, firstLine int) string {
	var p page
	p.code(textfile.Lines(clean(text)), languageOrPath, firstLine)
	return p.String()
}

// DiffHTML renders a unified diff as one div. It names each file, unless there is only one.
func DiffHTML(unified string) string {
	var p page
	p.WriteString(`<div class="markup-diff">`)
	files := readPatch(unified)
	for _, f := range files {
		if len(files) > 1 {
			p.WriteString(`<div class="m-file">` + html.EscapeString(f.path))
			if f.added+f.removed > 0 {
				fmt.Fprintf(&p, ` <span class="m-plus">+%d</span> <span class="m-minus">-%d</span>`, f.added, f.removed)
			}
			p.WriteString("</div>")
		}
		for _, row := range f.rows {
			if row.sign == gapRow || row.sign == noteRow {
				fmt.Fprintf(&p, `<div class="m-note">%s</div>`, html.EscapeString(cmp.Or(row.text, "⋮")))
				continue
			}
			class := []string{"m-added", "m-removed", "m-kept"}[strings.IndexByte("+- ", row.sign)]
			fmt.Fprintf(&p, `<div class="m-row %s">%s%s<code>`, class, numberHTML(row.old), numberHTML(row.new))
			p.codeLine(row.codeLine)
			p.WriteString("</code></div>")
		}
	}
	return p.String() + "</div>"
}

func numberHTML(n int) string {
	if n <= 0 {
		return `<span class="m-number"></span>`
	}
	return `<span class="m-number" data-line="` + strconv.Itoa(n) + `"></span>`
}

func (p *page) code(texts []string, languageOrPath string, firstLine int) {
	p.WriteString(`<pre class="markup-code"><code>`)
	for i, c := range colour(texts, languageOrPath) {
		if i > 0 {
			p.WriteByte('\n')
		}
		if firstLine > 0 {
			p.WriteString(numberHTML(firstLine + i))
		}
		p.codeLine(c)
	}
	p.WriteString("</code></pre>")
}

func (p *page) codeLine(c codeLine) {
	var plain Theme
	c.runs(func(text string, part highlight.Syntax, changed bool) {
		text = html.EscapeString(text)
		if _, class := plain.look(part); changed {
			text = "<mark>" + text + "</mark>"
		} else if class != "" {
			text = `<span class="m-` + class + `">` + text + "</span>"
		}
		p.WriteString(text)
	})
}

// Excerpt is code of which some lines are to be shown.
type Excerpt struct {
	Text     string
	Language string // or a path
	First    int    // the number of Text's first line
	// From and To, unless 0, are the numbers of the first and last lines to show.
	// The others still decide the colours, as of a comment that began above.
	From, To int
	// Mark, unless nil, gives the start and end offsets of what stands out in a line.
	Mark func(line string) [][2]int
}

// HTML renders the lines as one div, in the look of [DiffHTML]: each is a row that wraps beside its number.
func (e Excerpt) HTML() string {
	var p page
	p.WriteString(`<div class="markup-diff">`)
	for i, c := range colour(textfile.Lines(clean(e.Text)), e.Language) {
		number := e.First + i
		if number < e.From || e.To > 0 && number > e.To {
			continue
		}
		if e.Mark != nil {
			c.changed = make([]bool, len(c.text))
			for _, span := range e.Mark(c.text) {
				copy(c.changed[span[0]:], slices.Repeat([]bool{true}, span[1]-span[0]))
			}
		}
		p.WriteString(`<div class="m-row">` + numberHTML(number) + "<code>")
		if p.codeLine(c); c.text == "" {
			p.WriteString("<br>") // or a copy would lack the line
		}
		p.WriteString("</code></div>")
	}
	return p.String() + "</div>"
}
