package files

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/testenv"
)

func TestAMemoNeverGivesAStaleListing(t *testing.T) {
	testenv.Slow(t, "it waits for the clock after each change")
	for _, inGit := range []bool{true, false} {
		testenv.ForgetGitSettings(t)
		root, settings := t.TempDir(), t.TempDir()
		t.Setenv("XDG_CONFIG_HOME", settings)
		if !tellsAllChanges(root) {
			t.Skip("no memo is kept on this file system")
		}
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		at := func(name string) string { return filepath.Join(root, name) }
		write := func(name, text string) func() {
			return func() { testenv.Write(t, root, map[string]string{name: text}) }
		}
		git := func(args ...string) func() { return func() { testenv.Git(t, root, args...) } }
		testenv.Write(t, root, map[string]string{".gitignore": "*.log\nout/\n", "a.go": "", "sub/b.go": "", "logs/a.log": "", "self/.gitignore": "*\n", "self/c.go": ""})
		must(os.MkdirAll(at("empty/deep"), 0o777))
		type change struct {
			name  string
			do    func()
			holds bool
		}
		changes := []change{
			{"an edit", write("a.go", "edited"), true},
			{"a save by renaming", func() { write("sub/draft", "saved")(); must(os.Rename(at("sub/draft"), at("sub/b.go"))) }, true},
			{"a file that grows too large", func() { must(os.Truncate(at("a.go"), MaxFileBytes+1)) }, true},
			{"a file in an empty folder", write("empty/deep/new.go", ""), false},
			{"a file among ignored ones", write("logs/new.go", ""), false},
			{"an ignore file that ignores itself", write("self/.gitignore", ""), false},
			{"an edited ignore file", write(".gitignore", "out/\nsub/\n"), false},
			{"a lodeignore", write(".lodeignore", "!out/made/\n"), false},
			{"the folder that it names", write("out/made/a.go", ""), false},
			{"a file in that", write("out/made/b.go", ""), false},
			{"a link in place of a file", func() { must(os.Remove(at("a.go"))); must(os.Symlink("x", at("a.go"))) }, false},
			{"a renamed folder", func() { must(os.Rename(at("logs"), at("kept"))) }, false},
		}
		if inGit {
			git("init", "--quiet")()
			changes = append(changes,
				change{"an ignored file that becomes tracked", git("add", "--force", "sub/b.go"), false},
				change{"the repository's excludes", write(".git/info/exclude", "a.log\n"), false},
				change{"the user's excludes", func() { testenv.Write(t, settings, map[string]string{"git/ignore": "new.go\n"}) }, false})
		}
		memo := Memo{Folder(root), filepath.Join(t.TempDir(), "listing")}
		recalls := func() bool {
			notes, _ := memo.read()
			_, ok := memo.recall(notes)
			return ok
		}
		for _, c := range append(changes, change{"a damaged memo", func() { must(os.Truncate(memo.Path, 40)) }, false}) {
			for tries := 0; !recalls(); tries++ {
				if _, err := memo.List(t.Context()); err != nil || tries == 100 {
					t.Fatalf("before %s (git: %t), nothing is recorded: %v", c.name, inGit, err)
				}
				time.Sleep(10 * time.Millisecond)
			}
			c.do()
			time.Sleep(25 * time.Millisecond) // until stamps are given
			if held := recalls(); held != c.holds {
				t.Errorf("after %s (git: %t), the memo holds: %t", c.name, inGit, held)
			}
			got, err := memo.List(t.Context())
			must(err)
			if want, _ := memo.Folder.List(t.Context()); !slices.Equal(got, want) {
				t.Errorf("after %s (git: %t):\n got %v\nwant %v", c.name, inGit, got, want)
			}
		}
	}
}
