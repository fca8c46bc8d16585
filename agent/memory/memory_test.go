package memory_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/testkit/testenv"
)

// shelf is a store in a folder of its own.
type shelf struct {
	*testing.T
	*memory.Store
	dir, folder string
}

func newShelf(t *testing.T) shelf {
	return shelf{T: t, dir: filepath.Join(t.TempDir(), "memory")}.in(t.TempDir())
}

// in is the same memory as another process in folder has it.
func (s shelf) in(folder string) shelf {
	s.folder, s.Store = folder, memory.Open(s.dir, folder, memory.Options{})
	return s
}

func (s shelf) withVectors() shelf {
	embedder := testenv.Embedder(s.T)
	s.Store = memory.Open(s.dir, s.folder, memory.Options{Embedder: func(context.Context) (embed.Embedder, error) { return embedder, nil }})
	return s
}

func (s shelf) must(_ any, err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s shelf) add(scope memory.Scope, text string, replaces ...string) string {
	s.Helper()
	fact, err := s.Add(memory.Draft{Text: text, Scope: scope, Replaces: replaces})
	s.must(nil, err)
	return fact.ID
}

func (s shelf) file(name string) string {
	s.Helper()
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	s.must(nil, err)
	return string(data)
}

func (s shelf) facts() []memory.Fact {
	s.Helper()
	listing, err := s.List("")
	s.must(nil, err)
	return listing.Facts
}

func (s shelf) has(want ...string) { s.Helper(); s.same(s.facts(), want...) }

func (s shelf) same(facts []memory.Fact, want ...string) {
	s.Helper()
	var got []string
	for _, fact := range facts {
		got = append(got, fact.Text)
	}
	if !slices.Equal(got, want) {
		s.Errorf("got %q, want %q", got, want)
	}
}

func TestAProjectIsARepositoryWithItsWorktrees(t *testing.T) {
	s, worktree := newShelf(t), filepath.Join(t.TempDir(), "tree")
	testenv.Write(t, s.folder, map[string]string{"sub/a": ""})
	testenv.Git(t, s.folder, "init", "-q")
	testenv.Git(t, s.folder, "commit", "-q", "--allow-empty", "-m", "first")
	testenv.Git(t, s.folder, "worktree", "add", "-q", worktree)
	tabs := s.add(memory.User, "Indent with tabs")
	s.in(filepath.Join(s.folder, "sub")).add(memory.Project, "Indent with spaces", tabs)
	s.has("Indent with spaces")
	s.in(worktree).has("Indent with spaces")
	s.in(t.TempDir()).has("Indent with tabs")
}

