package retrieve

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/lode/lode/internal/text/words"
)

func FuzzQuery(f *testing.F) {
	for _, text := range []string{"parseHTTPDate2", "operator<<", "how is `a.b_c()` café 設定を読む", "Crash\r\n### Steps\n<!-- x -->\n- [x] done\n" + strings.Repeat("the word ", 20)} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var analyzer words.Analyzer
		last := -1
		for at, identifier := range words.Identifiers(text) {
			if at <= last || identifier == "" || !strings.HasPrefix(text[at:], identifier) || !utf8.ValidString(identifier) {
				t.Fatalf("%q is not at %d", identifier, at)
			}
			last = at
			for _, term := range analyzer.Terms(identifier) {
				if term == "" || !utf8.ValidString(term) {
					t.Errorf("%q has the term %q", identifier, term)
				}
			}
		}
		q, seen := parseQuery(Request{Query: text}), map[string]bool{}
		if !utf8.ValidString(q.Query) || !utf8.ValidString(q.Title) || len(q.Terms) > maxTerms {
			t.Errorf("the query is %+v", q)
		}
		for _, term := range q.Terms {
			if seen[term.Text] || term.Text == "" || !utf8.ValidString(term.Text) || term.Weight() <= 0 {
				t.Errorf("%+v is empty, broken or there twice", term)
			}
			seen[term.Text] = true
		}
	})
}
