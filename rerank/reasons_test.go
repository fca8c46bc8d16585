package rerank_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lode/lode/retrieve"
)

// fileScore is what the features gave a result's file.
func fileScore(r retrieve.Result) (sum float64) {
	for _, f := range r.Explanation.Features {
		if strings.HasPrefix(f.Name, "file.") {
			sum += f.Share
		}
	}
	return sum
}

func TestReasonsAgreeWithTheOrder(t *testing.T) {
	const rounding = 0.03
	s, seen := cobra(t), map[string]bool{}
	against := regexp.MustCompile(`^(?:Below|Level with) number (\d+)`)
	for _, query := range []string{"generate shell completion", "MarkFlagRequired", "flags that exclude each other", "suggest a command for a typo"} {
		for _, req := range []retrieve.Request{{}, {Deep: true}, {Mode: retrieve.Dense}} {
			req.Query, req.Limit = query, 30
			plain := search(t, s, req)
			req.Explain = true
			results := search(t, s, req)
			if !slices.EqualFunc(plain, results, func(a, b retrieve.Result) bool { return a.Text == b.Text && a.Score == b.Score }) {
				t.Fatalf("%+v: explaining changed the results", req)
			}
			for i := 1; i < len(results); i++ {
				this, above, reasons := results[i], results[i-1], results[i].Explanation.Reasons
				place := reasons[len(reasons)-1]
				named := against.FindStringSubmatch(place)
				if named == nil || len(reasons) > 3 {
					t.Fatalf("%q, number %d: %q", query, i+1, reasons)
				}
				number, _ := strconv.Atoi(named[1]) // of digits
				lead := fileScore(above) - fileScore(this)
				for claim, holds := range map[string]bool{
					"whose file":                  number == i && above.Path != this.Path && lead > -rounding,
					"a part of the same file":     number <= i && results[number-1].Path == this.Path,
					"is shorter to read":          len(results[number-1].Text) < len(this.Text),
					"although its file is weaker": lead < rounding && strings.Contains(place, fmt.Sprint("so number ", i, " ")),
					"is from a stronger file":     lead > -rounding,
					"loses for being a test":      strings.HasSuffix(this.Path, "_test.go"),
				} {
					says := strings.Contains(place, claim)
					seen[claim] = seen[claim] || says
					if says && !holds {
						t.Errorf("%q, number %d, %s: untrue: %s", query, i+1, this.Path, place)
					}
				}
				if lead < -rounding && !strings.Contains(place, "although its file is weaker") {
					t.Errorf("%q, number %d is below a weaker file, and does not say why: %s", query, i+1, place)
				}
			}
		}
	}
	for claim, said := range seen {
		if !said {
			t.Errorf("no result says %q", claim)
		}
	}
}

func TestReasonsNameWhatDecided(t *testing.T) {
	results := search(t, cobra(t), retrieve.Request{Query: "MarkFlagRequired", Explain: true, OnePerFile: true})
	if got := results[0].Explanation.Reasons; len(got) != 3 || !strings.Contains(got[2], "defining what the query names") {
		t.Errorf("%s: %q", results[0].Path, got)
	}
}
