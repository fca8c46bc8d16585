package suite_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/agent/verify/suite"
	"github.com/lode/lode/internal/testkit/testenv"
)

func run(dir, line string, env ...string) (string, error) {
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), "NO_COLOR=1", "CARGO_TARGET_DIR=target"), env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func need(t *testing.T, program string) {
	t.Helper()
	testenv.Slow(t, "it runs a toolchain")
	_, err := run(t.TempDir(), program+" --version")
	testenv.Need(t, program, err)
}

func split(after, before suite.Report) string {
	old, fresh := after.Split(before)
	text := strings.Join(suite.Names(old), ", ") + " | " + strings.Join(suite.Names(fresh), ", ")
	for _, f := range fresh {
		if f.Name == "" {
			text += " and more"
		}
	}
	return text
}

// In each project, a change moves every line, leaves exports failing, breaks
// totals, and has rounds fail in another way.
func TestOldFailuresAreToldFromNew(t *testing.T) {
	const goTests = `package shop
import "testing" PAD
func TestExports(t *testing.T) { t.Run("csv", func(t *testing.T) { t.Error("stale", t.TempDir()) }) }
func TestWorks(t *testing.T) { t.Log("error: none") }
func TestTotals(t *testing.T) { if TOTAL != 3 { t.Error("wrong") } }
func TestRounds(t *testing.T) { t.Error("got", TAX) }`
	goProject := files{"go.mod": "module shop\n", "a_test.go": goTests, "b/b_test.go": "package b PAD\nvar x int = \"\""}
	const goWant = "shop.TestExports, shop.TestExports/csv, shop/b | shop.TestTotals, shop.TestRounds"
	const nodeTests = `const {test} = require('node:test'), assert = require('assert') PAD
test('exports', () => assert.equal('old', 'new'))
test('works', () => {})
test('totals', () => assert.equal(TOTAL, 3))
test('rounds', () => assert.equal(TAX, 9))`
	for _, c := range []struct {
		needs, command string
		project        files
		want           string
	}{
		{"", "go test ./...", goProject, goWant},
		{"", "go test -v ./...", goProject, goWant},
		{"pytest", "pytest -q --tb=short", files{"test_a.py": `import pytest PAD
class TestCSV:
    @pytest.mark.parametrize("x", ["a b"])
    def test_exports(self, x, tmp_path): assert object() == tmp_path
def test_works(): pass
def test_totals(): assert TOTAL == 3
def test_rounds(): assert TAX == 9`}, "test_a.py::TestCSV::test_exports[a b] | test_a.py::test_totals, test_a.py::test_rounds"},
		{"cargo", "cargo test --quiet --no-fail-fast --lib", files{"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"", "src/lib.rs": ` PAD
#[test] fn exports() { assert_eq!("old", "new") }
#[test] fn works() {}
#[test] fn totals() { assert_eq!(TOTAL, 3) }`}, "exports | totals"},
		{"node", "node --test --test-reporter=tap", files{"a.test.js": nodeTests}, "exports | totals, rounds"},
		{"node", "node --test --test-reporter=spec", files{"a.test.js": nodeTests}, "exports | totals, rounds"},
		{"", "sh check", files{"check": "echo 'FAIL: got TAX'"}, " |  and more"},
		{"", "sh check", files{"check": "echo 'FAIL: stale'"}, " | "},
		{"", "make", files{"Makefile": "test:\n\t@false\n"}, " |  and more"},
		{"", "sh check", files{"check": "echo 'not ok 1 - exports'; echo 1..1; [ TOTAL = 3 ] || echo 'a.c:1:2: unused'"}, "exports |  and more"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			if c.needs != "" {
				need(t, c.needs)
			}
			report := func(values ...string) suite.Report {
				project := files{}
				for name, text := range c.project {
					project[name] = strings.NewReplacer(values...).Replace(text)
				}
				dir, _ := filepath.EvalSymlinks(folder(t, project))
				output, _ := run(dir, c.command)
				t.Log(output)
				return suite.Parse(output, dir)
			}
			if got := split(report(" PAD", "\n\n", "TOTAL", "4", "TAX", "2"), report(" PAD", "", "TOTAL", "3", "TAX", "1")); got != c.want {
				t.Errorf("got %q", got)
			}
		})
	}
}

// The recordings are of Jest 29, Vitest 2 and Mocha 10, around the same change.
func TestRecordedRunners(t *testing.T) {
	for runner, want := range map[string]string{
		"jest":   "test/shop.test.js › shop › exports | test/shop.test.js › shop › totals, test/shop.test.js › shop › tax › rounds",
		"vitest": "test/shop.test.js > shop > exports | test/shop.test.js > shop > totals, test/shop.test.js > shop > tax > rounds",
		"mocha":  "shop › exports | shop › totals, shop › tax › rounds",
	} {
		report := func(phase string) suite.Report {
			output, err := os.ReadFile("testdata/" + runner + "-" + phase + ".txt")
			if err != nil {
				t.Fatal(err)
			}
			return suite.Parse(string(output))
		}
		if got := split(report("after"), report("before")); got != want {
			t.Errorf("%s: got %q", runner, got)
		}
	}
}

func TestPythonInACopyDoesNotUseTheProject(t *testing.T) {
	need(t, "pytest")
	const test = "import shop\ndef test_total(): assert shop.total == 3\ndef test_old(): assert 0\n"
	for name, c := range map[string]struct{ conftest, command, want string }{
		"installed by path":      {"", "pytest -q", "test_a.py::test_old"},
		"imported by other ways": {"import sys; sys.path.insert(0, 'ROOT/src')", "pytest -q", "own files"},
		"unwatched":              {"", "PYTHONPATH=src pytest -q", "hides"},
	} {
		root, _ := filepath.EvalSymlinks(folder(t, files{"src/shop.py": "total = 4"}))
		dir, _ := filepath.EvalSymlinks(folder(t, files{"src/shop.py": "total = 3", "test_a.py": test, "conftest.py": strings.ReplaceAll(c.conftest, "ROOT", root)}))
		copied := suite.Copy{Root: root, Dir: dir}
		line, err := copied.Line(c.command)
		if err != nil {
			t.Fatal(err)
		}
		output, _ := run(dir, line, "PYTHONPATH="+root+"/src")
		report, err := copied.Report(output)
		if got := strings.Join(suite.Names(report.Failures), ", "); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %q, %v\n%s", name, got, err, output)
		}
	}
}

