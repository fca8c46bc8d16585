package tasks

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/lode/lode/internal/term"
)

// Report is what a run of a suite found.
type Report struct {
	Suite   string       `json:"suite"`
	Setup   string       `json:"setup"`
	Pending int          `json:"pending"` // attempts that have no result
	Modes   []ModeReport `json:"modes"`
	Results []Result     `json:"results"`
}

// ModeReport sums the attempts with one way of retrieving.
type ModeReport struct {
	Retrieval string `json:"retrieval"`
	Score
	Categories []CategoryScore `json:"categories"`
}

// CategoryScore sums those of one category.
type CategoryScore struct {
	Category string `json:"category"`
	Score
}

// Score sums judged attempts.
type Score struct {
	Judged  int      `json:"judged"`
	Passed  int      `json:"passed"`
	PassAt1 *float64 `json:"pass@1"` // nil if none was judged
	Effort
}

func (s *Score) add(r Result) {
	if s.Judged++; r.Passed {
		s.Passed++
	}
	s.PassAt1 = new(float64(s.Passed) / float64(s.Judged))
	s.Usage.Add(r.Usage)
	s.Requests += r.Requests
	s.Seconds += r.Seconds
}

func (r *Report) total(suite *Suite, modes []string) {
	r.Pending = len(suite.Tasks)*len(modes) - len(r.Results)
	var categories []string
	for _, task := range suite.Tasks {
		categories = append(categories, task.Category)
	}
	slices.Sort(categories)
	categories = slices.Compact(categories)
	for _, name := range modes {
		mode := ModeReport{Retrieval: name}
		for _, category := range categories {
			sum := CategoryScore{Category: category}
			for _, result := range r.Results {
				if result.Retrieval == name && result.Category == category {
					sum.add(result)
					mode.add(result)
				}
			}
			mode.Categories = append(mode.Categories, sum)
		}
		r.Modes = append(r.Modes, mode)
	}
}

// WriteTable writes each figure by category, with the modes side by side.
func (r *Report) WriteTable(out io.Writer) error {
	mean := func(s Score, total float64, decimals int) string {
		return fmt.Sprintf("%.*f", decimals, total/float64(s.Judged))
	}
	figures := []struct {
		name string
		cell func(Score) string
	}{
		{"pass@1", func(s Score) string { return fmt.Sprintf("%.0f%% (%d/%d)", 100**s.PassAt1, s.Passed, s.Judged) }},
		{"tokens a task", func(s Score) string {
			tokens := mean(s, float64(s.Usage.Input+s.Usage.Output), 0)
			if s.Usage.Estimated {
				return "~" + tokens
			}
			return tokens
		}},
		{"requests a task", func(s Score) string { return mean(s, float64(s.Requests), 1) }},
		{"seconds a task", func(s Score) string { return mean(s, s.Seconds, 1) }},
	}
	if !slices.ContainsFunc(r.Results, func(r Result) bool { return r.Status != "" }) { // no model took part
		figures = figures[:1]
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	row := func(name string, cell func(ModeReport) string) {
		for _, mode := range r.Modes {
			name += "\t" + cell(mode)
		}
		fmt.Fprintln(table, name)
	}
	fmt.Fprintf(table, "%s: %s\n", term.CleanLine(r.Suite), term.CleanLine(r.Setup))
	for _, figure := range figures {
		cell := func(s Score) string {
			if s.Judged == 0 {
				return "-"
			}
			return figure.cell(s)
		}
		row(figure.name, func(m ModeReport) string { return m.Retrieval })
		for i, category := range r.Modes[0].Categories {
			row("  "+term.CleanLine(category.Category), func(m ModeReport) string { return cell(m.Categories[i].Score) })
		}
		row("  all", func(m ModeReport) string { return cell(m.Score) })
	}
	if slices.ContainsFunc(r.Modes, func(m ModeReport) bool { return m.Usage.Estimated }) {
		fmt.Fprintln(table, "~ estimated: the provider reported no counts")
	}
	if r.Pending > 0 {
		fmt.Fprintf(table, "attempts without a result, and left out: %d\n", r.Pending)
	}
	return table.Flush()
}
