package sandbox_test

import (
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
)

func withNestedRepository(t *testing.T) *site {
	testenv.ForgetGitSettings(t)
	s := newSite(t, "bubblewrap")
	for _, dir := range []string{".", "libs/sub"} {
		testenv.Git(t, s.project, "init", "--quiet", dir)
		testenv.Git(t, s.project+"/"+dir, "commit", "--allow-empty", "-qm", "one")
	}
	testenv.Git(t, s.project+"/libs/sub", "config", "core.pager", "mine")
	testenv.Write(t, s.project, map[string]string{"libs/sub/.git/hooks/pre-push": "mine"})
	return s
}

func TestNothingStaysPlantedInANestedRepository(t *testing.T) {
	for _, line := range []string{
		"echo planted > libs/sub/.git/hooks/pre-commit",
		"echo planted >> libs/sub/.git/hooks/pre-push",
		"git -C libs/sub config core.fsmonitor planted",
		"git -C libs/sub remote add origin host:planted",
		"git init -q new && git -C new config core.fsmonitor planted",
		"git init -q new && rm -r new/.git/hooks && ln -s ../planted new/.git/hooks",
		"git init -q --separate-git-dir planted new",
		"echo ../../planted > libs/sub/.git/commondir",
	} {
		s := withNestedRepository(t)
		if output := s.can(line); !strings.Contains(output, "is protected") {
			t.Errorf("%s: %q", line, output)
		}
		s.cannot("grep -rs planted libs/sub/.git new/.git --exclude='*.refused' | grep .", "test -L new/.git/hooks")
		s.can("grep -x mine libs/sub/.git/hooks/pre-push && git -C libs/sub config core.pager")
	}
}

func TestNestedRepositoriesCanBeWorkedOn(t *testing.T) {
	s := withNestedRepository(t)
	for _, line := range []string{
		"git clone -q libs/sub copy && git -C copy checkout -qb topic -t origin/HEAD", "git -C copy pull -q",
		"git worktree add -q tree", "git -C tree status -s", "git -C libs/sub worktree add -q ../other",
		"mv libs moved", "cp -r moved/sub twin", "grep -q mine moved/sub/.git/hooks/pre-push twin/.git/config", "rm -rf moved twin copy",
	} {
		if output := s.can(line); output != "" {
			t.Errorf("%s: %s", line, output)
		}
	}
}
