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
		"ln libs/sub/.git/hooks/pre-push second && echo planted >> second",
		"git init -q new && git -C new config core.fsmonitor planted",
		"git init -q new && rm -r new/.git/hooks && ln -s ../planted new/.git/hooks",
		"git init -q --separate-git-dir planted new",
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
		"git -C libs/sub config user.name other && git -C libs/sub init -q && chmod -R u+w libs",
		"cp -r libs/sub kept && rm -rf libs/sub && cp -r kept libs/sub",
		"mv libs moved", "cp -r moved/sub twin", "grep -q mine moved/sub/.git/hooks/pre-push twin/.git/config", "rm -rf moved twin copy",
	} {
		if output := s.can(line); output != "" {
			t.Errorf("%s: %s", line, output)
		}
	}
}

func TestNothingIsPlantedInAnEarlierRepositoryEvenForAMoment(t *testing.T) {
	each(t, "bubblewrap namespaces", func(s *site, _ string) {
		testenv.Git(s, s.project, "init", "--quiet", "sub")
		s.cannot(
			"echo planted > sub/.git/hooks/pre-commit", "cp a.txt x && mv x sub/.git/hooks/post-merge", "ln -s ../../../a.txt sub/.git/hooks/pre-push",
			"git -C sub config core.fsmonitor planted", "git -C sub remote add origin host:planted", "echo >> sub/.git/config",
			"echo ../../planted > sub/.git/commondir", "mv sub moved && echo planted > moved/.git/hooks/pre-commit",
			"rm -r moved/.git/hooks && ln -s .. moved/.git/hooks",
		)
	})
}
