package config

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
)

// version1 copies a user's folder and a project that is trusted there, as the first release had them.
func version1(t *testing.T) (home, project string) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	home, project = filepath.Join(dir, "home"), filepath.Join(dir, "project")
	t.Setenv("LODE_HOME", home)
	err = cmp.Or(err, os.CopyFS(dir, os.DirFS("testdata/v1")), os.Chmod(filepath.Join(home, credentialsFile), 0o600))
	trust, unread := os.ReadFile(filepath.Join(home, trustFile))
	if err := cmp.Or(err, unread); err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, home, map[string]string{trustFile: strings.ReplaceAll(string(trust), "/project", project)})
	return home, project
}

func TestSettingsTrustAndKeysOfVersion1StillOpen(t *testing.T) {
	_, project := version1(t)
	s := Load(project, nil)
	if s.Problems != nil || s.MaxCost != 0.5 || s.Profiles["office"].Models["coder"].Window != 32000 || len(s.Servers()) != 2 {
		t.Errorf("problems %v, profiles %v, servers %v", s.Problems, s.Profiles, s.Servers())
	}
	if s.Project.Trust() != Trusted || s.TestCommand != "make check" {
		t.Errorf("the project is %s, with the test command %q", s.Project.Trust(), s.TestCommand)
	}
	if key, _ := s.Key("office"); key != "a-made-up-key" {
		t.Errorf("the key is %q", key)
	}
}

func TestNewerFilesAreRefusedByNameAndKept(t *testing.T) {
	home, project := version1(t)
	files := map[string]string{"config.toml": "version = 2\nmax_turns = 7\n", trustFile: `{"version": 2, "entries": []}`}
	testenv.Write(t, home, files)
	s := Load(project, nil)
	if len(s.Problems) != 1 || s.MaxTurns == 7 || s.Project.Trust() != Untrusted {
		t.Fatalf("problems %v, max_turns %d, %s", s.Problems, s.MaxTurns, s.Project.Trust())
	}
	_, saving := SaveModel("office:other")
	for _, err := range []error{s.Problems[0], saving, s.Project.Grant()} {
		if err == nil || !strings.Contains(err.Error(), home) || !strings.Contains(err.Error(), "format 2") {
			t.Errorf("got %v", err)
		}
	}
	for name, want := range files {
		if got, _ := os.ReadFile(filepath.Join(home, name)); string(got) != want {
			t.Errorf("%s is now %q", name, got)
		}
	}
}

func TestAVersionIsAWholeNumber(t *testing.T) {
	home, project := version1(t)
	for _, version := range []string{"0", "'1'", "1.5"} {
		testenv.Write(t, home, map[string]string{"config.toml": "version = " + version})
		if problems := Load(project, nil).Problems; len(problems) != 1 || problems[0].Message != "version must be 1, or left out" {
			t.Errorf("%s: %v", version, problems)
		}
	}
}
