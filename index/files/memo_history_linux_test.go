package files

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lode/lode/internal/testkit/proptest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func (p *watchedProject) memo() Memo { return Memo{p.root, filepath.Join(p.TempDir(), "listing")} }

// warm reports whether the listing could be recorded.
func warm(t *testing.T, m Memo) bool {
	for range 4 {
		notes, _ := m.read()
		if _, ok := m.recall(notes); ok {
			return true
		}
		time.Sleep(22 * time.Millisecond)
		_, _ = m.List(t.Context()) // the folder may be gone
	}
	return false
}

// staleness compares a listing with a full one. A folder of dependencies is not looked into, so the note that it was
// skipped may be late in coming or going.
func staleness(t *testing.T, folder Folder, list func(context.Context) ([]Entry, error)) error {
	got, err := list(t.Context())
	want, wantErr := folder.List(t.Context())
	isNote := func(e Entry) bool { return e.Skip == Dependencies }
	got, want = slices.DeleteFunc(slices.Clone(got), isNote), slices.DeleteFunc(want, isNote)
	if (err == nil) != (wantErr == nil) || !slices.EqualFunc(got, want, func(a, b Entry) bool {
		return a == b || a.Stamp == 0 && a.Path == b.Path && a.Size == b.Size && a.Skip == b.Skip
	}) {
		return errors.Join(fmt.Errorf("the listing is\n%v\nbut there are\n%v", got, want), err, wantErr)
	}
	return nil
}

const variedTree = "mkdir -p a/b a/c b/a/c; for d in . a a/b b b/a/c; do echo x >$d/f.txt; echo x >$d/f.log; done; echo '*.log' >.gitignore; "

func TestAMemoFollowsAnyHistory(t *testing.T) {
	testenv.Slow(t, "it replays long histories")
	const repository = "git init -qb main; git add .; git commit -qm one; git branch other"
	start := rapid.SampledFrom([]string{repository, repository, repository, "git init -q", ":"})
	place := rapid.SampledFrom([]string{"a", "b", "a/b", "a/c", "b/a", "b/a/c", "a/node_modules", "a/node_modules/c"})
	rule := rapid.SampledFrom([]string{"%s", "%s/", "%s/*", "!%s/", "!%s/f.log", "*.log", "!*.log", "c/", "!c/", "f.txt", "*"})
	step := rapid.SampledFrom([]string{
		"mkdir -p %s", "mkdir -p %s; echo x >%s/g.txt", "echo x >>%s/f.txt", "echo x >>%s/f.log", "rm %s/f.txt", "mv %s/f.txt %s/.env",
		"rm -rf %s", "mv %s %s", "mv %s $OUT/x; mv %s %s; rm -rf $OUT/x", "mv %s $OUT/x; cp -a $OUT/x %s; rm -rf $OUT/x", "ln -s ../%s %s",
		"echo '%r' >>.gitignore", "echo '%r' >%s/.gitignore", "echo '%r' >>.lodeignore", "echo '%r' >.lodeignore", "echo '%r' >%s/.lodeignore",
		"echo '%r' >.git/info/exclude", "echo '%r' >$OUT/rules; git config --global core.excludesFile $OUT/rules", "rm $OUT/rules .gitignore",
		"git add -f %s", "git rm -rf --cached %s", "git add -A; git commit -m next", "git switch -f other", "git switch -f main",
		"git sparse-checkout set %s", "git sparse-checkout disable", "git worktree add --detach %s", "git init -q %s", "rm -rf %s/.git",
		"git -c protocol.file.allow=always submodule add -f $PWD %s", "git submodule deinit -f --all",
		"touch %s/CACHEDIR.TAG", "touch %s/pyvenv.cfg", "touch %s/app.py",
	})
	warmed := false
	proptest.Check(t, 8, func(r *rapid.T) {
		p := newWatched(t, variedTree+start.Draw(r, "start"), rapid.SampledFrom([]string{"", "", "a"}).Draw(r, "project"))
		m := p.memo()
		for range 12 {
			warmed = warm(t, m) || warmed
			command := step.Draw(r, "step")
			command = strings.Replace(command, "%r", rule.Draw(r, "rule"), 1)
			for strings.Contains(command, "%s") {
				command = strings.Replace(command, "%s", place.Draw(r, "place"), 1)
			}
			p.sh("(" + command + ") || :")
			if err := staleness(t, p.root, m.List); err != nil {
				r.Fatalf("after %s: %v", command, err)
			}
		}
	})
	if !warmed {
		t.Error("no listing was ever recorded")
	}
}

func TestAMemoMissesNoChangeMadeWhileItIsRecorded(t *testing.T) {
	const setUp = variedTree + "git init -q; git add -f a/f.log; echo c/ >.lodeignore; echo x >a/c/f.txt; mkdir -p .git/info; echo f.txt >.git/info/exclude"
	for _, change := range []string{"rm .git/info/exclude", "rm -r .git/info", "rm .git/index", "rm .gitignore", "rm .lodeignore", "echo x >a/new.txt"} {
		p := newWatched(t, setUp, "a")
		time.Sleep(25 * time.Millisecond)
		m, began, l := p.memo(), time.Now(), &lister{root: string(p.root), trail: &trail{}}
		entries, err := p.root.listWith(t.Context(), l)
		p.sh(change)
		if _, holds := m.recall(string(m.record(t.Context(), l.trail, entries, began))); holds || err != nil {
			t.Errorf("the listing from before %s is kept (%v)", change, err)
		}
	}
}

func TestAMemoAndAWatchFollowChangesAmongDependencies(t *testing.T) {
	for _, c := range []struct{ setUp, change string }{
		{"touch b/CACHEDIR.TAG; echo '!new/' >.lodeignore", "mkdir b/a/new; echo x >b/a/new/f.txt"},
		{"mkdir -p a/node_modules/x; touch a/node_modules/x/f; echo '!new/' >.lodeignore", "mkdir a/node_modules/x/new; echo x >a/node_modules/x/new/f"},
		{"mkdir -p b/Pods/Pods.xcodeproj; touch b/Pods/f b/Pods/Pods.xcodeproj/project.pbxproj", "rm b/Pods/Pods.xcodeproj/project.pbxproj"},
		{"touch b/pyvenv.cfg", "touch b/app.py"},
		{"mkdir -p a/node_modules/x; echo '!a/node_modules/x/' >.lodeignore", "touch a/node_modules/x/f"},
	} {
		p := newWatched(t, variedTree+"git init -q; "+c.setUp, "")
		m := p.memo()
		warm(t, m)
		p.listing()
		p.listing()
		p.sh(c.change)
		if err := errors.Join(staleness(t, p.root, m.List), p.staleness()); err != nil {
			t.Errorf("after %s and %s: %v", c.setUp, c.change, err)
		}
	}
}
