package suite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

// Lines kept around each sign of failure, and at the end, where runners sum up.
const linesBefore, linesAfter, lastLines = 3, 12, 6

// noise matches lines that report progress or success, or a runner's own stack.
var noise = anyOf(
	`^\s*$`,
	`^ok\s`, `^\?\s.*\[no test files\]`, `^\s*(=== (RUN|PAUSE|CONT|NAME)|--- (PASS|SKIP))`, `^(PASS\b|FAIL$)`, `^go: downloading`, // Go, TAP
	`^(\S+\.py )?[.sxXFE]+\s+\[\s*\d+%\]$`, `::\S+ (PASSED|SKIPPED)`, // pytest
	`^\s*[✓✔√]`, `^\s+at .*(node:|node_modules)`, `\(node:\S+\)$`, `^# (Subtest:|duration_ms|\w+ 0$)`, `^\s+(duration_ms: |---$|\.\.\.$)`, // JavaScript
	`\.\.\. (ok|ignored)$`, `^\s+(Compiling|Downloading|Downloaded|Finished) `, `^test result: ok`, `^\s+(at /rustc/|\d+: (__rustc|core|std)::)`, // Cargo, unittest
	`^\[INFO\]`, `^> Task .*(UP-TO-DATE|NO-SOURCE)$`, `^\s+at (org\.junit|org\.gradle|java\.base)`, // Maven, Gradle
	`^make.*: (Entering|Leaving) directory`,
)

// trouble matches lines that open or locate a failure.
var trouble = anyOf(
	`(?i)\b(fail(ed|ure|ures|ing)?|panic(ked)?|fatal|traceback|assert\w*)\b`, `(?i)(error|exception)\b`,
	`^E\s`, `^_{3,} .* _{3,}$`, `^\s*not ok`, `[✕✖✗●]`, `^\S+\.\w+:\d+(:\d+)?: `,
)

func anyOf(patterns ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?:" + strings.Join(patterns, ")|(?:") + ")") })
}

// Failures trims the output of a failed test run to what failed, in about tokens.
func Failures(output string, tokens int) string {
	lines := thin(slices.DeleteFunc(strings.Split(output, "\n"), noise().MatchString))
	text := strings.Join(lines, "\n")
	if textsize.EstimateTokens(text) > tokens && slices.ContainsFunc(lines, trouble().MatchString) {
		text = strings.Join(aroundTrouble(lines), "\n")
	}
	return tools.Clip(text, tokens, "Run one test with bash to see all of its output.")
}

var located = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*\S+\.\w+:\d+: `) })

// thin keeps the first few of a run of complaints from one line of a test.
func thin(lines []string) (kept []string) {
	const few = 5
	for len(lines) > 0 {
		run := 1
		for place := located().FindString(lines[0]); place != "" && run < len(lines) && strings.HasPrefix(lines[run], place); {
			run++
		}
		if run <= few+1 {
			kept = append(kept, lines[:run]...)
		} else {
			kept = append(append(kept, lines[:few]...), fmt.Sprintf("[%d more from that line]", run-few))
		}
		lines = lines[run:]
	}
	return kept
}

func aroundTrouble(lines []string) []string {
	keep := make([]bool, len(lines))
	for i, line := range lines {
		if trouble().MatchString(line) {
			for near := max(0, i-linesBefore); near <= min(i+linesAfter, len(lines)-1); near++ {
				keep[near] = true
			}
		}
	}
	var kept []string
	for i, line := range lines {
		if keep[i] || i >= len(lines)-lastLines {
			kept = append(kept, line)
		} else if i > 0 && keep[i-1] {
			kept = append(kept, "…")
		}
	}
	return kept
}
