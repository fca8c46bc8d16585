package undo_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/undo"
)

type project struct {
	*testing.T
	dir, home string
	store     *undo.Store
	tasks     int
}

// newProject runs setup in a new folder, which is a repository if it says "git init".
func newProject(t *testing.T, setup string) *project {
	testenv.ForgetGitSettings(t)
	p := &project{T: t, dir: t.TempDir(), home: t.TempDir()}
	var err error
	p.store, err = undo.Open(p.home, p.dir)
	p.check(err)
	p.sh(setup)
	return p
}

func (p *project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) sh(script string) string {
	p.Helper()
	cmd := exec.Command("sh", "-ec", "git() { command git -c user.name=test -c user.email=test@example.invalid \"$@\"; }\n"+script)
	cmd.Dir = p.dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") && !strings.HasPrefix(v, "GIT_CONFIG") })
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// task records scripts as commands. One that begins "user:" runs between
// actions, one that begins "edit PATH:" is an edit, and "tests:" a test run.
func (p *project) task(scripts ...string) {
	p.Helper()
	p.check(p.record(scripts...).Close())
}

func (p *project) record(scripts ...string) *undo.Recorder {
	p.Helper()
	p.tasks++
	recorder, err := p.store.Record(p.Context(), fmt.Sprintf("task%03d", p.tasks), 1, "")
	p.check(err)
	for _, script := range scripts {
		var action undo.Action
		if rest, ok := strings.CutPrefix(script, "user:"); ok {
			p.sh(rest)
			continue
		} else if rest, ok := strings.CutPrefix(script, "edit "); ok {
			action.Path, script, _ = strings.Cut(rest, ":")
		}
		script, action.Tests = strings.CutPrefix(script, "tests:")
		end, err := recorder.Begin(p.Context(), action)
		p.check(err)
		p.sh(script)
		p.check(end())
	}
	return recorder
}

func (p *project) find(prefix string) *undo.Task {
	p.Helper()
	task, release, err := p.store.Find(p.Context(), prefix)
	p.check(err)
	release()
	return task
}

func (p *project) undo() undo.Outcome {
	p.Helper()
	outcome, err := p.find("").Undo(p.Context())
	p.check(err)
	return outcome
}

// contents is every byte and mode under dir.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			raw, _ := os.ReadFile(path)
			content = string(raw)
		}
		found[path[len(dir)+1:]] = info.Mode().String() + " " + content
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func (p *project) is(want map[string]string) {
	p.Helper()
	if got := contents(p.T, p.dir); !maps.Equal(got, want) {
		for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(got)), maps.Keys(want)) {
			if got[name] != want[name] {
				p.Errorf("%q is %.80q, want %.80q", name, got[name], want[name])
			}
		}
	}
}

const varied = `mkdir -p src/deep empty was-dir private; chmod 700 private; echo p > private/p
printf 'a\r\nb\r\n' > crlf; printf '\0\1\377' > bin; echo run > run.sh; chmod 755 run.sh; ln -s crlf link; ln -s nowhere dangling
echo x > src/deep/x; echo y > was-dir/y; echo f > was-file; : > void; echo KEY=1 > .env; chmod 600 .env; echo l > go.sum
echo odd > 'a b
c'; echo odd > ./-é\"; echo odd > "$(printf 'bad\377')" || true; mkfifo pipe; echo hidden > .lodeignore`

