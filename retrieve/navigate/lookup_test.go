package navigate_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/retrieve/navigate"
)

var everything = []navigate.Relation{navigate.Uses, navigate.Callers, navigate.Callees, navigate.Subtypes}

func indexOf(t *testing.T, files map[string]string) *index.Index {
	t.Helper()
	dir := t.TempDir()
	testenv.Write(t, dir, files)
	ix, err := index.Open(dir, index.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return ix
}

func lookup(t *testing.T, ix *index.Index, name string, relations ...navigate.Relation) navigate.Answer {
	t.Helper()
	a, err := navigate.Lookup(t.Context(), ix, navigate.Question{Name: name, Relations: relations, Depth: 1, Limit: 100})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// samples gives the files of each archive in testdata.
func samples(t *testing.T) map[string]map[string]string {
	names, _ := filepath.Glob("testdata/*.txtar")
	all := map[string]map[string]string{}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all[name] = map[string]string{}
		for _, f := range archive.Files {
			all[name][f.Name] = string(f.Data)
		}
	}
	return all
}

// A comment marks each line that is a certain (+), possible (?) or dispatched (~) use of a name, or a subtype (<) of it.
// No other line may be given for a name that is marked.
func TestUsesAndSubtypesInEachLanguage(t *testing.T) {
	marks := regexp.MustCompile(`(?://|#|--)((?: [+?~<]\S+)+)$`)
	for sample, files := range samples(t) {
		uses, subtypes := sets{}, sets{}
		for path, text := range files {
			for i, line := range strings.Split(text, "\n") {
				for mark := range strings.FieldsSeq(append(marks.FindStringSubmatch(line), "", "")[1]) {
					into := map[bool]sets{false: uses, true: subtypes}[mark[0] == '<']
					insert(into, mark[1:], fmt.Sprintf("%c%s:%d", mark[0], path, i+1))
				}
			}
		}
		windows := map[string]string{}
		for path, text := range files {
			windows[path] = strings.ReplaceAll(text, "\n", "\r\n")
		}
		checkMarks(t, sample, indexOf(t, files), uses, subtypes)
		checkMarks(t, sample+" with CRLF", indexOf(t, windows), uses, subtypes)
	}
}

func checkMarks(t *testing.T, sample string, ix *index.Index, uses, subtypes sets) {
	check := func(name string, got []string, want map[string]bool) {
		if got, want := slices.Sorted(slices.Values(got)), slices.Sorted(maps.Keys(want)); !slices.Equal(got, want) {
			t.Errorf("%s, %s:\n got %v\nwant %v", sample, name, got, want)
		}
	}
	for name, want := range uses {
		var got []string
		for _, r := range lookup(t, ix, name, navigate.Uses).References {
			mark := "?"
			if r.Certain {
				mark = "+"
			} else if r.Via != "" {
				mark = "~"
			}
			got = append(got, fmt.Sprintf("%s%s:%d", mark, r.Path, r.Line))
		}
		check(name, got, want)
	}
	for name, want := range subtypes {
		var got []string
		for _, node := range lookup(t, ix, name, navigate.Subtypes).Subtypes {
			got = append(got, fmt.Sprintf("<%s:%d", node.Path, node.Line))
		}
		check(name, got, want)
	}
}

func TestBrokenCodeGivesAnAnswer(t *testing.T) {
	testenv.Slow(t, "it asks about hundreds of files")
	random, pieces := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`\w+|\s+|.`)
	all := samples(t)
	for _, sample := range slices.Sorted(maps.Keys(all)) {
		broken := map[string]string{}
		for _, path := range slices.Sorted(maps.Keys(all[sample])) {
			for copied := range 20 {
				list := pieces.FindAllString(all[sample][path], -1)
				for range 1 + len(list)/15 {
					list[random.IntN(len(list))] = list[random.IntN(len(list))]
				}
				broken[fmt.Sprintf("%d/%s", copied, path)] = strings.Join(list[:len(list)-random.IntN(len(list))/4], "")
			}
		}
		ix, found := indexOf(t, broken), 0
		for name := range strings.FieldsSeq("Pool Close close Closer Base run connect drain area Send total flush! write tick round rate pool") {
			found += len(lookup(t, ix, name, everything...).References)
		}
		if found == 0 {
			t.Errorf("%s: no uses are left", sample)
		}
	}
}

func TestHugeFilesTakeLinearTime(t *testing.T) {
	testenv.Slow(t, "it indexes some megabytes")
	var many strings.Builder
	for n := range 100_000 {
		fmt.Fprintf(&many, "func f%d(t%[1]d T) { t%[1]d.Go() }\n", n)
	}
	ix := indexOf(t, map[string]string{
		"many.go": "package a\n\ntype T int\n\nfunc (T) Go() {}\n" + many.String(),
		"deep.js": "class T {\n  Go() {}\n}\nfunction f(t) {\nt" + strings.Repeat(".Go()\n", 30_000) + strings.Repeat("(\n", 10_000) + "t" + strings.Repeat(").Go()\n", 10_000) + "}\n",
	})
	lookup(t, ix, "T")
	start := time.Now()
	if a := lookup(t, ix, "Go", everything...); len(a.References) != 100 || !a.Truncated || !a.References[0].Certain {
		t.Errorf("got %d uses, and not 100 certain ones", len(a.References))
	}
	if took := time.Since(start); took > 10*time.Second {
		t.Errorf("it took %v", took)
	}
}

func TestQuestions(t *testing.T) {
	ix := indexOf(t, samples(t)["testdata/go.txtar"])
	for want, queries := range map[navigate.Relation]string{
		navigate.Callers: "who calls Open|Who calls `store.Open()`?|callers of Pool.Close|where is Open called|find all callers of the Open function|" +
			"which functions call Open|who calls os.Open|what calls run",
		navigate.Callees:  "what does run call|callees of Open",
		navigate.Uses:     "where is Pool used?|usages of Pool|references to server.cache",
		navigate.Subtypes: "what implements Closer|subclasses of Pool|types that implement the Closer interface|implementations of Closer.Close",
		"": "who calls Nothing|who calls the police|where is cache used|what implements caching|who calls Open when the pool is full|" +
			"Open|who calls|where is pool used",
	} {
		for query := range strings.SplitSeq(queries, "|") {
			if got, _, err := navigate.Ask(t.Context(), ix, query, 10); got != want || err != nil {
				t.Errorf("%q: got %q, %v; want %q", query, got, err, want)
			}
		}
	}
}
