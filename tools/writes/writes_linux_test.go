package writes_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/lode/lode/tools/writes"
)

// list notes the paths in a folder.
type list struct {
	dir string

	mu      sync.Mutex
	watched bool
	paths   []string
}

func (l *list) Watching() { l.watched = true }
func (l *list) Missed()   { l.Before(writes.Write, l.dir+"/?") }

func (l *list) Before(op writes.Op, path string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if name, ok := strings.CutPrefix(path, l.dir+"/"); ok {
		l.paths = append(l.paths, [...]string{"write ", "remove ", "move "}[op]+name)
	}
}

func watch(t testing.TB, script string) (paths []string) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	seen, cmd := &list{dir: dir}, exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &out
	if err := writes.Start(writes.WithObserver(t.Context(), seen), cmd, nil); err != nil {
		t.Fatal(err)
	} else if err := cmd.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	} else if !seen.watched {
		t.Skip("this kernel does not tell what a process writes")
	}
	seen.mu.Lock()
	defer seen.mu.Unlock()
	return slices.Compact(seen.paths)
}

func TestWritesAreToldByTheirTrueNames(t *testing.T) {
	got := watch(t, "mkdir d; ln -s d/new link; echo > link; cat link > /dev/null; cd d; echo > ../d/./b; rm ../link; mv b c")
	want := []string{"write d", "write link", "write d/new", "write d/b", "remove link", "move d/b", "move d/c"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// BenchmarkHeldCall measures a file that is opened for writing, under watch.
func BenchmarkHeldCall(b *testing.B) {
	watch(b, "i=0; while [ $((i+=1)) -le "+strconv.Itoa(b.N)+" ]; do : > f; done")
}