func TestEveryKindOfChangeIsTakenBack(t *testing.T) {
	for name, setup := range map[string]string{
		"outside git": "",
		"in git":      "; git init -q; git add -A; git commit -qm 1; echo s >> crlf; git stash -q; echo staged >> go.sum; git add go.sum; echo more >> go.sum; echo u > untracked",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, varied+setup)
			before := contents(t, p.dir)
			p.task(
				`printf 'a\nc\n' > crlf; printf '\0\2\377' > bin; chmod 644 run.sh; ln -sf bin link; rm dangling void go.sum a?b* ./-* bad* -f`,
				`mv src moved; rmdir empty; rm -r was-dir was-file private; echo now > was-dir; mkdir was-file; echo z > was-file/z; echo KEY=2 > .env`,
				`edit new/sub/file:mkdir -p new/sub; echo n > new/sub/file`,
				`mkdir -p only/folders; chmod 555 new/sub`)
			if out := p.undo(); len(out.Left)+len(out.Conflicts) > 0 {
				t.Errorf("got %+v", out)
			}
			p.is(before) // .git too
			for name, about := range contents(t, p.home) {
				if about[4:10] != "------" {
					t.Errorf("%s is %.10s", name, about)
				}
			}
		})
	}
}

// Whatever the user changes between an undo and a redo, no line of either side is lost.
func TestRedoLosesNoLine(t *testing.T) {
	for _, task := range []string{"1d", "2s/$/task/", "$atask", "2,3ctask"} {
		for _, user := range []string{"1imine", "2d", "3s/$/mine/", "$amine"} {
			p := newProject(t, "seq 4 > a")
			p.task("edit a:sed -i '" + task + "' a")
			want := p.sh("grep task a || true")
			p.undo()
			want += p.sh("sed -i '" + user + "' a; grep mine a || true")
			_, err := p.find("task001").Redo(t.Context())
			p.check(err)
			if got := p.sh("grep task a || true; grep mine a || true"); got != want {
				t.Errorf("%s and then %s gave %s", task, user, p.sh("cat a"))
			}
		}
	}
}

func TestTheUsersChangesStay(t *testing.T) {
	const setup = `seq 20 > a; seq 20 > b; printf '\0a' > bin; mkdir d; echo e > d/e; echo '*.log' > .gitignore; echo mine > my.log; git init -q`
	set := func(file string, from int, to string) string {
		return fmt.Sprintf("sed 's/^%d$/%s/' %s > .t; cat .t > %[3]s; rm .t", from, to, file)
	}
	for name, c := range map[string]struct {
		task      []string
		since     string
		conflicts []string
	}{
		"another file":           {[]string{set("a", 2, "t"), "user:" + set("b", 2, "u"), set("a", 3, "t")}, "echo u > c", nil},
		"elsewhere, between":     {[]string{set("a", 2, "t"), "user:" + set("a", 10, "u"), set("a", 18, "t")}, "", nil},
		"elsewhere, since":       {[]string{set("a", 2, "t")}, set("a", 10, "u") + "; chmod 700 a", nil},
		"a file in a new folder": {[]string{"mkdir n; echo t > n/t"}, "mkdir -p n; echo u > n/u", nil},
		"no longer ignored":      {[]string{": > .gitignore"}, "", nil},
		"newly ignored":          {[]string{"echo a >> .gitignore; echo t >> a", "echo t >> a"}, "", nil},
		"an ignored file edited": {[]string{"edit my.log:echo t >> my.log", "rm my.log"}, "", nil},
		"the same line":          {[]string{set("a", 2, "99"), set("b", 2, "t")}, set("a", 99, "u"), []string{"a"}},
		"the next line":          {[]string{set("a", 2, "t")}, set("a", 3, "u"), []string{"a"}},
		"the same line, between": {[]string{set("a", 2, "98"), "user:" + set("a", 98, "99"), set("a", 99, "t")}, "", []string{"a"}},
		"a created file":         {[]string{"echo t > c"}, "echo u >> c", []string{"c"}},
		"a deleted file":         {[]string{"rm a"}, "echo u > a", []string{"a"}},
		"deleted since":          {[]string{"echo t >> a"}, "rm a", []string{"a"}},
		"binary":                 {[]string{"echo t >> bin"}, "echo u >> bin", []string{"bin"}},
		"a link in the way":      {[]string{"rm d/e"}, "rmdir d; mkdir x; ln -s x d", []string{"d/e"}},
		"a folder in the way":    {[]string{"rm a; mkdir a"}, "echo u > a/u", []string{"a"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, setup)
			p.task(c.task...)
			p.sh(c.since)
			want := contents(t, p.dir)
			if c.conflicts == nil { // as if only the user had worked
				alone := newProject(t, setup)
				for _, script := range append(c.task, "user:"+c.since) {
					if rest, ok := strings.CutPrefix(script, "user:"); ok {
						alone.sh(rest)
					}
				}
				want = contents(t, alone.dir)
			}
			var got []string
			for _, conflict := range p.undo().Conflicts {
				got = append(got, conflict.Path)
			}
			if !slices.Equal(got, c.conflicts) {
				t.Errorf("conflicts in %q", got)
			}
			p.is(want)
		})
	}
}

