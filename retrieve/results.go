package retrieve

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/text/words"
)

// ChunkAt returns the chunk that holds a line of a file, or the next one, for a View.
func ChunkAt(file FileRef, text string, outline chunker.File, line int) (Result, error) {
	for _, chunk := range outline.Chunks {
		if line >= 1 && line <= chunk.EndLine {
			return Result{Origin: file.Origin, Path: file.Path, StartLine: chunk.StartLine, EndLine: chunk.EndLine, Text: text[chunk.Start:chunk.End]}, nil
		}
	}
	return Result{}, badRequestf("%s has no code at line %d", file.Place(file.Path), line)
}

// Results gives the best pieces of scored candidates. It passes over a file that cannot
// be read, and returns that error along with the rest.
func Results(q *Query, candidates []*Candidate) (results []Result, err error) {
	var analyzer words.Analyzer
	var shown []Choice
	for _, choice := range Arrange(q, candidates) {
		if len(results) == q.Limit {
			break
		}
		c, p := choice.File, choice.Piece
		text, readErr := c.Text()
		if readErr != nil {
			err = errors.Join(err, readErr)
			continue
		}
		r := Result{
			Origin: c.Origin, Path: c.Path, StartLine: p.StartLine, EndLine: p.EndLine, Symbol: symbolOf(q, &analyzer, c.Symbols, p.Chunk), Language: c.Language,
			Score: math.Round(math.Exp(min(choice.logOdds, 0))*1e6) / 1e6, Text: strings.TrimSuffix(text[p.Start:p.End], "\n"),
			Weak: q.Weak, Corrected: q.corrected,
		}
		if q.ForPack {
			r.file = c
		}
		if q.Explain {
			shown = append(shown, choice)
			r.Explanation = explain(q, candidates, shown)
		}
		results = append(results, r)
	}
	return results, err
}

// Caveat tells a reader that the results are for a corrected query, or match it only weakly. Mostly it is empty.
func Caveat(results []Result) string {
	var caveats []string
	if len(results) > 0 && results[0].Corrected != "" {
		caveats = append(caveats, fmt.Sprintf("searched for %q", results[0].Corrected))
	}
	if len(results) > 0 && results[0].Weak {
		caveats = append(caveats, "weak match: this code may have no such thing")
	}
	return strings.Join(caveats, "; ")
}

// IsPunctuation reports a query such as => or x++, which has no word to search for, and so needs an exact search.
func IsPunctuation(query string) bool {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	words := strings.FieldsFunc(query, func(r rune) bool { return !inWord(r) })
	return !slices.ContainsFunc(words, func(word string) bool { return len(word) > 1 }) && strings.Join(words, "") != strings.Join(strings.Fields(query), "")
}

// PunctuationAdvice is for a person whose query [IsPunctuation], and found nothing.
const PunctuationAdvice = "the query has no word to search for; `lode search -F` finds exact text"

// symbolOf names a chunk after the definition in it that the query asks for,
// and otherwise after its main one.
func symbolOf(q *Query, analyzer *words.Analyzer, symbols []chunker.Symbol, chunk chunker.Chunk) (name string) {
	asked := func(s chunker.Symbol) (score float64) {
		for _, identifier := range words.Identifiers(s.Base()) {
			for _, text := range analyzer.Terms(identifier) {
				if i := slices.IndexFunc(q.Terms, func(t Term) bool { return t.InTitle && t.Text == text }); i >= 0 {
					score += q.Terms[i].NameIDF
				} else {
					score -= 0.5
				}
			}
		}
		return max(score, 0)
	}
	best := 0.0
	if chunk.Symbol >= 0 {
		name, best = symbols[chunk.Symbol].Name, asked(symbols[chunk.Symbol])
	}
	if name != "" && q.forReading() { // a task's words match too many names by chance
		return name
	}
	for _, s := range symbols {
		if s.Line >= chunk.StartLine && s.Line <= chunk.EndLine {
			if score := asked(s); score > best {
				name, best = s.Name, score
			}
		}
	}
	return name
}

// Origin says which repository a file is from, in a search of several.
type Origin struct {
	Repo   string `json:"repo,omitempty"`
	Commit string `json:"commit,omitempty"` // empty for a file of the working tree
}

// Place names a file for a reader: by its path if it is in the working tree,
// and otherwise as REPO@COMMIT:PATH.
func (o Origin) Place(path string) string {
	if o.Commit == "" {
		return path
	}
	return o.Repo + "@" + o.Commit[:min(len(o.Commit), 7)] + ":" + path
}

// CutOrigin undoes [Origin.Place]. For a path of the working tree, ok is false and path is all of place.
func CutOrigin(place string) (o Origin, path string, ok bool) {
	origin, path, _ := strings.Cut(place, ":")
	o.Repo, o.Commit, _ = strings.Cut(origin, "@")
	if o.Repo == "" || len(o.Commit) < 7 || strings.Trim(o.Commit, "0123456789abcdef") != "" {
		return Origin{}, place, false
	}
	return o, path, true
}

// FileRef names a file.
type FileRef struct {
	Origin
	Path, Language string
}
