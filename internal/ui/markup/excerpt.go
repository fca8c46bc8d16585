package markup

import (
	"slices"

	"github.com/lode/lode/internal/text/textfile"
)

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