func TestWhatIsNotCoveredIsNamedAndKept(t *testing.T) {
	p := newProject(t, `printf '*.log\ndata/\n' > .gitignore; seq 200000 > a.log; seq 200001 > b.log; touch -t 200001010000 b.log
mkdir data; (cd data; seq 600 | xargs touch); echo a > a; dd if=/dev/null of=big bs=1 seek=40000000 2>/dev/null`)
	p.task("echo 2 >> a.log; mv b.log b; mv big huge; echo t > a; mkdir -p node_modules/x", ": > .gitignore; echo t >> data/7")
	var got []string
	for _, left := range p.undo().Left {
		got = append(got, fmt.Sprint(left.Path, " ", left.Lost))
	}
	if want := "a.log true, b false, b.log true, big true, data/7 true, huge true, node_modules/ false"; strings.Join(got, ", ") != want {
		t.Errorf("left %q", got)
	}
	if got := p.sh("cat a; tail -n 1 b; cat data/7; ls huge; ls data | grep -c ."); got != "a\n200001\nt\nhuge\n600\n" {
		t.Errorf("got %q", got)
	}
}

func TestTasksAreUndoneLatestFirst(t *testing.T) {
	p := newProject(t, "echo 0 > a")
	for _, script := range []string{"echo 1 > a", "echo 2 > a", "mkdir __pycache__", "echo 3 > a; echo 2 > a"} {
		p.task(script)
	}
	if _, _, err := p.store.Find(t.Context(), "task"); !errors.Is(err, undo.ErrBadSession) {
		t.Errorf("an ambiguous prefix gave %v", err)
	}
	for _, want := range []string{"1\n", "0\n"} {
		if p.undo(); p.sh("cat a") != want {
			t.Errorf("want %q", want)
		}
	}
	if _, _, err := p.store.Find(t.Context(), ""); !errors.Is(err, undo.ErrNoTask) {
		t.Errorf("got %v", err)
	}
	if _, err := p.find("task001").Undo(t.Context()); err == nil {
		t.Error("a task was undone twice")
	}
	running := p.record("echo 4 > a")
	if _, err := p.find("").Undo(t.Context()); err == nil || !strings.Contains(err.Error(), "running") {
		t.Errorf("got %v", err)
	}
	p.check(running.Close())
}

func TestADamagedCopyChangesNothing(t *testing.T) {
	p := newProject(t, "echo first > a; echo second > b")
	p.task("echo t > a; echo t > b")
	p.sh("echo junk > $(grep -rl second '" + p.home + "')")
	want := contents(t, p.dir)
	if out := p.undo(); len(out.Conflicts) != 1 || out.Conflicts[0].Path != "b" {
		t.Errorf("got %+v", out)
	}
	p.is(want)
}

func TestRecordsStopGrowing(t *testing.T) {
	p := newProject(t, "echo start > a; echo kept > b")
	gone, err := undo.Open(p.home, t.TempDir())
	p.check(err)
	p.store, gone = gone, p.store
	p.task("true")
	p.store = gone
	p.sh("touch -t 200001010000 '" + p.home + "'/undo/v1/*/root")
	for i := range 53 {
		p.task(fmt.Sprintf("echo %d > a", i))
	}
	count := func(pattern string) int {
		found, _ := fs.Glob(os.DirFS(p.home), "undo/v1/"+pattern)
		return len(found)
	}
	if count("*") != 1 || count("*/tasks/*") != 50 || count("*/objects/*") != 52 {
		t.Errorf("%d projects, %d tasks, %d objects", count("*"), count("*/tasks/*"), count("*/objects/*"))
	}
	if p.undo(); p.sh("cat a") != "51\n" {
		t.Error("the latest task was not undone")
	}
}

