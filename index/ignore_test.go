package index_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lode/lode/internal/testkit/proptest"
)

var ignorePatterns = []string{
	"*", "*/", "**", "/*", "/**", "**/", "*.c", "/*.c", "a.c", "/a.c", "?.c", "src", "src/", "/src", "src/*", "src/**", "src/**/", "src/*.c", "src/**/a.c",
	"**/lib", "**/lib/", "**/lib/**", "lib/a.c", "*/a.c", "*/*/", "**/*.h", "s**c", "**.c", "src/**.c", "***/a.c", "src/***", "./a.c", "src//a.c", "/", "",
	"[ab].c", "[!a].c", "[^a].c", "[a-b].*", "[a", "[]].c", "[a-].c", "src[!x]a.c", "[[:digit:]].c", "[![:alpha:]].c", "[[:upper:][:digit:]].c",
	"#x", `\#x`, `\!x`, "{a,b}.c", "a.c  ", " a.c", `end\ `, `two words`, `\[id\].c`, "[id].c", `a.c\`, `\a.c`, "a.c\r", "é*",
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	content := files{}
	for _, dir := range []string{"", "src/", "src/lib/", "lib/", "doc/src/"} {
		for _, name := range []string{"a.c", "b.c", "B.c", "a.h", "1.c", "].c", "-.c", "#x", "!x", "{a,b}.c", "end ", "two words", "[id].c", "été.h"} {
			content[dir+name] = ""
		}
	}
	content["doc/lib"] = ""
	p := newFolder(t, content)
	gitDir := t.TempDir()
	p.git("init", "--quiet", "--bare", gitDir)
	withoutRules := func(paths []string) []string {
		return slices.DeleteFunc(paths, func(path string) bool { return path == "" || strings.HasSuffix(path, "ignore") })
	}
	compare := func(t rapid.TB, top, nested string) {
		var want []string
		for _, name := range []string{".gitignore", ".lodeignore"} {
			p.write(files{name: top, "src/" + name: nested})
			if name == ".gitignore" {
				want = withoutRules(strings.Split(p.git("--git-dir", gitDir, "--work-tree=.", "ls-files", "-z", "--others", "--exclude-standard"), "\x00"))
			}
			got, err := p.open().Paths(p.Context())
			p.must(err)
			p.must(os.Remove(p.path(name)))
			p.must(os.Remove(p.path("src/" + name)))
			if got = withoutRules(got); !slices.Equal(got, want) {
				t.Errorf("%s %q and %q: only lode lists %q, only git %q", name, top, nested, without(got, want), without(want, got))
			}
		}
	}
	for _, pattern := range ignorePatterns {
		compare(t, pattern+"\n", "")
	}
	if t.Failed() {
		return
	}
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "!"}).Draw(t, "negation") + rapid.SampledFrom(ignorePatterns).Draw(t, "pattern") + "\n"
	})
	proptest.Check(t, 150, func(t *rapid.T) {
		compare(t, strings.Join(rapid.SliceOfN(line, 1, 5).Draw(t, "top"), ""), strings.Join(rapid.SliceOfN(line, 0, 3).Draw(t, "nested"), ""))
	})
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) })
}
