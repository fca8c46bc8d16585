package rerank_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/rerank"
	"github.com/lode/lode/retrieve"
)

// relay is a project in which many files have the words of the queries below, and few are what they mean.
func relay(t *testing.T) *retrieve.Searcher {
	padding := strings.Repeat("    total = total + step(total)\n", 12)
	files := map[string]string{
		"relay/throttle.py": "def throttle(bucket):\n    return bucket.take()\n",
		"relay/options.py": "def declare(parser):\n    parser.add('-q', '--be-quiet')\n    parser.setting('skiplistdirs')\n" + padding +
			"\n\ndef walk(config):\n    skipped = config.get('skiplistdirs')\n" + padding,
		"relay/shorthand.go": "package relay\n\nfunc flags() { set.BoolP(\"zap\", \"z\", false, \"\") }\n",
		"relay/sites.py":     "def check(site):\n    raise Error(f'overlapping site range: {site} is taken by {other}')\n",
		"relay/paths.py":     "def sanitized_path_join(a, b):\n    return a + b\n",
		"docs/usage.md":      "# Usage\n\nPass -q or -z, and set skiplistdirs.\n",
		"examples/site.py":   "site = 'example.com'\nprint('site range example.com', site)\n",
	}
	for i := range 40 {
		files[fmt.Sprintf("relay/part%d.py", i)] = fmt.Sprintf("def skip_list%d(dirs, path, site):\n    # json range for requests\n    return dirs[%d]\n", i, i)
	}
	dir := t.TempDir()
	testenv.Write(t, dir, files)
	return searcherOf(t, dir, rerank.Features{})
}

func TestWhatAQueryMeansComesFirst(t *testing.T) {
	s := relay(t)
	for query, want := range map[string]string{
		"slow down too many requests": "def throttle",
		"-q":                          "'-q'",
		"what does the -q flag do":    "'-q'",
		"--be-quiet":                  "'--be-quiet'",
		"-z":                          `"zap", "z"`,
		"overlapping site range: example.com is taken by example.org": "overlapping site range",
		"SanitisedPathJion": "def sanitized_path_join",
	} {
		if first := search(t, s, retrieve.Request{Query: query})[0]; !strings.Contains(first.Text, want) {
			t.Errorf("%q: got %s:%d", query, first.Path, first.StartLine)
		}
	}
}

func TestEveryPlaceWithANameComesBeforeThoseWithout(t *testing.T) {
	var places []string
	for _, r := range search(t, relay(t), retrieve.Request{Query: "skiplistdirs", Limit: 3}) {
		places = append(places, r.Symbol)
	}
	if got := strings.Join(places, " "); got != "declare walk Usage" && got != "walk declare Usage" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyTyposAreCorrected(t *testing.T) {
	s := cobra(t)
	for query, want := range map[string]string{
		"persistnt falgs":           "persistent flags",
		"GenZshCompletoin":          "GenZshCompletion",
		"COMPLETOIN directive":      "COMPLETION directive",
		"persistent flags":          "",
		"plank of a command":        "", // an English word, though blank is a slip away
		"zzqqxx flags `usage`":      "", // nothing is a slip away
		"how is usage formatted ü?": "",
	} {
		if got := search(t, s, retrieve.Request{Query: query})[0].Corrected; got != want {
			t.Errorf("%q was corrected to %q, not %q", query, got, want)
		}
	}
}

func TestAWeakMatchSaysSo(t *testing.T) {
	s := cobra(t)
	for query, weak := range map[string]bool{
		"kafka consumer offset commit":        true,
		"resize a picture to a thumbnail":     true,
		"where are required flags validated":  false,
		"suggest a command after a mistyping": false,
		"stripFlags":                          false,
	} {
		for _, mode := range []retrieve.Mode{retrieve.Hybrid, retrieve.BM25} {
			results, err := s.Search(t.Context(), retrieve.Request{Query: query, Mode: mode})
			if got := len(results) == 0 || results[0].Weak; got != weak || err != nil {
				t.Errorf("%q by %s: weak is %t, %v", query, mode, got, err)
			}
		}
	}
}
