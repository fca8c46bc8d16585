package eval

import (
	"cmp"
	_ "embed" // for the page
	"fmt"
	"html"
	"io"
	"slices"
	"strings"
)

//go:embed report.html
var page string

// WriteHTML writes the report as one page that loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	_, err := strings.NewReplacer(
		"{{queries}}", r.Heading(),
		"{{verdict}}", html.EscapeString(r.Verdict),
		"{{table}}", r.table(),
		"{{curves}}", r.curves(),
		"{{misses}}", r.misses(),
	).WriteString(w, page)
	return err
}

// markup builds HTML. Every string argument is escaped.
type markup struct{ strings.Builder }

func (m *markup) add(format string, args ...any) {
	for i, arg := range args {
		switch arg.(type) {
		case int, float64:
		default:
			args[i] = html.EscapeString(fmt.Sprint(arg))
		}
	}
	fmt.Fprintf(m, format, args...)
}

func (r *Report) table() string {
	var m markup
	m.add("<tr><th></th>")
	for i, mode := range r.Modes {
		m.add(`<th class="m%d">%s</th>`, i, mode.Mode)
	}
	m.add("<th></th>")
	for _, row := range r.Legend {
		m.add("</tr>\n<tr><th>%s</th>", row.Name)
		for i, cell := range row.Cells {
			if slices.Contains(row.Best, r.Modes[i].Mode) {
				m.add("<td><mark>%s</mark></td>", cell)
			} else {
				m.add("<td>%s</td>", cell)
			}
		}
		m.add(`<td class="about">%s</td>`, row.About)
	}
	return m.String() + "</tr>"
}

func (r *Report) curves() string {
	x := func(k int) float64 { return 40 + float64(k-1)*440/(curveLength-1) }
	y := func(recall float64) float64 { return 270 - 260*recall }
	var m markup
	for recall := 0.0; recall <= 1; recall += 0.25 {
		m.add(`<path class="grid" d="M40 %.1fH480"/><text x="34" y="%.1f" text-anchor="end">%.2f</text>`, y(recall), y(recall)+4, recall)
	}
	for _, k := range []int{1, 5, 10, 15, curveLength} {
		m.add(`<text x="%.1f" y="290" text-anchor="middle">k=%d</text>`, x(k), k)
	}
	for i, mode := range r.Modes {
		m.add("\n"+`<polyline class="m%d" points="`, i)
		for k, recall := range mode.Recall {
			m.add("%.1f,%.1f ", x(k+1), y(recall))
		}
		m.add(`"/><text class="m%d" x="480" y="%d" text-anchor="end">%s</text>`, i, 262-16*(len(r.Modes)-1-i), mode.Mode)
	}
	return m.String()
}

func (r *Report) misses() string {
	var m markup
	for i, mode := range r.Modes {
		m.add(`<details><summary><b class="m%d">%s</b>: %s</summary>`, i, mode.Mode, mode.MissSummary(len(mode.Misses)))
		for _, miss := range mode.Misses {
			m.add("<article><h3>%s <small>%s</small></h3><p>%s</p><dl><dt>Wanted</dt><dd>%s</dd><dt>Got</dt><dd>%s</dd></dl></article>\n",
				miss.ID, miss.Where(), miss.Query, strings.Join(miss.Wanted, "\n"), cmp.Or(strings.Join(miss.Got, "\n"), "nothing"))
		}
		m.add("</details>\n")
	}
	return m.String()
}
