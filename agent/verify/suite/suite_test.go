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

func TestTheSuitesOfAChange(t *testing.T) {
	t.Setenv("PATH", folder(t, files{"pytest": "", "python3": "", "uv": ""}))
	const (
		script = `{"scripts": {"test": "jest"}}`
		pytest = " -m pytest -q --tb=short"
		ctest  = "ctest --test-dir build --output-on-failure"
	)
	for _, c := range []struct {
		project        files
		changed        string
		want, untested string
	}{
		{files{"go.mod": "", "Makefile": "test:"}, "a.go", "go test ./...", ""},
		{files{"go.mod": "", "package.json": "\uFEFF" + script}, "a.js", "npm test", ""},
		{files{"go.mod": "", "package.json": script}, "package.json", "npm test", ""},
		{files{"go.mod": "", "package.json": script}, "data.json", "go test ./..., npm test", ""},
		{files{"go.mod": "", "my web/package.json": script}, "a.go|my web/src/a.tsx", "go test ./..., cd 'my web' && npm test", ""},
		{files{"go.mod": "", "web/package.json": script}, "web/a.css", "cd web && npm test", ""},
		{files{"go.mod": ""}, "a.go|web/a.js|a.sql", "go test ./...", "web/a.js"},
		{files{"go.mod": "", "a/go.mod": ""}, "a/b/m.go", "cd a && go test ./...", ""},
		{files{"go.mod": "", "testdata/a/go.mod": ""}, "testdata/a/m.go|testdata/b.py", "go test ./...", ""},
		{files{"go.work": "use (\n./a\n)", "a/go.mod": "", "b/go.mod": ""}, "a/m.go|b/m.go", "cd a && go test ./..., cd b && GOWORK=off go test ./...", ""},

		{files{"tests/test_a.py": ""}, "src/a.py", "python3" + pytest, ""},
		{files{"scripts/tests/test_a.py": "", "package.json": script}, "a.js", "npm test", ""},
		{files{"go.mod": "", "a/b/c/test_d.py": ""}, "a/b/c/d.py", "cd a/b/c && python3" + pytest, ""},
		{files{"setup.py": "", "lib/core/tests/test_a.py": ""}, "lib/core/a.py", "python3" + pytest, ""},
		{files{"api/pyproject.toml": "[tool.pytest]", ".venv/bin/pytest": ""}, "api/a.py", "cd api && ../.venv/bin/python" + pytest, ""},
		{files{"pytest.ini": "", "uv.lock": ""}, "a.py", "uv run python" + pytest, ""},
		{files{"manage.py": ""}, "shop/views.py", "python3 manage.py test", ""},
		{files{"pyproject.toml": ""}, "a.py", "", "a.py"},

		{files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "a.js", "", "a.js"},
		{files{"package.json": "{"}, "a.js", "", "a.js"},
		{files{"package.json": `{"devEngines": {"packageManager": [{"name": "pnpm"}]}, "scripts": {"test": "x"}}`}, "a.js", "pnpm test", ""},
		{files{"package.json": `{"packageManager": "yarn@4.1.0"}`, "package-lock.json": "", "a/package.json": script}, "a/a.js", "cd a && yarn test", ""},
		{files{"pnpm-workspace.yaml": "", "a/package.json": script}, "a/a.vue", "cd a && pnpm test", ""},
		{files{"package.json": script, "bun.lock": "", "a/package.json": "{}"}, "a/a.ts", "bun run test", ""},
		{files{"package.json": script, "site/package.json": "{}", "site/yarn.lock": ""}, "site/a.js", "npm test", "site/a.js"},

		{files{"Cargo.toml": "[workspace]", "a/Cargo.toml": ""}, "a/src/lib.rs", "cd a && cargo test --quiet --no-fail-fast", ""},
		{files{"pom.xml": ""}, "src/A.java", "mvn --quiet --batch-mode test", ""},
		{files{"pom.xml": "<module>a</module>", "mvnw": "", "a/pom.xml": "<module>b</module>", "a/b/pom.xml": ""}, "a/b/A.java",
			"./mvnw --quiet --batch-mode test --also-make --projects a/b", ""},
		{files{"settings.gradle": "", "gradlew": "", "a/build.gradle.kts": ""}, "a/A.kt", "cd a && ../gradlew --console=plain test", ""},
		{files{"composer.json": `{"scripts": {"test": ["phpunit"]}}`}, "src/A.php", "composer test", ""},
		{files{"composer.json": "{}", "phpunit.xml.dist": ""}, "src/A.php", "vendor/bin/phpunit", ""},
		{files{"Gemfile": "", "spec/a_spec.rb": ""}, "lib/a.rb", "bundle exec rspec", ""},
		{files{"Rakefile": "", "test/test_a.rb": ""}, "lib/a.rb", "rake test", ""},
		{files{"A.sln": "", "src/A/A.csproj": "", "test/B/B.csproj": "Microsoft.NET.Test.Sdk"}, "src/A/A.cs", "dotnet test A.sln", ""},
		{files{"A/A.csproj": "", "B/B.csproj": "xunit"}, "A/A.cs", "dotnet test B/B.csproj", ""},
		{files{"A.sln": "", "A/A.csproj": ""}, "A/A.cs", "", "A/A.cs"},
		{files{"mix.exs": "", "test/a_test.exs": ""}, "lib/a.ex", "mix test", ""},
		{files{"CMakeLists.txt": "include(CTest)", "src/CMakeLists.txt": "", "build/CMakeCache.txt": ""}, "src/a.cc",
			"cmake -S . -B build && cmake --build build && " + ctest, ""},
		{files{"Makefile": "all:\r\ncheck: all\r\n"}, "src/a.c", "make check", ""},
		{files{"Makefile": "test:=1\nunittest:\n"}, "a.c", "", "a.c"},
	} {
		suites, untested := suite.Tree{Root: folder(t, c.project)}.For(strings.Split(c.changed, "|"))
		if suite.Lines(suites) != c.want || strings.Join(untested, "|") != c.untested {
			t.Errorf("%s in %v: got %q, and untested %q", c.changed, c.project, suite.Lines(suites), untested)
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
