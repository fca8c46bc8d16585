package suite_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/agent/verify/suite"
	"github.com/lode/lode/internal/text/textsize"
)

type files = map[string]string

func folder(t *testing.T, contents files) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range contents {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestDetect(t *testing.T) {
	t.Setenv("PATH", folder(t, files{"go": "", "pytest": "", "python3": "", "npm": "", "cargo": "", "mvn": "", "make": ""}))
	for _, c := range []struct {
		project files
		want    string
	}{
		{files{"go.mod": "", "Makefile": "test:"}, "go test ./..."},
		{files{"tests/test_a.py": ""}, "python3 -m pytest -q --tb=short"},
		{files{"pyproject.toml": "[tool.pytest.ini_options]", ".venv/bin/pytest": ""}, ".venv/bin/python -m pytest -q --tb=short"},
		{files{"pyproject.toml": "", "package.json": "\uFEFF" + `{"scripts": {"test": "jest"}}`}, "npm test"},
		{files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "no test command was found"},
		{files{"package.json": "{"}, "no test command was found"},
		{files{"Cargo.toml": ""}, "cargo test --quiet --no-fail-fast"},
		{files{"pom.xml": ""}, "mvn --quiet --batch-mode test"},
		{files{"build.gradle.kts": "", "gradlew": ""}, "./gradlew --console=plain test"},
		{files{"build.gradle": ""}, "gradle is not installed"},
		{files{"build.gradle": "", "Makefile": "all:\r\ncheck: all\r\n"}, "make check"},
		{files{"Makefile": "test:=1\nunittest:\n"}, "no test command was found"},
	} {
		if found, reason := suite.Detect(folder(t, c.project)); found.Command+reason != c.want {
			t.Errorf("%v: got %q, %q", c.project, found.Command, reason)
		}
	}
}

func TestFailuresOfARealGoRun(t *testing.T) {
	source := "package a\nimport \"testing\"\n"
	for i := range 200 {
		body := ""
		if i == 100 {
			body = `t.Error("got 3, want 4")`
		}
		source += fmt.Sprintf("func Test%d(t *testing.T) { %s }\n", i, body)
	}
	cmd := exec.Command("go", "test", "-v", "./...")
	cmd.Dir = folder(t, files{"go.mod": "module a\n", "a_test.go": source})
	output, _ := cmd.CombinedOutput()
	got := suite.Failures(string(output), 1000)
	if !strings.Contains(got, "a_test.go:103: got 3, want 4\n--- FAIL: Test100") || strings.Count(got, "\n") > 3 {
		t.Errorf("got:\n%s", got)
	}
}

func TestAFailureAmidChatterIsKept(t *testing.T) {
	chatter := strings.Repeat("connecting to the database\n", 3000)
	got := suite.Failures(chatter+"E   assert 3 == 4\n"+chatter+"1 of 90 went wrong\n", 300)
	if !strings.Contains(got, "assert 3 == 4") || !strings.HasSuffix(got, "1 of 90 went wrong") || textsize.EstimateTokens(got) > 300 {
		t.Errorf("got:\n%s", got)
	}
}

func TestARunnersOwnStackIsLeftOut(t *testing.T) {
	const node = "not ok 2 - half\n  ---\n  duration_ms: 5.8\n    half (m.test.js:3:16)\n    Test.run (node:internal/test_runner/test:796:25)\n# todo 0\n"
	const rust = "   1: core::panicking::panic_fmt\n      at /rustc/5980/library/core/src/panicking.rs:80:14\n      at ./src/lib.rs:2:17\n"
	if got := suite.Failures(node+rust, 1000); got != "not ok 2 - half\n    half (m.test.js:3:16)\n      at ./src/lib.rs:2:17" {
		t.Errorf("got:\n%s", got)
	}
}
