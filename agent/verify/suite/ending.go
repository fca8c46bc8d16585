package suite

import (
	"strings"

	"github.com/lode/lode/internal/text/textsize"
)

// FoundNoTests reports whether a run that ended so has tested nothing.
func (s Suite) FoundNoTests(exitCode int, output string) bool {
	if s.kind == nil {
		return false // the user's own command means what its exit code says
	}
	return exitCode == 0 && MatchedNoTest(output) || exitCode != 0 && exitCode == s.kind.noTestsCode
}

var (
	emptyRun = anyOf(
		`\[no tests to run\]`, `\[no test files\]`, `^test result: ok\. 0 passed`, `^(#|ℹ) tests 0$`, `^No tests (were found|executed|found)`,
		`^0 (examples|runs|tests),`, `^Ran 0 tests`, `^There are no tests to run`,
	)
	passedRun = anyOf(`^ok\s`, `^test result: ok\.`, `^(#|ℹ) tests [1-9]`, `^\s*Tests:? +[1-9]`, `^[1-9]\d* (examples?|runs|tests?|passed)\b`)
)

// MatchedNoTest reports whether a runner that succeeds when it finds no test, as most do, has done just that.
func MatchedNoTest(output string) (empty bool) {
	warned := false // go test without a package says it ahead of its "ok"
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		passed := passedRun().MatchString(line)
		switch {
		case strings.HasPrefix(line, "testing: warning: no tests to run"):
			warned = true
		case passed && warned, emptyRun().MatchString(line):
			empty, warned = true, false
		case passed:
			return false
		}
	}
	return empty
}

// unready matches what shells and runners say of a program or package that is not installed.
var unready = anyOf(
	`: (command )?not found$`, `^(\S*sh|make\S*|env): .*: No such file or directory$`, `^bundler: command not found`,
	`No module named '?(pytest|django)'?$`, `Couldn't import Django`, `^error: Failed to (spawn|fetch|download|prepare)`, `^\s*× Failed to download`, // Python
	`node_modules missing`, `Couldn't find the node_modules state file`, `EBADDEVENGINES`, `Cannot find module '\S*/node_modules/`, // JavaScript
	`^go: download go\S+ for `, `^go: go\.mod requires go >=`, `\bdial (tcp|udp)\b`, `module lookup disabled`, // Go
	`^error: failed to (get|download) `, `^error: rustup could not choose`, `^error: toolchain .* is not installed`, // Cargo
	`JAVA_HOME.* is not (set|defined)`, `UnknownHostException`, `Could not transfer artifact`, `or one of its dependencies could not be resolved`, // Java
	`Could not find .* in (locally installed gems|any of the sources)`, `Bundler::GemNotFound`, `^Unchecked dependencies`, // Ruby, Elixir
	`error NU1301`, `No \.NET SDKs were found`, `No CMAKE_\w+_COMPILER could be found`,
)

// WhyNotStarted gives a runner's own words for why it could not get as far as
// running a test. It is empty if the run did get so far, or may have.
func (r Report) WhyNotStarted() string {
	if r.ExitCode == 0 || len(Names(r.Failures)) > 0 {
		return ""
	}
	for _, line := range r.lines {
		if line = strings.TrimSpace(line); unready().MatchString(line) {
			return textsize.Head(shellPrefix().ReplaceAllString(line, ""), 200)
		}
	}
	if r.ExitCode == 127 {
		return "a program was not found"
	}
	return ""
}

var shellPrefix = anyOf(`^\S*sh: (line )?(\d+: )?`)
