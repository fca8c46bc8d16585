package opensearch

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lode/lode/retrieve"
)

// The expressions that are made of globs mean the same in Go as in Lucene.
func FuzzGlob(f *testing.F) {
	for _, glob := range []string{"*.go", "/a/**", "{a,b/{c,d}}/", "a/**/[!a-c]?.go", `./\*`} {
		f.Add(glob, "a/b/d1.go")
	}
	f.Fuzz(func(t *testing.T, glob, path string) {
		if glob == "" || glob[0] == '!' || !doublestar.ValidatePattern(glob) || !utf8.ValidString(glob+" "+path) || strings.Contains("/"+path+"/", "//") {
			return
		}
		for _, generous := range []bool{false, true} {
			expression, ok := regexpOf(glob, generous)
			if !ok {
				continue
			}
			want := (&retrieve.Request{Globs: []string{glob}}).Admits(path, "")
			if got := regexp.MustCompile("(?s)^(?:" + expression + ")$").MatchString(path); got != want && got != generous {
				t.Errorf("%q, made of %q, matches %q: %t", expression, glob, path, got)
			}
		}
	})
}
