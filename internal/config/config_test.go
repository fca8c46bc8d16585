package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/lode/lode/internal/testkit/proptest"
	"github.com/lode/lode/internal/testkit/testenv"
)

const userFile, projectFile = "home/config.toml", "project/.lode/config.toml"

// setUp returns the project's folder.
func setUp(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for _, k := range new(Values).Table() {
		t.Setenv("LODE_"+strings.ToUpper(k.Key), "")
	}
	t.Setenv("LODE_HOME", filepath.Join(dir, "home"))
	testenv.Write(t, dir, map[string]string{"project/.git/HEAD": ""})
	testenv.Write(t, dir, files)
	return filepath.Join(dir, "project")
}

func given(s *Settings) string {
	var all []string
	for _, v := range s.List() {
		if v.Layer != Default {
			all = append(all, v.Key+"="+v.Text)
		}
	}
	return strings.Join(all, " ")
}

func TestAnUntrustedProjectOnlyTightens(t *testing.T) {
	for _, c := range []struct {
		user, project string
		taken         bool
	}{
		{"", `model = "a:b"`, false},
		{"", `fallback = ["a:b"]`, false},
		{"", `base_url = "http://localhost:1"`, false},
		{"", `embedder_url = "http://localhost:1"`, false},
		{"", `rerank_url = "http://localhost:1"`, false},
		{"", `embedder = "openai:x"`, false},
		{"", `embedder = "none"`, true},
		{"", `sandbox = "none"`, false},
		{`sandbox = "docker"`, `image = "x"`, false},
		{"", `test_command = "x"`, false},
		{"", `profiles.openai.base_url = "http://localhost:1"`, false},
		{"", `permission = "accept-edits"`, false},
		{"", `permission = "plan"`, true},
		{`permission = "plan"`, `permission = "default"`, false},
		{`tools = ["read"]`, `tools = ["read", "bash"]`, false},
		{`tools = ["read", "bash"]`, `tools = ["read"]`, true},
		{`exclude_tools = ["bash"]`, `exclude_tools = []`, false},
		{`exclude_tools = ["bash"]`, `exclude_tools = ["edit", "bash"]`, true},
		{`no_test = true`, `no_test = false`, false},
		{`max_cost = 2`, `max_cost = 10`, false},
		{`max_cost = 2`, `max_cost = 0.5`, true},
	} {
		dir := setUp(t, map[string]string{userFile: c.user})
		state := func() string {
			s := Load(dir, nil)
			return fmt.Sprint(given(s), len(s.Profiles), s.Problems)
		}
		before := state()
		testenv.Write(t, dir, map[string]string{".lode/config.toml": c.project})
		if after := state(); (after != before) != c.taken {
			t.Errorf("%s over %q gave %s", c.project, c.user, after)
		}
		if err := Load(dir, nil).Project.Grant(); err != nil || state() == before {
			t.Errorf("%s is ignored though trusted: %v", c.project, err)
		}
	}
}

func TestSettingsAddedAfterTrustNeedItAgain(t *testing.T) {
	dir := setUp(t, nil)
	if err := Load(dir, nil).Project.Grant(); err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, dir, map[string]string{".lode/config.toml": `test_command = "x"`})
	if s := Load(dir, nil); s.Project.Trust() != Lapsed || given(s) != "" {
		t.Errorf("%s: %s", s.Project.Trust(), given(s))
	}
}

func TestTheUsersFileIsNoProjectFile(t *testing.T) {
	dir := setUp(t, map[string]string{projectFile: `test_command = "x"`})
	t.Setenv("LODE_HOME", filepath.Join(dir, ".lode"))
	if s := Load(dir, nil); s.Project.NeedsTrust != nil || given(s) != "test_command=x" {
		t.Errorf("%v, %s", s.Project.NeedsTrust, given(s))
	}
}

func TestTheHigherLayerWinsAConflict(t *testing.T) {
	const endpoint = "model = 'a:x'\nbase_url = 'http://localhost:1'"
	for _, c := range []struct{ user, flag, want string }{
		{`test_command = "x"`, "no-test=true", "no_test=true"},
		{`no_test = true`, "test-command=x", "test_command=x"},
		{`permission = "plan"`, "yes=true", ""},
		{`permission = "plan"`, "yes=false", "permission=plan"},
		{`tools = "read"`, "no-tools=true", ""},
		{`exclude_tools = ["bash", "edit"]`, "tools=bash", "tools=bash exclude_tools=edit"},
		{`rerank_url = "http://localhost:1"`, "rerank=none", "rerank=none"},
		{`rerank = "none"`, "rerank-url=u", "rerank_url=u"},
		{"sandbox = 'docker'\nimage = 'x'", "sandbox=none", "sandbox=none"},
		{endpoint, "model=b:x", "model=b:x"},
		{endpoint, "model=a:y", "model=a:y base_url=http://localhost:1"},
	} {
		name, value, _ := strings.Cut(c.flag, "=")
		key := strings.ReplaceAll(name, "-", "_")
		typed, err := new(Values).Lookup(key).parse(value)
		must(t, err)
		if got := given(Load(setUp(t, map[string]string{userFile: c.user}), Overrides{key: typed})); got != c.want {
			t.Errorf("--%s over %s gave %q", c.flag, c.user, got)
		}
	}
}

