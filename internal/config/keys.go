package config

import (
	"slices"
	"strconv"
	"strings"
)

// key is one setting. Its name is that of its flag, with underscores.
type key struct {
	name     string
	kind     kind
	standard string // the flag's default, to show
	// harmless reports whether a project that is not trusted may put proposed
	// in the place of current, which is the user's value or the default.
	harmless func(proposed, current string) bool
}

// choices are the values of the settings that have only a few.
var choices = map[string][]string{
	"thinking":   {"off", "minimal", "low", "medium", "high", "xhigh", "max"},
	"permission": {"plan", "default", "accept-edits", "bypass"}, // from the strictest to the loosest
	"sandbox":    {"kernel", "docker", "podman", "none"},
	"retrieval":  {"hybrid", "bm25", "dense", "off"},
	"rerank":     {"none", "features", "cross-encoder"},
	"web_search": {"off", "searxng", "brave", "deepseek", "zai"},
}

// Choices lists the values of a flag, if it is a setting's and has only a few.
func Choices(flag string) []string { return choices[strings.ReplaceAll(flag, "-", "_")] }

var keys = []key{
	{"model", text, "", never},
	{"base_url", address, "", never},
	{"window", count, "", always},
	{"thinking", oneOf(choices["thinking"]...), "", always},
	{"fallback", list, "", never},
	{"stall_timeout", duration, "", always},
	{"permission", oneOf(choices["permission"]...), "default", noLooser},
	{"tools", filledList, "", noMoreTools},
	{"exclude_tools", list, "", noFewerExclusions},
	{"sandbox", oneOf(choices["sandbox"]...), "kernel", never},
	{"image", text, "", never},
	{"command_timeout", duration, "2m0s", always},
	{"test_command", text, "", never},
	{"no_test", boolean, "false", only("true")},
	{"test_timeout", duration, "10m0s", always},
	{"max_iterations", count, "4", always},
	{"max_turns", count, "50", always},
	{"max_tokens", count, "", noHigher},
	{"max_cost", amount, "", noHigher},
	{"retrieval", oneOf(choices["retrieval"]...), "hybrid", always},
	{"embedder", text, "default", only("default", "none")},
	{"embedder_url", text, "", never},
	{"rerank", oneOf(choices["rerank"]...), "features", only("none", "features")},
	{"rerank_url", text, "", never},
	{"rerank_model", text, "", never},
	{"remote", text, "", only("off")},
	{"repo_name", text, "", never},
	{"web_search", oneOf(choices["web_search"]...), "", only("off")},
	{"searxng_url", address, "", never},
	{"web_fetch", boolean, "false", only("false")},
	{"web_allow", list, "", never},
	{"audit", boolean, "true", never},
}

func keyNamed(name string) (key, bool) {
	if i := slices.IndexFunc(keys, func(k key) bool { return k.name == name }); i >= 0 {
		return keys[i], true
	}
	return key{}, false
}

func always(_, _ string) bool { return true }
func never(_, _ string) bool  { return false }

func only(values ...string) func(string, string) bool {
	return func(proposed, _ string) bool { return slices.Contains(values, proposed) }
}

func noLooser(proposed, current string) bool {
	return slices.Index(choices["permission"], proposed) <= slices.Index(choices["permission"], current)
}

func noMoreTools(proposed, current string) bool { return current == "" || within(proposed, current) }

func noFewerExclusions(proposed, current string) bool { return within(current, proposed) }

func noHigher(proposed, current string) bool {
	limit, err := strconv.ParseFloat(current, 64)
	n, _ := strconv.ParseFloat(proposed, 64) // its kind has checked it
	return err != nil || n <= limit
}

func within(some, all string) bool {
	return !slices.ContainsFunc(items(some), func(item string) bool { return !slices.Contains(items(all), item) })
}

func items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}
