package tools

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/exact"
)

// All that grep shows is sent again with every later request, so it stays well short of the room that it has.
const (
	maxGrepTokens     = 2400
	maxSurveyTokens   = 1000 // of matching lines, when there are too many to list
	maxSurveyMatches  = 8    // of one file, then
	maxSurveyFiles    = 20   // that are named after those, with their counts
	fewPlaces         = 5    // so many functions with a match are all shown
	maxFunctionLines  = 70   // of a longer one, only the lines around the match are
	linesAroundMatch  = 10
	linesAroundOthers = 2    // for a match outside any function
	likelyMatch       = 0.04 // the chance of being needed from which one match among many gets its function shown
)

// matchReport chooses what to show of grep's matches: the likeliest files first, and the code around the likeliest lines.
type matchReport struct {
	tree
	scope   Scope
	pattern *exact.Pattern
	likely  []retrieve.Result // for the task, if the index can tell
	files   []*reportedFile
}

type reportedFile struct {
	*exact.File
	worth  float64
	listed int // how many of its matches are

	// These are set by open.
	file   file
	text   []string
	around []lineRange // shown beside the matches
}

// report lists found. With context, each match has so many lines around it; without, lode chooses.
func (r *matchReport) report(found []*exact.File, context *int) Output {
	r.rank(found)
	room := min(r.scope.Tokens, maxGrepTokens)
	if context != nil && *context > 0 || len(found) == 1 { // the model has said what it wants
		room = r.scope.Tokens
	}
	complete := r.list(room-hintTokens, maxFileMatches, context)
	if !complete {
		perFile := max(maxSurveyMatches, maxFileMatches/len(found)/len(found)/len(found))
		r.list(min(room*2/3-hintTokens, max(maxSurveyTokens, room/len(found))), perFile, context)
	}
	rest := r.rest(room / 3)
	if context == nil {
		r.expand(min(room, maxGrepTokens) - textsize.EstimateTokens(r.render().Text+rest))
	}
	output := r.render()
	output.Text = strings.TrimPrefix(output.Text+rest, "\n")
	return output
}

func (r *matchReport) rank(found []*exact.File) {
	for _, matches := range found {
		f := &reportedFile{File: matches}
		f.worth = map[retrieve.Role]float64{retrieve.Implementation: 3, retrieve.Test: 1, retrieve.Changelog: -1}[f.Role] + math.Log(float64(min(len(f.Lines), 20)))/4
		if f.Defines != exact.NoName {
			f.worth++
		}
		if f.Generated {
			f.worth -= 3
		}
		for _, result := range r.likely {
			if result.Path == f.Path && result.Commit == "" {
				f.worth += 3 * math.Sqrt(result.Score)
				break
			}
		}
		r.files = append(r.files, f)
	}
	slices.SortStableFunc(r.files, func(a, b *reportedFile) int { return cmp.Compare(b.worth, a.worth) })
}

// list takes matches, file by file, while tokens last, and reports whether it took them all.
func (r *matchReport) list(tokens, perFile int, context *int) (complete bool) {
	complete = true
	for i, f := range r.files {
		f.listed, f.around = 0, nil
		if tokens > 0 {
			r.open(f)
			tokens -= textsize.EstimateTokens(f.Path + "\n")
		}
		covered := 0
		for _, m := range f.Lines[:min(len(f.Lines), perFile, maxFileMatches)] {
			if tokens <= 0 || m.Number > len(f.text) {
				break
			}
			lines := lineRange{m.Number, m.Number}
			if context != nil {
				lines = lineRange{max(m.Number-*context, covered+1), min(m.Number+*context, len(f.text))}
			}
			tokens -= r.cost(f, lines) + textsize.EstimateTokens(f.heading(m.Number))
			if tokens < 0 && (i > 0 || f.listed > 0) {
				break
			}
			f.listed, covered = f.listed+1, lines.last
			if context != nil && tokens >= 0 {
				f.around = append(f.around, lines)
			}
		}
		complete = complete && f.listed == len(f.Lines)
	}
	return complete
}

func (r *matchReport) open(f *reportedFile) {
	if f.text != nil {
		return
	}
	f.file, _ = r.load(f.Path) // one that has gone since has no lines to list
	if !f.file.secret() {      // as it may have become
		f.text = textfile.Lines(f.file.text)
	}
}

// cost is that of the lines which the model does not have yet.
func (r *matchReport) cost(f *reportedFile, lines lineRange) (tokens int) {
	for n := lines.first; n <= lines.last; n++ {
		if !r.scope.Seen(f.Path, n, f.text[n-1]) {
			tokens += textsize.EstimateTokens(numbered(n, textsize.Clip(f.text[n-1], maxMatchBytes)) + "\n")
		}
	}
	return tokens
}

// place is the code around one or more matches.
type place struct {
	file    *reportedFile
	lines   lineRange
	chance  float64
	defined bool // the match is in the name of what it defines
}

// expand spends tokens on the code around the matches that the model would read next.
func (r *matchReport) expand(tokens int) {
	places := r.places()
	defined := slices.DeleteFunc(slices.Clone(places), func(p place) bool { return !p.defined })
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(b.chance, a.chance) })
	for _, p := range places {
		wanted := len(places) <= fewPlaces || p.chance >= likelyMatch || p.defined && len(defined) < fewPlaces
		if cost := r.cost(p.file, p.lines); wanted && cost <= tokens {
			p.file.around, tokens = append(p.file.around, p.lines), tokens-cost
		}
	}
}