func TestFaultsAreNamedWithTheirLine(t *testing.T) {
	const profile = "[profiles.p]\nbase_url = 'http://localhost:1'\n"
	for content, want := range map[string]string{
		"\nmax-turns = 1":                        `:2: unknown key "max-turns"; write max_turns`,
		"test_command = '''\nx = 1\n'''\nx = 1":  `:4: unknown key "x"`,
		"\n\n[[plugins]]\na = 1":                 `:3: unknown key "plugins"`,
		"api_key = 'sk-hunter'":                  "lode login",
		"\nmodel = sk-hunter":                    ":2: not valid TOML",
		"window = 1\nwindow = 2":                 ":2: not valid TOML",
		"max_turns = 1.5":                        ":1: max_turns must be a whole number",
		"max_cost = nan":                         ":1: max_cost must be",
		"tools = []":                             "at least one",
		"profiles = 3":                           ":1: profiles must be a table",
		"[profiles.p]":                           `:1: the profile "p" has no base_url`,
		profile + "model = 'a:b'":                ":3: unknown key \"profiles.p.model\"; settings go above",
		profile + "key_variable = 'sk_hunter'":   ":3: profiles.p.key_variable must be the name of a variable",
		profile + "\nmodels = {m = {windw = 1}}": `:4: unknown key "profiles.p.models.m.windw"`,
		profile + "[profiles.p.models.v1.5]":     ":3: unknown key \"profiles.p.models.v1.5\"; a model's name that has a dot",
		strings.Repeat("#", maxFile+1):           "limit of 1 MiB",
	} {
		got := fmt.Sprint(Load(setUp(t, map[string]string{userFile: content}), nil).Problems)
		if !strings.Contains(got, want) || strings.Contains(got, "hunter") {
			t.Errorf("%.60q gave %s, want %s", content, got, want)
		}
	}
}

func TestAPipeIsNotWaitedOn(t *testing.T) {
	dir := setUp(t, map[string]string{"project/.lode/x": ""})
	for _, name := range []string{".lode/config.toml", ".env"} {
		if err := syscall.Mkfifo(filepath.Join(dir, name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s := Load(dir, nil)
	if key, _ := s.Key("p", "LODE_TEST_KEY"); key != "" || !strings.Contains(fmt.Sprint(s.Problems), "not a regular file") {
		t.Errorf("%q, %v", key, s.Problems)
	}
}

func TestEncodingsGiveTheSameSettings(t *testing.T) {
	const content = "max_turns = 3\r\n[profiles.p]\r\nbase_url = 'http://localhost:1'\r\nmodels.'m.1' = {window = 9_000, input_price = 0, vision = true}\r\n"
	for _, saved := range []string{"\ufeff" + content, "\xff\xfe" + strings.Join(strings.Split(content, ""), "\x00") + "\x00"} {
		s := Load(setUp(t, map[string]string{userFile: saved}), nil)
		m := s.Profiles["p"].Models["m.1"]
		if given(s) != "max_turns=3" || m.Window != 9000 || !m.Vision || m.InputPrice == nil || m.OutputPrice != nil {
			t.Errorf("%s, %+v, %v", given(s), m, s.Problems)
		}
	}
}

func TestEveryFaultHasALineOfTheFile(t *testing.T) {
	dir := setUp(t, nil)
	lines := rapid.SampledFrom([]string{"", "# c", "x = 1", "a.b.c.d.e.f.g = {h = 1}", "[profiles]", "[profiles.p]", "[[profiles.q]]", `[profiles."".models.m]`,
		"models = {m = {window = 'x'}}", "models = [{a = 1}]", "window = [\n1]", "base_url = 1979-05-27", `"\u0061" = 1`, "tools = [1]"})
	proptest.Check(t, 200, func(r *rapid.T) {
		content := strings.Join(rapid.SliceOfNDistinct(lines, 1, 6, rapid.ID).Draw(r, "lines"), "\n")
		testenv.Write(t, dir, map[string]string{".lode/config.toml": content})
		for _, problem := range Load(dir, nil).Problems {
			_, at, _ := strings.Cut(problem.Source, "config.toml:")
			var line int
			if _, err := fmt.Sscan(at, &line); err != nil || line < 1 || line > strings.Count(content, "\n")+1 {
				r.Fatal(problem)
			}
		}
	})
}

func TestDotenv(t *testing.T) {
	got := parseDotenv("# A=no\nexport B = b # c\nC='c#$' # d\nnonsense\nD=\"one\nB=two\"\nE=${X}\nF=f=#f\nG= # none\nH=\"open\nI=i")
	want := map[string]string{"B": "b", "C": "c#$", "D": "one\nB=two", "E": "", "F": "f=#f", "G": "", "H": "", "I": "i"}
	if !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTheNearestDotenvGivesAKey(t *testing.T) {
	dir := setUp(t, map[string]string{".env": "T_C=above", "project/.env": "T_A=top\r\nT_B=top\r\n", "project/sub/.env": "\ufeffT_A=near"})
	s := Load(filepath.Join(dir, "sub"), nil)
	for variable, want := range map[string]string{"T_A": "near", "T_B": "top", "T_C": ""} {
		if key, _ := s.Key("p", variable); key != want || os.Getenv(variable) != "" {
			t.Errorf("%s is %q", variable, key)
		}
	}
}

func TestLoginsLoseNothing(t *testing.T) {
	dir := setUp(t, nil)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if _, err := Login(fmt.Sprint("p", i), "k"); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if logins := Load(dir, nil).Report().Logins; len(logins) != 8 {
		t.Errorf("kept %v", logins)
	}
	home, _ := Home()
	if info, err := os.Stat(home); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("home: %v, %v", info, err)
	}
	for content, want := range map[string]string{`{"entries": {"p": "k"`: "damaged", `{"version": 2}`: "newer"} {
		testenv.Write(t, home, map[string]string{credentialsFile: content})
		_, err := Login("q", "k")
		if after, _ := os.ReadFile(filepath.Join(home, credentialsFile)); !strings.Contains(fmt.Sprint(err), want) || string(after) != content {
			t.Errorf("%v, and left %s", err, after)
		}
	}
}