func TestWhatATaskIsAbout(t *testing.T) {
	goTest, pyTest := suite.Failure{Name: "shop/legacy.TestExport/csv"}, suite.Failure{Name: "tests/test_old.py::test_export[a]"}
	for task, want := range map[string][2]bool{
		"fix the failing tests":                          {true, true},
		"Make the test suite pass":                       {true, true},
		"the tests don't pass":                           {true, true},
		"CI is red":                                      {true, true},
		"why does TestExport hang?":                      {true, false},
		"Export drops a row":                             {true, false},
		"see test_old.py":                                {false, true},
		"test_export is wrong":                           {false, true},
		"add a test for TestExporter's helper":           {false, false},
		"return an error when the upload fails":          {false, false},
		"Add a flag. Ignore the failing tests.":          {false, false},
		"rename the field, but don't touch TestExport":   {false, false},
		"add a test of the password check in the legacy": {false, false},
	} {
		if got := [2]bool{suite.About(task, goTest), suite.About(task, pyTest)}; got != want {
			t.Errorf("%q: got %v", task, got)
		}
	}
}

func TestNarrow(t *testing.T) {
	dir := folder(t, files{
		"a_test.go": "", "b/b_test.go": "", "c/go.mod": "", "c/c_test.go": "", "tests/test_price.py": "", "tests/test_it's.py": "",
		"package.json": `{"scripts": {"test": "jest"}}`, "src/cart.test.ts": "", "src/tax.spec.js": "", "src/lib.rs": "", "tests/cart.rs": "", "tests/tax.rs": "",
	})
	const cargo = "cargo test --quiet --no-fail-fast"
	for _, c := range [][3]string{
		{"go test -race ./...", "b/b.go", "go test -race ./b"},
		{"go test ./...", "testdata/x/y.txt", "go test ."},
		{"go test ./...", "a.go b/b.go", ""},
		{"go test ./...", "c/c.go", ""},
		{"make gen && go test ./...", "b/b.go", ""},
		{"python3 -m pytest -q --tb=short", "shop/price.py", "python3 -m pytest -q --tb=short tests/test_price.py"},
		{"pytest", "it's.py", `pytest 'tests/test_it'\''s.py'`},
		{"pytest tests", "shop/price.py", ""},
		{"npm test", "src/cart.ts", "npm test -- src/cart.test.ts"},
		{cargo, "src/cart.rs", cargo + " --lib --test cart"},
	} {
		if got := (suite.Suite{Command: c[0]}).Narrow(t.Context(), dir, strings.Fields(c[1])); got != c[2] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}