// places leaves out tests and docs, unless nothing else matches.
func (r *matchReport) places() (places []place) {
	for _, f := range r.files {
		if f.Role != r.files[0].Role && f.Role != retrieve.Implementation {
			continue
		}
		for _, m := range f.Lines[:f.listed] {
			if r.scope.Seen(f.Path, m.Number, f.text[m.Number-1]) {
				continue
			}
			p := place{file: f, lines: f.surroundings(m.Number), defined: f.innermost(m.Number).Line == m.Number && m.Defines != exact.NoName}
			for _, result := range r.likely {
				if result.Path == f.Path && result.Commit == "" && result.StartLine <= m.Number && m.Number <= result.EndLine {
					p.chance = result.Score
				}
			}
			if last := len(places) - 1; last >= 0 && places[last].file == f && places[last].lines.last >= m.Number {
				places[last].lines.last = max(places[last].lines.last, p.lines.last)
				places[last].chance = max(places[last].chance, p.chance)
			} else {
				places = append(places, p)
			}
		}
	}
	return places
}

// innermost is the symbol that holds a line, or the zero one.
func (f *reportedFile) innermost(line int) (found chunker.Symbol) {
	for _, s := range f.Symbols {
		if s.StartLine <= line && line <= s.EndLine {
			found = s
		}
	}
	return found
}

func (f *reportedFile) surroundings(line int) lineRange {
	s, reach := f.innermost(line), linesAroundOthers
	switch function := s.IsFunction() || s.Kind == chunker.Macro; {
	case (function || s.Line == line && s.Kind != chunker.Heading) && s.EndLine-s.Line < maxFunctionLines:
		return lineRange{min(s.Line, line), min(s.EndLine, len(f.text))}
	case function:
		reach = linesAroundMatch
	}
	return lineRange{max(line-reach, 1), min(line+reach, len(f.text))}
}

// heading names the symbol around a line, which tells the model what to read for more.
func (f *reportedFile) heading(line int) string {
	if s := f.innermost(line); s.Name != "" {
		return fmt.Sprintf("in %s %d-%d:", textsize.Clip(s.Name, maxMatchBytes), s.StartLine, s.EndLine)
	}
	return ""
}

func (r *matchReport) render() Output {
	output := Output{Status: OK}
	var rows []string
	for _, f := range r.files {
		if f.listed > 0 {
			rows = append(rows, r.renderFile(f, &output)...)
		}
	}
	output.Text = strings.Join(rows, "\n")
	return output
}

func (r *matchReport) renderFile(f *reportedFile, output *Output) []string {
	matching, numbers := map[int]bool{}, []int(nil)
	for _, m := range f.Lines[:f.listed] {
		matching[m.Number], numbers = true, append(numbers, m.Number)
	}
	for _, lines := range f.around {
		for n := lines.first; n <= lines.last; n++ {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)

	rows, heading, previous := []string{f.Path}, "", -1
	var earlier []string
	numbers = slices.Compact(numbers)
	for i, n := range numbers {
		line := f.text[n-1]
		if r.scope.Seen(f.Path, n, line) {
			if matching[n] {
				earlier = append(earlier, strconv.Itoa(n))
			}
			continue
		}
		if n != previous+1 { // lines of context may begin in the symbol before that of their match
			match := slices.IndexFunc(numbers[i:], func(line int) bool { return matching[line] })
			if match < 0 || numbers[i+match] != n+match || r.scope.Seen(f.Path, n+match, f.text[n+match-1]) {
				match = 0
			}
			if next := f.heading(n + match); next != heading {
				rows, heading = append(rows, cmp.Or(next, "at the top level:")), next
			}
		}
		row := line
		if len(line) > maxMatchBytes {
			column, _ := r.pattern.Locate(line)
			row = around(r.scope.Secrets.Blank(line), column) // a secret that is cut in two is not known for one
		} else {
			output.Shown = showLine(output.Shown, f.Path, n, line)
		}
		rows, previous = append(rows, numbered(n, row)), n
	}
	if earlier != nil {
		rows = append(rows, "[shown earlier: the matches on lines "+strings.Join(earlier, ", ")+"]")
	}
	if f.around != nil {
		output.Sighted = append(output.Sighted, r.scope.sight(f.file))
	}
	return rows
}

// rest says which files hold the matches that are not listed.
func (r *matchReport) rest(tokens int) string {
	var rows []string
	total := 0
	for _, f := range r.files {
		total += len(f.Lines)
		if f.listed < len(f.Lines) {
			rows = append(rows, fmt.Sprintf("%s (%d)", f.Path, len(f.Lines)-f.listed))
		}
	}
	if rows == nil {
		return ""
	}
	tokens = min(tokens, hintTokens+textsize.EstimateTokens(strings.Join(rows[:min(len(rows), maxSurveyFiles)], "\n"))+maxSurveyFiles)
	return fmt.Sprintf("\n[%s match in %s. Narrow the pattern, or give path. The rest are in:]\n%s",
		amount.Of(total, "line"), amount.Of(len(r.files), "file"), list(rows, tokens, "Narrow the pattern."))
}

// around cuts a long line to the part near a match.
func around(line string, at int) string {
	if len(line) > maxMatchBytes && at > maxMatchBytes/2 && at < len(line) {
		line = "…" + line[runeStart(line, at-maxMatchBytes/4):]
	}
	return textsize.Clip(line, maxMatchBytes)
}
