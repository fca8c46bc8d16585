// Package suite knows about a project's tests: which command runs them,
// what their output says has failed, and whether it failed before a change.
//
// Its names may change in any release.
package suite

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Suite is a way to run a project's tests.
type Suite struct {
	Command string
	// NoTestsCode, unless 0, is the exit code for having found nothing to run.
	NoTestsCode int
}

// cargoTest goes on after a failure, so that an old one hides no new one.
const cargoTest = "cargo test --quiet --no-fail-fast"

// project is the folder in which tests are looked for.
type project string

// detectors come in order of preference. Each returns a command, or "".
var detectors = []struct {
	command     func(project) string
	noTestsCode int
}{
	{command: marked("go test ./...", "go.mod")},
	{command: pytest, noTestsCode: 5},
	{command: npm},
	{command: marked(cargoTest, "Cargo.toml")},
	{command: wrapped("mvnw", "mvn", "--quiet --batch-mode test", "pom.xml")},
	{command: wrapped("gradlew", "gradle", "--console=plain test", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")},
	{command: makeTarget},
}

// Detect finds the suite of the project in dir. If there is none that can run,
// the Suite is empty and the string says why.
func Detect(dir string) (Suite, string) {
	reason := "no test command was found"
	for _, d := range detectors {
		command := d.command(project(dir))
		if command == "" {
			continue
		}
		program, _, _ := strings.Cut(command, " ")
		if strings.Contains(program, "/") || installedIn(program) != "" {
			return Suite{command, d.noTestsCode}, ""
		}
		reason = program + " is not installed"
	}
	return Suite{}, reason
}

func marked(command string, markers ...string) func(project) string {
	return func(p project) string {
		if p.has(markers...) {
			return command
		}
		return ""
	}
}

// wrapped prefers the wrapper script with which a project pins its build tool.
func wrapped(wrapper, program, arguments string, markers ...string) func(project) string {
	return func(p project) string {
		if p.canRun(wrapper) {
			return marked("./"+wrapper+" "+arguments, markers...)(p)
		}
		return marked(program+" "+arguments, markers...)(p)
	}
}

func pytest(p project) string {
	configured := p.has("pytest.ini", "conftest.py") || strings.Contains(p.read("pyproject.toml"), "[tool.pytest") ||
		strings.Contains(p.read("setup.cfg"), "[tool:pytest]") || strings.Contains(p.read("tox.ini"), "[pytest]")
	if !configured && !p.has("test_*.py", "*_test.py", "test*/test_*.py", "test*/*_test.py", "test*/*/test_*.py", "*/tests/test_*.py") {
		return ""
	}
	// Through the interpreter, pytest can import a project that is not installed.
	for _, env := range []string{".venv", "venv"} {
		if p.canRun(env + "/bin/pytest") {
			return env + "/bin/python -m pytest -q --tb=short"
		}
	}
	if dir := installedIn("pytest"); dir != "" && dir == installedIn("python3") {
		return "python3 -m pytest -q --tb=short"
	}
	return "pytest -q --tb=short"
}

func npm(p project) string {
	var manifest struct{ Scripts struct{ Test string } }
	if json.Unmarshal([]byte(p.read("package.json")), &manifest) != nil {
		return ""
	}
	if script := manifest.Scripts.Test; script == "" || strings.Contains(script, "no test specified") {
		return ""
	}
	return "npm test"
}

func makeTarget(p project) string {
	rules := "\n" + p.read("GNUmakefile") + "\n" + p.read("makefile") + "\n" + p.read("Makefile")
	for _, target := range []string{"test", "check"} {
		if strings.Contains(rules, "\n"+target+":") && !strings.Contains(rules, "\n"+target+":=") {
			return "make " + target
		}
	}
	return ""
}

func (p project) has(patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		found, _ := fs.Glob(os.DirFS(string(p)), pattern)
		return found != nil
	})
}

func (p project) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(string(p), name))
	return err == nil
}

// read returns "" for anything but a readable, regular file.
func (p project) read(name string) string {
	path := filepath.Join(string(p), name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimPrefix(string(data), "\uFEFF")
}

func (p project) canRun(name string) bool {
	info, err := os.Stat(filepath.Join(string(p), name))
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// installedIn is the folder on PATH that holds program, or "".
func installedIn(program string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		return ""
	}
	return filepath.Dir(path)
}
