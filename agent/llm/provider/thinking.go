package provider

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/config"
)

// family is how some models think, whoever serves them, where the catalog is wrong or silent.
type family struct {
	models string // a regular expression
	levels string // "none" among them means that thinking can be turned off
	// usual is asked for when the user names no level. These models would otherwise not think, or not show it.
	usual llm.Thinking
}

// families is searched in order.
var families = []family{
	{models: `gpt-oss`, levels: "low medium high"},
	{models: `gpt-5-pro`, levels: "high"},
	{models: `gpt-5\.\d-pro`, levels: "medium high xhigh"},
	{models: `gpt-5(\.1)?-codex(-mini)?$`, levels: "low medium high"},
	{models: `gpt-5\.\d-codex`, levels: "low medium high xhigh"},
	{models: `gpt-5(-mini|-nano)?(-20|$)`, levels: "minimal low medium high"},
	{models: `gpt-5\.1(-20|$)`, levels: "none low medium high", usual: "medium"},
	{models: `gpt-5\.[245](-mini|-nano)?(-20|$)`, levels: "none low medium high xhigh", usual: "medium"},
	{models: `gpt-6(\.\d)?-astra|gpt-6\.\d-sol`, levels: "low medium high xhigh max"},
	{models: `claude-(fable|mythos|(opus|sonnet)-5[.-]5)`, levels: "low medium high xhigh max", usual: llm.UsualThinking},
	{models: `claude-[a-z]+-[5-9]`, levels: "none low medium high xhigh max", usual: llm.UsualThinking},
	{models: `gemini-(2\.5-pro|3\.[7-9]|[4-9])`, levels: "low medium high"},
	{models: `glm-5\.2`, levels: "none high max"},
	{models: `glm-5\.[3-9]`, levels: "low high max"},
}

// commonLevels are taken by nearly every model that thinks.
var commonLevels = []string{"low", "medium", "high"}

// familyOf gives the zero value for a model of no known family.
func familyOf(name string) family {
	for _, f := range families {
		if regexp.MustCompile(f.models).MatchString(strings.ToLower(name)) {
			return f
		}
	}
	return family{}
}

// thinking is the model's own level that is nearest to the one asked for. It is
// empty if the model cannot think, since asking it to is an error.
func (f facts) thinking(asked string) llm.Thinking {
	levels := f.levels
	switch {
	case asked == "" || f.known && !f.thinks:
		return ""
	case asked == "off" && (levels == nil || slices.Contains(levels, "none")):
		return llm.NoThinking
	case levels == nil:
		levels = commonLevels
	}
	distance := func(level string) int {
		d := slices.Index(config.ThinkingLevels, level) - slices.Index(config.ThinkingLevels, asked)
		if !slices.Contains(config.ThinkingLevels, level) {
			return len(config.ThinkingLevels)
		}
		return max(d, -d)
	}
	return llm.Thinking(slices.MinFunc(levels, func(a, b string) int { return distance(a) - distance(b) }))
}

// levelsToTry lists what to ask of the model in a format, best first. The later ones are
// for a model that turns out to refuse the first, and the last always asks for nothing.
func (e endpoint) levelsToTry(name, format string, f facts, asked string) []llm.Thinking {
	family := familyOf(name)
	canStop := format == anthropicFormat || e.dialect.HasThinkingSwitch() // whatever levels the catalog lists
	switch {
	case f.canStopThinking != nil: // the server's word comes first
		canStop = *f.canStopThinking
		if !canStop && f.levels == nil {
			f.levels = commonLevels
		}
	case family.levels != "":
		f.levels, canStop = strings.Fields(family.levels), false
	}
	var levels []llm.Thinking
	switch nearest := f.thinking(asked); {
	case asked == "" && family.usual != "" && (format == responsesFormat || format == anthropicFormat):
		levels = append(levels, family.usual)
	case asked == "" && format == responsesFormat && (f.thinks || !f.known || family.levels != ""):
		levels = append(levels, llm.UsualThinking)
	case nearest == "":
	case asked == "off":
		if canStop {
			levels = append(levels, llm.NoThinking)
		}
		levels = append(levels, nearest, f.thinking("minimal"), "low")
	default:
		levels = append(levels, nearest, facts{}.thinking(asked))
	}
	return slices.Compact(append(levels, ""))
}

// takesEffort reports whether a model in Anthropic's format takes a level of effort, and not a budget of tokens.
func takesEffort(name string, f facts) bool {
	if f.adaptive != nil {
		return *f.adaptive
	}
	const beforeEffort = `claude-(3|[a-z]+-4([.-][0-5]\b|-20|$))`
	return slices.Contains(f.levels, "max") || strings.Contains(name, "claude") && !regexp.MustCompile(beforeEffort).MatchString(name)
}

// ThinkingLevels are those that the user may ask for, least first.
func ThinkingLevels() []string { return slices.Clone(config.ThinkingLevels) }