func TestANewerFactSupersedesAnOlder(t *testing.T) {
	s := newShelf(t)
	first := s.add("", "Use tabs, not spaces")
	if again := s.add("", "use tabs,  not spaces."); again != first {
		t.Error("a fact was kept twice")
	}
	for _, text := range []string{"Use spaces, not tabs", "Always squash commits", "Never squash commits", "Target Python 2", "Target Python 3", "Write it in C", "Write it in C++"} {
		s.add("", text)
	}
	s.has("Use spaces, not tabs", "Never squash commits", "Target Python 2", "Target Python 3", "Write it in C", "Write it in C++")
	conflicts, err := s.Conflicts(t.Context())
	var got []string
	for _, c := range conflicts {
		got = append(got, fmt.Sprint(c.Older.Text, ": ", c.Superseded))
	}
	if want := []string{"Use tabs, not spaces: true", "Always squash commits: true", "Target Python 2: false", "Write it in C: false"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	s.must(s.Forget(s.facts()[0].ID))
	if page := s.file("memory.md"); strings.Contains(page, "tabs") || !strings.Contains(page, "Never squash") {
		t.Errorf("neither the forgotten fact nor the one before it belongs in:\n%s", page)
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", "walrusbadger")
	s := newShelf(t)
	id := s.add("", "Indent with tabs")
	before := s.file("log.jsonl")
	for _, draft := range []memory.Draft{
		{Text: " "}, {Text: "a\x1b[2Jb"}, {Text: "caf\xe9"}, {Text: strings.Repeat("word ", 101)}, {Text: "ok", Scope: "team"},
		{Text: "ok", Replaces: []string{"0"}}, {Text: "The password is swordfish"}, {Text: "Deploy with walrusbadger"},
	} {
		if _, err := s.Add(draft); !errors.Is(err, memory.ErrBadInput) || strings.Contains(err.Error(), "walrus") {
			t.Errorf("%+v: %v", draft, err)
		}
	}
	for _, bad := range []string{"", "0"} {
		if _, err := s.Forget(id, bad); !errors.Is(err, memory.ErrBadInput) {
			t.Errorf("%q: %v", bad, err)
		}
	}
	if s.file("log.jsonl") != before {
		t.Error("the log changed")
	}
}

func TestWritersLoseNothing(t *testing.T) {
	s := newShelf(t)
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			if _, err := s.in(s.folder).Add(memory.Draft{Text: fmt.Sprint("rule ", i)}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if facts, page := s.facts(), s.file("memory.md"); len(facts) != 20 || strings.Count(page, "- rule") != 20 {
		t.Errorf("%d facts, and the page:\n%s", len(facts), page)
	}
	for _, name := range []string{".", "log.jsonl", "memory.md"} {
		if info, err := os.Stat(filepath.Join(s.dir, name)); err != nil || info.Mode()&0o077 != 0 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestALogOfVersion1(t *testing.T) {
	data, err := os.ReadFile("testdata/v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	log := string(data)
	for name, text := range map[string]string{
		"clean": log, "torn": log + `{"version":1,"op":"add","fa`, "unended": strings.TrimSpace(log), "windows": "\ufeff" + strings.ReplaceAll(log, "\n", "\r\n"),
	} {
		t.Run(name, func(t *testing.T) {
			s := newShelf(t).in("/no/such/shop")
			testenv.Write(t, s.dir, map[string]string{"log.jsonl": text})
			s.has("Answer briefly", "Store money as decimals")
			s.add("", "Indent with tabs")
			s.has("Answer briefly", "Store money as decimals", "Indent with tabs")
		})
	}
	for line, want := range map[string]string{"{\n": "log.jsonl:1: the memory log is damaged", "{}\n": "damaged", `{"version":2}` + "\n": "upgrade lode"} {
		s := newShelf(t)
		testenv.Write(t, s.dir, map[string]string{"log.jsonl": line + log})
		if _, err := s.Add(memory.Draft{Text: "more"}); err == nil || !strings.Contains(err.Error(), want) || s.file("log.jsonl") != line+log {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func TestGeneralFactsLeaveRoomForRelevantOnes(t *testing.T) {
	s := newShelf(t).withVectors()
	for _, text := range []string{"Store money as integer cents", "Deploy to staging first", "Answer briefly", "It is so"} {
		s.add("", text)
	}
	s.same(s.Relevant(t.Context(), s.facts(), "rename Foo", 400), "Answer briefly")
	s.same(s.Relevant(t.Context(), s.facts(), "", 400), "Answer briefly")
	for i := range 30 {
		s.add("", fmt.Sprint("Answer by rule ", i))
	}
	got := s.Relevant(t.Context(), s.facts(), "show the amount in dollars", 60)
	if len(got) < 2 || len(got) > 6 || got[0].Text != "Store money as integer cents" {
		t.Errorf("got %+v", got)
	}
}

func TestAnEmptyMemoryCostsNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "memory")
	s := memory.Open(dir, ".", memory.Options{Embedder: func(context.Context) (embed.Embedder, error) {
		t.Error("the embedder was opened")
		return nil, errors.ErrUnsupported
	}})
	facts, err := s.InForce()
	if _, missing := os.Stat(dir); err != nil || len(s.Relevant(t.Context(), facts, "a task", 400)) > 0 || missing == nil {
		t.Errorf("%v, %v", err, missing)
	}
}

func BenchmarkRecallFrom200(b *testing.B) {
	embedder := testenv.Embedder(b)
	s := memory.Open(b.TempDir(), ".", memory.Options{Embedder: func(context.Context) (embed.Embedder, error) { return embedder, nil }})
	for i := range 200 {
		if _, err := s.Add(memory.Draft{Text: fmt.Sprint("Store money as integer cents in ledger ", i)}); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		facts, _ := s.InForce()
		s.Relevant(b.Context(), facts, "refunds are off by one cent", 400)
	}
}
