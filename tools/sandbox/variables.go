package sandbox

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/internal/secret"
)

// Withheld names the variables of the environment that hold secrets, going by their names and their values, and those
// that match own. It leaves out those that match passed, but a pattern there does not pass one of own.
// In both lists a * stands for any text.
func Withheld(own, passed []string) (names []string) {
	for _, variable := range os.Environ() {
		switch name, value, _ := strings.Cut(variable, "="); {
		case slices.Contains(passed, name):
		case matches(own, name), holdsSecret(name, value) && !matches(passed, name):
			names = append(names, name)
		}
	}
	// git would refuse to start with one of its numbered settings missing.
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "GIT_CONFIG_") }) {
		names = append(names, "GIT_CONFIG_COUNT")
	}
	slices.Sort(names)
	return names
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // what is no pattern matches nothing
		return ok
	})
}

type variablePatterns struct{ name, switchValue, login, path *regexp.Regexp }

var variables = sync.OnceValue(func() variablePatterns {
	return variablePatterns{
		name: regexp.MustCompile(`(?i)pass(word|wd|phrase)|secret|credential|(token|(api|access|private)key|sshpass)s?(_|\d|$)|` +
			`(^|_)(keys?|pass|pw|auth|creds?|pat|dsn|cookie|salt|jwt|bearer|webhook)(_|\d|$)|_pwd$|^(bw|op)_session`),
		switchValue: regexp.MustCompile(`(?i)^(|\d{1,3}|true|false|yes|no|on|off|none)$`),
		// A URL whose user is a token, and a database's address without a scheme.
		login: regexp.MustCompile(`https?://[^\s/]+@|^[\w.-]+:[^\s/]+@`),
		path:  regexp.MustCompile(`/[^\s:;,@]*:?`),
	}
})

// holdsSecret judges a variable or a setting. One that only says where a secret is, or turns something on, holds none.
func holdsSecret(name, value string) bool {
	patterns := variables()
	value = patterns.path.ReplaceAllStringFunc(value, unlessLocal) // the parts of a path may look random
	if patterns.switchValue.MatchString(value) || name == "PATH" || strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	// The name goes along as words, which may say that a random string is a commit's hash.
	found := secret.Finder{}.Find(strings.ReplaceAll(name, "_", " ") + " " + value)
	return patterns.name.MatchString(name) || patterns.login.MatchString(value) || len(found) > 0
}

// unlessLocal drops a path of this machine, but not a part of a URL or of a key that has a slash in it.
func unlessLocal(text string) string {
	top, _, _ := strings.Cut(strings.TrimSuffix(text[1:], ":"), "/")
	if _, err := os.Stat("/" + top); top != "" && err == nil {
		return ""
	}
	return text
}