func TestGitAppliesTheDiff(t *testing.T) {
	p := newProject(t, `git init -q; printf 'a\r\nb\r\n' > crlf; printf x > 'no end'; echo g > gone; echo r > run; ln -s run link; echo t > "$(printf 'a\tb')"`)
	p.task(`printf 'a\r\nc\r\n' > crlf; printf y > 'no end'; rm gone; chmod +x run; ln -sf crlf link; mkdir d; echo n > d/new; : > void; echo u >> a?b`)
	after := contents(t, p.dir)
	p.undo()
	diff, err := p.find("task001").Diff()
	p.check(err)
	patch := ""
	for _, file := range diff.Files {
		patch += file.Patch
	}
	testenv.Write(t, p.home, map[string]string{"patch": patch})
	p.sh("git apply '" + p.home + "/patch'")
	p.is(after)
}

func TestTheOriginalHasNoneOfTheTasksChanges(t *testing.T) {
	p := newProject(t, `printf 'node_modules\n*.out\n' > .gitignore; mkdir -p lib node_modules/@us node_modules/dep; echo old > lib/a; echo dep > node_modules/dep/a
ln -s ../../lib node_modules/@us/lib; ln -s "$(pwd -P)/lib" absolute; echo fixture > early.out; echo gone > b; sleep 0.05`)
	recorder := p.record("echo new > lib/a; rm b; echo c > c; cp lib/a built.out", "user:echo user > u")
	defer recorder.Close()
	want, dir := contents(t, p.dir), t.TempDir()
	_, err := recorder.Original(t.Context(), dir)
	p.check(err)
	if got := p.sh("cd '" + dir + "'; cat lib/a node_modules/@us/lib/a absolute/a node_modules/dep/a b u *.out; test ! -e c"); got != "old\nold\nold\ndep\ngone\nuser\nfixture\n" {
		t.Errorf("got %q", got)
	}
	p.is(want)

	p.sh("echo {} > node_modules/.package-lock.json")
	if _, err := recorder.Original(t.Context(), t.TempDir()); err == nil {
		t.Error("packages that changed during the task were shared")
	}
}

func TestWhatChangesDuringTheTestsStays(t *testing.T) {
	const setup, meanwhile = "seq 9 > a; seq 9 > b; echo c > c", "echo u > mine; echo u >> b; rm c; sed s/1/u/ a > .t; cat .t > a; rm .t"
	p := newProject(t, setup)
	p.task("edit a:echo t >> a", "tests:"+meanwhile, "edit a:echo again >> a", "tests:true")
	out := p.undo()
	if got := fmt.Sprint(out.Files, len(out.Left)); got != fmt.Sprint([]undo.Restored{{Path: "a", Action: "merged"}}, 4) {
		t.Errorf("got %+v", out)
	}
	p.is(contents(t, newProject(t, setup+"; "+meanwhile).dir))

	p.task("edit new:echo t > new", "tests:echo u >> new")
	want := contents(t, p.dir)
	if out := p.undo(); len(out.Conflicts) != 1 {
		t.Errorf("got %+v", out)
	}
	p.is(want)
}

