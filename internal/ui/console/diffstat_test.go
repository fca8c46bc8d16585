package console

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/undo"
)

func TestDiffStatIsGits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, most := range []int{2, 5, 30, 60, 200, 2000} {
		dir, before, after := t.TempDir(), map[string]string{}, map[string]string{}
		var files []undo.FileDiff
		for _, name := range []string{"a.go", "b/longer.txt", "c", "日本.md"} {
			f := undo.FileDiff{Path: name, Added: 1 + random.IntN(most), Removed: random.IntN(most)}
			files, before[name], after[name] = append(files, f), strings.Repeat("old\n", f.Removed), strings.Repeat("new\n", f.Added)
		}
		git := func(args ...string) string {
			out, err := exec.Command("git", append([]string{"-C", dir, "-c", "core.quotePath=false"}, args...)...).Output()
			if err != nil {
				t.Fatal(args, err)
			}
			return string(out)
		}
		testenv.Write(t, dir, before)
		git("init")
		git("add", ".")
		testenv.Write(t, dir, after)
		want := git("diff", "--no-color", fmt.Sprint("--stat=", statWidth))
		if got := DiffStat(term.Style{}, files, statWidth); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestDiffStatGivesAPathOneLineOfText(t *testing.T) {
	files := []undo.FileDiff{{Path: "a\x1b", Added: 1}, {Path: "a\x1b", Removed: 2}, {Path: "b.png", Binary: true}}
	const want = " a\\x1b |   3 +--\n b.png | Bin\n 2 files changed, 1 insertion(+), 2 deletions(-)\n"
	if got := DiffStat(term.Style{}, files, statWidth); got != want {
		t.Errorf("got\n%s", got)
	}
}
