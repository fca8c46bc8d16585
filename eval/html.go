package eval

import (
	"cmp"
	_ "embed" // for the page
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/textsize"
)

//go:embed report.html
var page string

const worstMisses = 20

// WriteHTML writes the report as one page that loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	_, err := strings.NewReplacer(
		"{{queries}}", fmt.Sprint(r.Queries),
		"{{mode}}", html.EscapeString(string(r.Modes[0].Mode)),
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
	for i, figure := range new(Metrics).Figures() {
		m.add("</tr>\n<tr><th>%s</th>", figure.Name)
		for _, mode := range r.Modes {
			m.add("<td>%s</td>", mode.Figures()[i].String())
		}
	}
	m.add("</tr>\n<tr><th>latency p50</th>")
	for _, mode := range r.Modes {
		m.add("<td>%.1f ms</td>", mode.MedianMillis)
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
	const shownBytes = 400
	missed := slices.DeleteFunc(slices.Clone(r.Modes[0].Outcomes), func(o Outcome) bool { return o.Metrics.MRR == 1 })
	slices.SortStableFunc(missed, func(a, b Outcome) int { return cmp.Compare(a.Metrics.MRR, b.Metrics.MRR) })
	var m markup
	for _, o := range missed[:min(len(missed), worstMisses)] {
		rank := fmt.Sprintf("not in the first %d", Depth)
		if o.Metrics.MRR > 0 {
			rank = fmt.Sprintf("first found at rank %.0f", 1/o.Metrics.MRR)
		}
		var wanted, got []string
		for _, t := range o.Case.Relevant {
			wanted = append(wanted, t.Path)
		}
		for _, result := range o.First {
			got = append(got, fmt.Sprintf("%s:%d %s", result.Path, result.StartLine, result.Symbol))
		}
		m.add("<article><h3>%s <small>%s</small></h3><p>%s</p><dl><dt>Wanted</dt><dd>%s</dd><dt>Got</dt><dd>%s</dd></dl></article>\n",
			o.Case.ID, rank, textsize.Head(o.Case.Query, shownBytes), strings.Join(slices.Compact(wanted), "\n"), strings.Join(got, "\n"))
	}
	return cmp.Or(m.String(), "<p>None: every query's first result is right.</p>")
}
