package files

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func FuzzIgnoreAgreesWithGit(f *testing.F) {
	for _, rules := range []string{"*.c\n!/a.c\n", "s/**\n!s/l/\n", "**/l/\n[!a].?\n", "[[:upper:]]*\n\\#\n{a}\ne\\ \n",
		"? ", "[é]?", "[[:punct:]]", "[[:nothing:]a]", "[]-a]", "[b-a]", "[:digit:]", "/s[!x]a", `\\ `, `s\/a`, "**/**/a", `**\/a`,
	} {
		f.Add([]byte(rules))
	}
	root, outside := f.TempDir(), f.TempDir()
	var paths []string
	for _, dir := range []string{"", "s/", "s/l/"} {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o700); err != nil {
			f.Fatal(err)
		}
		for _, name := range []string{"a", "a.c", "B.c", "1", "]", "[", "-", "#", "!", "^", "{a}", "e ", `\`, "*", "é"} {
			paths = append(paths, dir+name)
			if err := os.WriteFile(filepath.Join(root, dir, name), nil, 0o600); err != nil {
				f.Fatal(err)
			}
		}
	}
	if out, err := exec.Command("git", "init", "--quiet", "--bare", outside).CombinedOutput(); err != nil {
		f.Fatalf("%v: %s", err, out)
	}
	starsInName := regexp.MustCompile(`[^/*\n]\*\*+\\?/|/.*[^/*\n]\*\*`)
	f.Fuzz(func(t *testing.T, content []byte) {
		// Other encodings and line ends are read by lode, and not by git.
		if bytes.ContainsFunc(content, func(r rune) bool { return r < ' ' && r != '\n' || r == '\uFFFD' }) {
			return
		}
		// Releases of git differ on a ** that follows the start of a name.
		if starsInName.Match(content) {
			return
		}
		file := filepath.Join(outside, "rules")
		if err := os.WriteFile(file, content, 0o600); err != nil {
			t.Fatal(err)
		}
		git := exec.Command("git", "-c", "core.ignoreCase=false", "--git-dir", outside, "--work-tree=.", "ls-files", "-z", "--others", "--exclude-from", file)
		git.Dir = root
		out, err := git.Output()
		if err != nil {
			t.Fatal(err)
		}
		listed, rules := strings.Split(string(out), "\x00"), new(ignoreRules).with("", lodeIgnore, content)
		for _, path := range paths {
			ignored := rules.ignores(path, false)
			for i := range path {
				ignored = ignored || path[i] == '/' && rules.ignores(path[:i], true)
			}
			if ignored == slices.Contains(listed, path) {
				t.Fatalf("%q ignores %q: %t, unlike in git", content, path, ignored)
			}
		}
	})
}
