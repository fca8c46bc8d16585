package tasks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/textfile"
)

// Effort is what attempts took.
type Effort struct {
	Usage    llm.Usage `json:"usage"`
	Requests int       `json:"requests"`
	Seconds  float64   `json:"seconds"`
}

// Result is one judged attempt.
type Result struct {
	Task      string `json:"task"`
	Category  string `json:"category"`
	Retrieval string `json:"retrieval"`
	Passed    bool   `json:"passed"`
	Status    string `json:"status,omitempty"`  // how the agent ended
	Failure   string `json:"failure,omitempty"` // what the checks found
	Effort
}

const resultsVersion = 1

// record is a line of a results file.
type record struct {
	Version int    `json:"version"`
	Digest  string `json:"digest"`
	Setup   string `json:"setup"`
	Result
}

type key struct{ task, digest, setup, retrieval string }

// Results is an append-only file of results. Of two for one attempt, the later counts.
type Results struct {
	file  *os.File
	saved map[key]Result
	torn  bool // the file ends within a line
}

// OpenResults reads the file, or creates it. The caller must close it.
func OpenResults(name string) (*Results, error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return nil, badInputf("cannot keep results: %w", err)
	}
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, badInputf("cannot keep results in %s: it is not a file", name)
	}
	file, err := os.OpenFile(name, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, badInputf("cannot keep results: %w", err)
	}
	r := &Results{file: file, saved: map[key]Result{}}
	if err := r.read(); err != nil {
		file.Close()
		return nil, badInputf("%s: %w", name, err)
	}
	return r, nil
}

func (r *Results) read() error {
	raw, err := io.ReadAll(r.file)
	if err != nil {
		return err
	}
	text, _, ok := textfile.Decode(raw)
	if !ok {
		text = raw
	}
	r.torn = len(text) > 0 && !bytes.HasSuffix(text, []byte("\n"))
	opening := []byte(fmt.Sprintf(`{"version":%d,"digest":"`, resultsVersion))
	for i, line := range bytes.Split(text, []byte("\n")) {
		var saved record
		switch err := json.Unmarshal(line, &saved); {
		case err != nil && (bytes.HasPrefix(line, opening) || bytes.HasPrefix(opening, line)):
			// It is empty, or was cut off by a crash and is run again.
		case err != nil || saved.Version == 0 || saved.Digest == "":
			return fmt.Errorf("line %d is no result of lode's: name another file with --results", i+1)
		case saved.Version != resultsVersion:
			return fmt.Errorf("line %d has format version %d, and this lode reads %d: name another file with --results", i+1, saved.Version, resultsVersion)
		default:
			r.saved[key{saved.Task, saved.Digest, saved.Setup, saved.Retrieval}] = saved.Result
		}
	}
	return nil
}

func (r *Results) add(k key, result Result) error {
	line, err := json.Marshal(record{resultsVersion, k.digest, k.setup, result})
	if err != nil {
		return err
	}
	if r.torn {
		line, r.torn = append([]byte("\n"), line...), false
	}
	_, err = r.file.Write(append(line, '\n'))
	return cmp.Or(err, r.file.Sync())
}

// Close closes the file.
func (r *Results) Close() error { return r.file.Close() }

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
	s.Judged++
	if r.Passed {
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
