package search

import "github.com/lode/lode/retrieve"

// Query says what to find. Only Text is required.
type Query struct {
	Text  string // a question, a name, or a whole issue, of at most 1 MiB
	Limit int    // the most results to give; for Search, 10 if zero
	Mode  Mode   // Hybrid if empty
	// Globs keep the paths that match, or with a leading ! leave them out.
	// One without a slash matches a name at any depth.
	Globs     []string
	Languages []string // such as "go" or "python"
}

func (q Query) request() retrieve.Request {
	return retrieve.Request{Query: q.Text, Limit: q.Limit, Mode: retrieve.Mode(q.Mode), Globs: q.Globs, Langs: q.Languages}
}

// Mode says how code is matched.
type Mode string

// The modes.
const (
	Hybrid Mode = "hybrid" // by both words and meaning
	BM25   Mode = "bm25"   // by words
	Dense  Mode = "dense"  // by meaning, which needs an embedder

	// With these, each result is a matching line of the folder's own files, and Search gives all unless there is a Limit.
	Regex   Mode = "regex"   // Text is a regular expression, in the syntax of package regexp
	Literal Mode = "literal" // Text is to be found as it is
)

// Result is a piece of a file. Its JSON is that of a result of `lode search --json`.
// Its texts are the files' own, so escape them for a terminal or a page.
type Result struct {
	Repo      string  `json:"repo,omitempty"`   // only with a remote
	Commit    string  `json:"commit,omitempty"` // empty for a file of the folder itself
	Path      string  `json:"path"`             // relative, with slashes
	StartLine int     `json:"start_line"`       // from 1
	EndLine   int     `json:"end_line"`         // inclusive
	Symbol    string  `json:"symbol"`           // the definition that it belongs to, if any
	Language  string  `json:"language"`
	Score     float64 `json:"score"` // from 0 to 1, comparable within one search
	Text      string  `json:"text"`
	// Weak says that the search found nothing that is likely to be what was asked for.
	Weak bool `json:"weak,omitempty"`
	// Corrected is the query as it was searched for, if some of its words seemed mistyped.
	Corrected string `json:"corrected,omitempty"`
	// Relation, such as "caller", is set in the answer to a query such as "who calls X".
	Relation string `json:"relation,omitempty"`
}

// Pack is code for a model to read. Its JSON is that of `lode context --json`.
type Pack struct {
	// Text has the best results with line numbers, and then a line each for the
	// next best. It is empty if nothing was found, or nothing fits.
	Text   string `json:"text"`
	Tokens int    `json:"tokens"` // an estimate, as models count differently
	Spans  []Span `json:"spans"`  // what Text shows in full
}

// Span is a run of lines in a [Pack], with fields as in a [Result].
type Span struct {
	Repo      string `json:"repo,omitempty"`
	Commit    string `json:"commit,omitempty"`
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Symbol    string `json:"symbol"`
}
