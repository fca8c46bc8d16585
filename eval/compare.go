package eval

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve"
)

// Row is one metric across the modes.
type Row struct {
	Name  string          `json:"name"`
	About string          `json:"about"`
	Best  []retrieve.Mode `json:"best"` // none if the modes do not differ
	Cells []string        `json:"-"`    // each mode's figure, as it is shown
}

// Heading counts the queries.
func (r *Report) Heading() string { return queries(r.Queries) }

func queries(n int) string {
	if n == 1 {
		return "1 query"
	}
	return fmt.Sprint(n, " queries")
}

// compare fills in what every form of the report says of the modes.
func (r *Report) compare() {
	for i, f := range new(Metrics).Figures() {
		r.addRow(f.Name, f.About, f.Name == packTokens, func(m *ModeReport) (float64, string) {
			figure := m.Figures()[i]
			return *figure.Value, figure.String()
		})
	}
	millis := func(ms float64) (float64, string) { return ms, fmt.Sprintf("%.1f ms", ms) }
	r.addRow("latency p50", "half of the searches took no longer", true, func(m *ModeReport) (float64, string) { return millis(m.MedianMillis) })
	r.addRow("latency p95", "95% of the searches took no longer", true, func(m *ModeReport) (float64, string) { return millis(m.P95Millis) })
	if len(r.Modes) > 1 {
		r.Winner, r.Verdict = r.judge()
	}
}

// addRow takes figures that look the same as equal.
func (r *Report) addRow(name, about string, lessIsBetter bool, figure func(*ModeReport) (value float64, shown string)) {
	row := Row{Name: name, About: about, Best: []retrieve.Mode{}}
	best, bestCell := math.Inf(-1), ""
	for i := range r.Modes {
		value, cell := figure(&r.Modes[i])
		row.Cells = append(row.Cells, cell)
		if lessIsBetter {
			value = -value
		}
		if value > best {
			best, bestCell = value, cell
		}
	}
	for i, cell := range row.Cells {
		if cell == bestCell {
			row.Best = append(row.Best, r.Modes[i].Mode)
		}
	}
	if len(row.Best) == len(r.Modes) {
		row.Best = row.Best[:0]
	}
	r.Legend = append(r.Legend, row)
}

// judge sets the best mode by MRR against the next, query by query.
func (r *Report) judge() (winner retrieve.Mode, verdict string) {
	modes := slices.SortedStableFunc(slices.Values(r.Modes), func(a, b ModeReport) int { return cmp.Compare(b.MRR, a.MRR) })
	first, second := modes[0], modes[1]
	if (Figure{Value: &first.MRR}).String() == (Figure{Value: &second.MRR}).String() {
		return "", fmt.Sprintf("No winner: %s and %s have the same MRR.", first.Mode, second.Mode)
	}
	sooner, later := 0, 0
	for i, o := range first.Outcomes {
		switch cmp.Compare(o.Metrics.MRR, second.Outcomes[i].Metrics.MRR) {
		case 1:
			sooner++
		case -1:
			later++
		}
	}
	verdict = fmt.Sprintf("%s wins by MRR: it finds an answer sooner than %s for %s, and later for %d.", first.Mode, second.Mode, queries(sooner), later)
	// A sign test at about 5%, by the normal approximation with its correction for continuity.
	if float64(sooner-later-1) < 1.96*math.Sqrt(float64(sooner+later)) {
		verdict += " That could be chance."
	}
	return first.Mode, verdict
}

// Miss is a query whose first result is wrong.
type Miss struct {
	ID     string   `json:"id"`
	Query  string   `json:"query"` // its start, if it is long
	Rank   int      `json:"rank"`  // of the first answer, or 0 if none is within Depth
	Wanted []string `json:"wanted"`
	Got    []string `json:"got"` // the first few results
}

// Where gives the Rank in words.
func (m Miss) Where() string {
	if m.Rank == 0 {
		return fmt.Sprintf("not in the first %d", Depth)
	}
	return fmt.Sprintf("first found at rank %d", m.Rank)
}

// MissSummary introduces a list of the worst misses.
func (m *ModeReport) MissSummary(listed int) string {
	if m.Missed == 0 {
		return "every query's first result is right"
	}
	summary := fmt.Sprintf("the first result is wrong for %d of %s", m.Missed, queries(len(m.Outcomes)))
	if listed < m.Missed {
		summary += fmt.Sprintf("; the worst %d are listed", listed)
	}
	return summary
}

func (m *ModeReport) listMisses() {
	const most, queryBytes = 20, 400
	missed := slices.DeleteFunc(slices.Clone(m.Outcomes), func(o Outcome) bool { return o.Metrics.MRR == 1 })
	slices.SortStableFunc(missed, func(a, b Outcome) int { return cmp.Compare(a.Metrics.MRR, b.Metrics.MRR) })
	m.Missed, m.Misses = len(missed), []Miss{}
	for _, o := range missed[:min(len(missed), most)] {
		miss := Miss{ID: o.Case.ID, Query: textsize.Head(o.Case.Query, queryBytes), Got: []string{}}
		if o.Metrics.MRR > 0 {
			miss.Rank = int(math.Round(1 / o.Metrics.MRR))
		}
		for _, t := range o.Case.Relevant {
			miss.Wanted = append(miss.Wanted, t.Path)
		}
		miss.Wanted = slices.Compact(miss.Wanted)
		for _, result := range o.First {
			miss.Got = append(miss.Got, strings.TrimSpace(fmt.Sprintf("%s:%d %s", result.Path, result.StartLine, result.Symbol)))
		}
		m.Misses = append(m.Misses, miss)
	}
}
