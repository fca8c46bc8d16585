package opensearch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	"github.com/lode/lode/internal/testkit/proptest"
	"github.com/lode/lode/retrieve"
)

// globSite has short paths of few letters, so that a random glob often matches some.
func globSite(t *testing.T) (site, []string) {
	files := tree{}
	for _, folder := range []string{"", "a/", "a/a/", "a/b/", "b.a/", "ba/a/b/"} {
		for _, name := range []string{"aa", "ab", "bb", "a.b", "c", "-", "*", "[a]", "a,b", "{a}", "象", "a\nb", `\`} {
			files[folder+name] = "walrus"
		}
	}
	files["b"], files["b.a/a"] = "walrus", "walrus"
	s := newSite(t)
	publish(t, s.Cluster, history(t, nil, files)[0])
	return s, slices.Sorted(maps.Keys(files))
}

func admitted(paths, globs []string) []string {
	req := retrieve.Request{Globs: globs}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !req.Admits(path, "") })
}

// filtered lists what the cluster lets through.
func (s site) filtered(ctx context.Context, globs ...string) (paths []string, whole bool, err error) {
	filters, whole := globFilters("path", globs)
	hits, err := scan[hit](ctx, s.Cluster, s.files(), "file", refsOnly(object{"query": allOf(filters...)}))
	for _, h := range hits {
		paths = append(paths, h.ref().path)
	}
	slices.Sort(paths)
	return paths, whole, err
}

func TestGlobs(t *testing.T) {
	s, paths := globSite(t)

	t.Run("the cluster applies usual ones exactly", func(t *testing.T) {
		for _, glob := range []string{"a", "*.b", "a/", "/c", "./a/c", "ba/**", "**/b/*", "a/**/c", "a?", "[a-b]b", "*.{a,b}", "{a/b,ba}/**", "{**/c,a/a/**}", "a{a,{b,.b}}", `\[a\]`, "象", "**"} {
			for _, glob := range []string{glob, "!" + glob} {
				got, whole, err := s.filtered(t.Context(), glob)
				if want := admitted(paths, []string{glob}); err != nil || !whole || !slices.Equal(got, want) {
					t.Errorf("%s lets through %q, %t, %v; want %q", glob, got, whole, err, want)
				}
			}
		}
	})

	t.Run("the cluster refuses and misses none", func(t *testing.T) {
		parts := rapid.SampledFrom([]string{
			"a", "b", "a", "b", "c", ".", "/", "/", "*", "*", "**", "**/", "/**", "?", "[a-b]", "[!a]", "[^b]", "[b-a]", "{a,b}", "{,a}", "{*,/}", "{a/,**}",
			"{", "}", ",", "[", "]", "-", "!", `\`, `\*`, "象", "\n", "\xff", "(", "|", `"`, "+", "@", "#", "<",
		})
		glob := rapid.Custom(func(t *rapid.T) string {
			return rapid.SampledFrom([]string{"", "!"}).Draw(t, "sign") + strings.Join(rapid.SliceOfN(parts, 1, 5).Draw(t, "parts"), "")
		}).Filter(func(glob string) bool { return doublestar.ValidatePattern(strings.TrimPrefix(glob, "!")) })
		ctx := t.Context()
		proptest.Check(t, 300, func(t *rapid.T) {
			globs := rapid.SliceOfN(glob, 1, 2).Draw(t, "globs")
			got, _, err := s.filtered(ctx, globs...)
			if err != nil {
				t.Fatal(err)
			}
			for _, path := range admitted(paths, globs) {
				if !slices.Contains(got, path) {
					t.Fatalf("%q misses %q", globs, path)
				}
			}
		})
	})

	t.Run("brackets that a path has mean themselves", func(t *testing.T) {
		for glob, want := range map[string]string{"/a/[a]": "a/[a]", "/a/{a}": "a/{a}", "/a/[c]": "a/c"} {
			results, err := search(t.Context(), s.Cluster, retrieve.Request{Query: "walrus", Globs: []string{glob}})
			if err != nil || len(results) != 1 || results[0].Path != want {
				t.Errorf("%s found %q, %v", glob, places(results), err)
			}
		}
	})

	t.Run("lode applies those that the cluster cannot", func(t *testing.T) {
		var many []string
		for i := range 1100 {
			many = append(many, fmt.Sprint("x", i))
		}
		tooHard := "*a" + strings.Repeat("?", 30)
		for _, globs := range [][]string{
			{"[b-a]", "c"}, {"[]*]"}, {"!a**"}, {"{c," + strings.Repeat("x", 2000) + "}"}, {"c", strings.Repeat("{a,b}", 30)}, {"c", tooHard}, {"!" + tooHard}, append(many, "c"),
		} {
			results, err := search(t.Context(), s.Cluster, retrieve.Request{Query: "walrus", Globs: globs, Limit: 200})
			var got []string
			for _, r := range results {
				got = append(got, r.Path)
			}
			if slices.Sort(got); err != nil || len(got) == 0 || !slices.Equal(got, admitted(paths, globs)) {
				t.Errorf("%.40q found %q, %v", globs[:min(len(globs), 2)], got, err)
			}
		}
	})
}

func TestReposAndLanguages(t *testing.T) {
	t.Parallel()
	s, c := newSite(t), history(t, nil, tree{"a.go": "// walrus", "a.py": "# walrus"})[0]
	for _, name := range []string{"Team/Zoo", "team/ark", "other/zoo"} {
		publish(t, s.Cluster, c.as(name))
	}
	for patterns, want := range map[string]string{
		"TEAM": "Team/Zoo:a.py team/ark:a.py", "zoo": "Team/Zoo:a.py other/zoo:a.py", "team/* !zoo": "team/ark:a.py",
		"a**": "team/ark:a.py", "other *a" + strings.Repeat("?", 30): "other/zoo:a.py",
	} {
		results, err := search(t.Context(), s.Cluster, retrieve.Request{Query: "walrus", Repos: strings.Fields(patterns), Langs: []string{"python"}})
		if got := strings.Join(places(results), " "); err != nil || got != want {
			t.Errorf("%s found %q, %v; want %q", patterns, got, err, want)
		}
	}
}
