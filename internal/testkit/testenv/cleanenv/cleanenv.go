// Package cleanenv takes the developer's own settings out of the environment before any test runs, and keeps
// the tests from reaching a hosted service.
// Package testenv imports it. The tests of a package that reads the environment import one of the two.
package cleanenv

import (
	"os"
	"path"
	"slices"
	"strings"
)

// settings are the variables that change what lode or its git does. Those of toolchains, proxies and mirrors stay.
const settings = `LODE LODE_* OTEL_* TRACEPARENT TRACESTATE *_KEY *_TOKEN *_SECRET *_PASSWORD
	OLLAMA_* GH_* GITHUB_* GIT_* XDG_CONFIG_HOME XDG_DATA_HOME
	NO_COLOR CLICOLOR* COLORTERM COLORFGBG XTERM_VERSION EDITOR VISUAL BROWSER CDPATH`

// kept say where the tests' servers and data are.
const kept = `LODE_TEST_* GIT_SSL_* GIT_EXEC_PATH`

func init() {
	// Only go test passes this flag. A test that runs its own binary has chosen the child's environment.
	if slices.Contains(os.Args, "-test.paniconexit0") {
		clean()
	}
}

func clean() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); matches(settings, name) && !matches(kept, name) {
			_ = os.Unsetenv(name) // fails only for a malformed name
		}
	}
}

func matches(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // the patterns are valid
		return ok
	})
}