func TestWhatAnUndoTookCanBeBroughtBack(t *testing.T) {
	for _, setup := range []string{"true", "git init -q", "git init -q .."} {
		p := newProject(t, setup+`; echo a > a; printf '\0a' > bin; printf '\0g' > gone; printf 'caf\351\n' > latin`)
		p.task(`echo b > a; printf '\0b' > bin; rm gone; printf 'th\351\n' > latin; printf '\033[m\n' > escape; { printf '\0'; seq 999; } > new`)
		want := contents(t, p.dir)
		if advice := p.undo().Redo; advice != "lode redo task001.1" {
			t.Fatalf("the advice is %q", advice)
		}
		p.task("true") // clears out what no record needs
		diff, err := p.find("task001").Diff()
		p.check(errors.Join(err, diff.MakeExact()))
		patch := ""
		for _, file := range diff.Files {
			patch += file.Patch
		}
		testenv.Write(t, p.home, map[string]string{"patch": patch})
		undone := contents(t, p.dir)
		_, err = p.find("task001").Redo(t.Context())
		p.check(err)
		p.is(want)
		p.undo()
		p.is(undone)
		p.sh(`git apply --directory="$(git rev-parse --show-prefix 2>/dev/null || true)" < '` + p.home + "/patch'")
		p.is(want)
	}
}

func TestSmallIgnoredFilesComeBack(t *testing.T) {
	for _, setup := range []string{"true", "git init -q"} {
		p := newProject(t, setup+`; printf '.env\n*.log\nout/\n' > .gitignore; mkdir src out; echo a | tee .env src/.env src/a out/a busy.log`)
		p.task("echo t | tee .env src/a out/a busy.log new.log; rm src/.env")
		p.sh("echo later > busy.log")
		if out := p.undo(); len(out.Conflicts) > 0 || len(out.Left) != 2 {
			t.Errorf("got %+v", out)
		}
		if got := p.sh("cat .env src/.env src/a out/a busy.log; test ! -e new.log"); got != "a\na\na\nt\nlater\n" {
			t.Errorf("got %q", got)
		}
	}
}

func TestAMovedHeadIsReported(t *testing.T) {
	p := newProject(t, "git init -q -b main")
	for _, c := range [][2]string{
		{"git add a; git commit -qm 1", `^&{no commit main \(\w{10}\)}$`},
		{"git checkout -qb other", `^&{main \(\w{10}\) other \(\w{10}\)}$`},
		{"git checkout -q --detach", `^&{other \(\w{10}\) \w{10}}$`},
		{"true", "^<nil>$"},
	} {
		p.task("echo t >> a; " + c[0])
		if got := fmt.Sprint(p.undo().Head); !regexp.MustCompile(c[1]).MatchString(got) {
			t.Errorf("%s: got %s", c[0], got)
		}
	}
}

func TestAPlaceholderIsNeverRecorded(t *testing.T) {
	p := newProject(t, "mkdir -m 1500 .lode")
	p.task("rmdir .lode; mkdir -m 1500 .mcp.json; echo a > a", "user:rmdir .mcp.json")
	outcome := p.undo()
	if left := contents(t, p.dir); len(outcome.Files) != 1 || len(left) != 0 {
		t.Errorf("got %+v, and %v is left", outcome, left)
	}
}

func TestSkippingConflictsUndoesTheRest(t *testing.T) {
	p := newProject(t, "git init -q; echo one > a; echo one > b")
	p.task("echo two > a; echo two > b; mkdir new; echo two > new/c; echo two > new/d")
	p.sh("echo mine > a; echo mine > new/c")
	if outcome := p.undo(); len(outcome.Conflicts) != 2 || p.sh("cat b") != "two\n" {
		t.Fatalf("a plain undo gave %+v", outcome)
	}
	outcome, err := p.find("").UndoSkippingConflicts(t.Context())
	p.check(err)
	if got := p.sh("cat a b new/*"); got != "mine\none\nmine\n" || len(outcome.Conflicts) > 0 || len(outcome.Left) != 2 || !p.find("task001").Undone {
		t.Errorf("the files hold %q after %+v", got, outcome)
	}
	told, err := p.store.TakenBack("task001", map[int]bool{0: true}, time.Time{})
	if err != nil || !slices.Equal(told, []string{"b", "new/d"}) {
		t.Errorf("the model would be told of %q, %v", told, err)
	}
}
