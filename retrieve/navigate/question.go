package navigate

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/xref"
)

// phrasings are the whole queries that ask for a relation of the name X. Each has one of its cues, which spares other
// queries the regexps.
var phrasings = []struct {
	relation      Relation
	cues, pattern string
}{
	{Callers, "call invoke", `SUBJECT (?:calls?|invokes?) X|(?:callers?|call ?sites) (?:of|for) X|calls to X|` +
		`where (?:is|are|do we|does) X (?:gets? |being )?(?:called|invoked)(?: from)?|X callers`},
	{Callees, "call", `(?:what|who|which \w+) does X call|callees of X|(?:what is|functions|methods) called by X|X callees`},
	{Uses, "use usage reference", `SUBJECT (?:uses?|references?) X|(?:uses|usages?|users|references) (?:of|to) X|` +
		`where (?:is|are) X (?:being )?(?:used|referenced)`},
	{Subtypes, "implement extend sub inherit derive embed overrid", `SUBJECT (?:implements?|extends?|subclass(?:es)?|` +
		`embeds?|overrides?|(?:inherits?|derives?) from) X|` +
		`(?:subclasses|subtypes|implementations|implement[eo]rs|overrides) of X|X (?:subclasses|subtypes)`},
}

var expansion = strings.NewReplacer(
	"SUBJECT", `(?:who|what|(?:which|what) \w+|\w+ that)`,
	"X", "(?:the )?(?:(?:function|method|class|type|interface|trait) )?[`'\"]?([^\\s`'\"(]+?)(?:\\(\\))?[`'\"]?"+
		"(?: (?:function|method|class|type|interface|trait))?",
)

var phrasingPatterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, p := range phrasings {
		const opening = `(?i)^(?:(?:find|list|show)(?: me)? )?(?:all )?(?:the )?`
		patterns = append(patterns, regexp.MustCompile(opening+`(?:`+expansion.Replace(p.pattern)+`) ?[?.]?$`))
	}
	return patterns
})

// parseQuestion recognises a query such as "who calls X".
func parseQuestion(query string) (q Question, ok bool) {
	const longest = 200
	if len(query) > longest {
		return q, false
	}
	query = strings.Join(strings.Fields(query), " ")
	for i, p := range phrasings {
		if !slices.ContainsFunc(strings.Fields(p.cues), func(cue string) bool { return strings.Contains(strings.ToLower(query), cue) }) {
			continue
		}
		if m := phrasingPatterns()[i].FindStringSubmatch(query); m != nil {
			return Question{Name: strings.Join(m[1:], ""), Relations: []Relation{p.relation}}, true
		}
	}
	return q, false
}

// Ask answers a query that asks for a relation of a name, as "who calls X" does, with at most limit entries.
// The relation is empty for any other query, and if X is better taken for an ordinary word.
func Ask(ctx context.Context, ix *index.Index, query string, limit int) (relation Relation, a Answer, err error) {
	q, ok := parseQuestion(query)
	if !ok {
		return "", a, nil
	}
	err = withCorpus(ctx, ix, func(ctx context.Context, c *corpus) (err error) {
		relation, q.Limit = "", limit
		isWord := strings.Trim(q.Name, "abcdefghijklmnopqrstuvwxyz") == ""
		defs := slices.DeleteFunc(c.definitions(q.Name), func(d *xref.Def) bool {
			return d.Kind == chunker.Heading ||
				isWord && (d.Base() != q.Name || d.Kind == chunker.Variable || d.Kind == chunker.Module)
		})
		if len(defs) == 0 && isWord {
			return nil
		}
		a, err = c.answer(ctx, q, defs)
		entries := a.entries(q.Relations[0])
		if slices.ContainsFunc(entries, func(r Reference) bool { return r.Certain }) || len(defs) > 0 && (len(entries) > 0 || !isWord || q.Relations[0] == Callers) {
			relation = q.Relations[0]
		}
		return err
	})
	return relation, a, err
}

// entries lists the uses, or the first level of a tree.
func (a *Answer) entries(relation Relation) (list []Reference) {
	if relation == Uses {
		return a.References
	}
	for _, node := range *a.Tree(relation) {
		list = append(list, node.Reference)
	}
	return list
}

// Search is [Ask] for a search request, with a result for each line. If ok is false, it calls for an ordinary search.
func Search(ctx context.Context, ix *index.Index, req retrieve.Request) (results []retrieve.Result, ok bool, err error) {
	if _, ok := parseQuestion(req.Query); !ok || req.Like != nil || req.Check() != nil {
		return nil, false, nil
	}
	limit := req.Limit
	if len(req.Globs)+len(req.Langs) > 0 || req.OnePerFile {
		const beforeNarrowing = 100_000
		limit = beforeNarrowing
		paths, err := ix.Paths(ctx)
		if err != nil {
			return nil, false, err
		}
		req.Globs = retrieve.EscapeNames(req.Globs, retrieve.AmongPaths(paths))
	}
	relation, a, err := Ask(ctx, ix, req.Query, limit)
	if relation == "" || err != nil {
		return nil, false, err
	}
	const longestLine = 1500 // bytes, as of a chunk
	seen := map[string]bool{}
	for _, r := range a.entries(relation) {
		if len(results) == req.Limit || !req.Admits(r.Path, r.language) || req.OnePerFile && seen[r.Path] {
			continue
		}
		result := retrieve.Result{
			Path: r.Path, StartLine: r.Line, EndLine: r.Line, Symbol: r.Symbol, Language: r.language, Score: 1,
			Text: textsize.Head(r.whole, longestLine), Relation: strings.TrimSuffix(string(relation), "s"),
		}
		reason := "Scopes, imports and declared types link this line to the name that you asked about."
		if !r.Certain {
			result.Score, result.Relation = 0.5, "possible "+result.Relation
			reason = "The name is the same, but the code does not settle which definition it means. Such lines follow the certain ones."
		}
		if req.Explain {
			result.Explanation = &retrieve.Explanation{Reasons: []string{reason}, Arms: map[string]int{}, Features: []retrieve.Share{}}
		}
		results, seen[r.Path] = append(results, result), true
	}
	return results, true, nil
}
