package config

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Values holds each setting in its own type. A field is zero if nothing sets it and it has no default.
// To add a setting, add its field here and its row to [Values.Table].
type Values struct {
	Model, BaseURL, Thinking string
	Window                   int
	Fallback                 []string
	StallTimeout             time.Duration

	Permission          string
	Tools, ExcludeTools []string
	Yes, NoTools        bool
	Allow, Deny         []string // rules for commands

	Sandbox, Image                        string
	SandboxRead, SandboxWrite, SandboxEnv []string
	CommandTimeout                        time.Duration

	TestCommand   string
	NoTest        bool
	TestTimeout   time.Duration
	MaxIterations int

	MaxTurns, MaxTokens int
	MaxCost             float64

	Retrieval                      string
	Embedder, EmbedderURL          string
	Rerank, RerankURL, RerankModel string
	Remote, RepoName               string

	WebSearch  string // empty if searching is off
	SearxngURL string
	WebFetch   bool
	WebAllow   []string

	Audit bool
}

// Setting is a row of [Values.Table].
type Setting struct {
	Key     string // in a file; the names of its flag and its variable follow from it
	Field   any    // points into the Values; its type decides how a value is parsed
	Default any    // nil for the zero value
	Choices []string
	Group   Group  // empty if it has no flag
	Short   string // its flag's letter
	Help    string // of its flag

	implied  string          // shown as the default where the code that reads the field supplies one
	check    func(any) error // of a file's or a variable's value, beyond its type
	flagOnly bool            // no file or variable sets it
	paths    bool            // the elements of its list may hold spaces
	rules    bool            // its list is of rules for commands, to which each layer adds

	// safe reports whether an untrusted project may put proposed in the place of the
	// user's value. If it is nil, every value needs trust.
	safe func(proposed, current any) bool

	kept     bool   // a session stores it, and gets it back when it is resumed
	keptWith string // the key that it is restored together with, even if it was unset
	yieldsTo string // another key whose flag stops it from being restored
	notKept  string // a value that the user must grant anew each time
}

// Group is a set of related flags, named by its title in the help.
type Group string

// The groups.
const (
	ModelGroup     Group = "Model"
	ApprovalGroup  Group = "Approvals and tools"
	SandboxGroup   Group = "Sandbox"
	TestGroup      Group = "Tests"
	LimitGroup     Group = "Limits"
	RetrievalGroup Group = "Retrieval"
	WebGroup       Group = "Web"
)

// permissions go from the strictest to the loosest.
var permissions = []string{"plan", "default", "accept-edits", "bypass"}

// ThinkingLevels are those that the user may ask for, least first.
var ThinkingLevels = []string{"off", "minimal", "low", "medium", "high", "xhigh", "max"}

// Table declares every setting, with its Field in v, in the order that `lode config` shows.
func (v *Values) Table() []Setting {
	return []Setting{
		{Key: "model", Field: &v.Model, Group: ModelGroup, Short: "m",
			Help: "the model, as `PROVIDER:NAME` (default: the first that is set up)"},
		{Key: "base_url", Field: &v.BaseURL, Group: ModelGroup, check: isAddress,
			Help: "another `URL` for that model's provider"},
		{Key: "window", Field: &v.Window, Group: ModelGroup, safe: always,
			Help: "the model's context window in `TOKENS` (default: its own, up to 64000 on a local Ollama, 16384 if unknown)"},
		{Key: "thinking", Field: &v.Thinking, Group: ModelGroup, safe: always, Choices: ThinkingLevels,
			Help: "think at `LEVEL`: off, minimal, low, medium, high, xhigh or max (default: the provider's)"},
		{Key: "fallback", Field: &v.Fallback, Group: ModelGroup, kept: true,
			Help: "`MODELS` to go on with when one fails, separated by commas"},
		{Key: "stall_timeout", Field: &v.StallTimeout, Group: ModelGroup, safe: always, kept: true,
			Help: "give up on a request after this `TIME` of silence (default: 5m, and 20m for a local server)"},

		{Key: "yes", Field: &v.Yes, Group: ApprovalGroup, Short: "y", flagOnly: true,
			Help: "approve without asking"},
		{Key: "permission", Field: &v.Permission, Group: ApprovalGroup, implied: "default", Choices: permissions,
			safe: noLooser, kept: true, yieldsTo: "yes", notKept: "bypass",
			Help: "the `MODE` of approvals: default, accept-edits, plan (only read) or bypass (as --yes)"},
		{Key: "allow", Field: &v.Allow, rules: true},
		{Key: "deny", Field: &v.Deny, rules: true, safe: always},
		{Key: "tools", Field: &v.Tools, Group: ApprovalGroup, check: isFilled,
			safe: noMoreTools, kept: true, keptWith: "no_tools", yieldsTo: "no_tools",
			Help: "offer the tools of these `NAMES`; only these"},
		{Key: "exclude_tools", Field: &v.ExcludeTools, Group: ApprovalGroup,
			safe: noFewerExclusions, kept: true, yieldsTo: "tools",
			Help: "keep the tools of these `NAMES` from the model"},
		{Key: "no_tools", Field: &v.NoTools, Group: ApprovalGroup, flagOnly: true,
			kept: true, keptWith: "tools", yieldsTo: "tools",
			Help: "give the model no tools"},

		{Key: "sandbox", Field: &v.Sandbox, Group: SandboxGroup, Default: "kernel",
			Choices: []string{"kernel", "docker", "podman", "none"}, kept: true, keptWith: "image", notKept: "none",
			Help: "run commands in a sandbox of this `KIND`: kernel, docker, podman or none"},
		{Key: "image", Field: &v.Image, Group: SandboxGroup, kept: true, keptWith: "sandbox", yieldsTo: "sandbox",
			Help: "the `IMAGE` for --sandbox docker or podman"},
		{Key: "sandbox_read", Field: &v.SandboxRead, Group: SandboxGroup, paths: true,
			Help: "let commands read these `PATHS` of the home folder too"},
		{Key: "sandbox_write", Field: &v.SandboxWrite, Group: SandboxGroup, paths: true,
			Help: "let commands write to these `PATHS` too"},
		{Key: "sandbox_env", Field: &v.SandboxEnv, Group: SandboxGroup,
			Help: "give commands the variables of these `NAMES`, although they hold secrets"},
		{Key: "command_timeout", Field: &v.CommandTimeout, Group: SandboxGroup, Default: 2 * time.Minute,
			safe: always, kept: true,
			Help: "stop each command after this `TIME`"},

		{Key: "test_command", Field: &v.TestCommand, Group: TestGroup, kept: true, keptWith: "no_test", yieldsTo: "no_test",
			Help: "the `COMMAND` that runs the tests (default: detected)"},
		{Key: "no_test", Field: &v.NoTest, Group: TestGroup,
			safe: only(true), kept: true, keptWith: "test_command", yieldsTo: "test_command",
			Help: "run no tests"},
		{Key: "test_timeout", Field: &v.TestTimeout, Group: TestGroup, Default: 10 * time.Minute, safe: always, kept: true,
			Help: "stop each test run after this `TIME`"},
		{Key: "max_iterations", Field: &v.MaxIterations, Group: TestGroup, Default: 4, safe: always, kept: true,
			Help: "stop after `N` failed test runs"},

		{Key: "max_turns", Field: &v.MaxTurns, Group: LimitGroup, Default: 50, safe: always, kept: true,
			Help: "stop after `N` model requests"},
		{Key: "max_tokens", Field: &v.MaxTokens, Group: LimitGroup, safe: noHigher[int], kept: true,
			Help: "stop before the task's input and output tokens pass `N`"},
		{Key: "max_cost", Field: &v.MaxCost, Group: LimitGroup, safe: noHigher[float64], kept: true,
			Help: "stop before the task's estimated cost passes this many US `DOLLARS`"},

		{Key: "retrieval", Field: &v.Retrieval, Group: RetrievalGroup, Default: "hybrid",
			Choices: []string{"hybrid", "bm25", "dense", "off"}, safe: always, kept: true,
			Help: "retrieve by `MODE`: hybrid, bm25, dense, or off for no pack and no search tool"},
		{Key: "embedder", Field: &v.Embedder, Group: RetrievalGroup, implied: "default", safe: only("default", "none"),
			Help: "`NAME` of the embedder: default, none, ollama:MODEL, openai:MODEL, or a Model2Vec folder or owner/name"},
		{Key: "embedder_url", Field: &v.EmbedderURL, Group: RetrievalGroup,
			Help: "`URL` of the embedder's server"},
		{Key: "rerank", Field: &v.Rerank, Group: RetrievalGroup, implied: "features",
			Choices: []string{"none", "features", "cross-encoder"}, safe: only("none", "features"),
			Help: "order results by `METHOD`: none, features or cross-encoder (default: features)"},
		{Key: "rerank_url", Field: &v.RerankURL, Group: RetrievalGroup,
			Help: "`URL` of a /v1/rerank server, in place of the cross-encoder"},
		{Key: "rerank_model", Field: &v.RerankModel, Group: RetrievalGroup,
			Help: "`NAME` of the model to ask that server for"},
		{Key: "remote", Field: &v.Remote, Group: RetrievalGroup, safe: only("off"),
			Help: "`URL` of the OpenSearch cluster that has the team's repositories, or off"},
		{Key: "repo_name", Field: &v.RepoName, Group: RetrievalGroup,
			Help: "`NAME` that this repository is published under (default: from its origin)"},

		{Key: "web_search", Field: &v.WebSearch, Group: WebGroup,
			Choices: []string{"off", "searxng", "brave", "deepseek", "zai"}, safe: only("off"),
			Help: "search the web through `SERVICE`: searxng, brave, deepseek, zai or off"},
		{Key: "searxng_url", Field: &v.SearxngURL, Group: WebGroup, check: isAddress,
			Help: "search the web through the SearXNG at `URL`"},
		{Key: "web_fetch", Field: &v.WebFetch, Group: WebGroup, safe: only(false),
			Help: "let the model read web pages (default: if it can search)"},
		{Key: "web_allow", Field: &v.WebAllow, Group: WebGroup,
			Help: "private `HOSTS` or address blocks whose pages it may read too"},

		{Key: "audit", Field: &v.Audit, Default: true},
	}
}

// Lookup returns the row for a key, or the zero Setting.
func (v *Values) Lookup(key string) Setting {
	for _, s := range v.Table() {
		if s.Key == key {
			return s
		}
	}
	return Setting{}
}

// Keys lists the settings of groups, or without any, all that have a flag.
func Keys(groups ...Group) (keys []string) {
	for _, s := range new(Values).Table() {
		if s.Group != "" && (groups == nil || slices.Contains(groups, s.Group)) {
			keys = append(keys, s.Key)
		}
	}
	return keys
}

// SearchKeys lists the settings of a search that has no agent.
func SearchKeys() []string { return Without(Keys(RetrievalGroup), "retrieval") }

// FlagName is the name of the flag for a key.
func FlagName(key string) string { return strings.ReplaceAll(key, "_", "-") }

func always(_, _ any) bool { return true }

func only(values ...any) func(proposed, current any) bool {
	return func(proposed, _ any) bool { return slices.Contains(values, proposed) }
}

func noLooser(proposed, current any) bool {
	return slices.Index(permissions, proposed.(string)) <= slices.Index(permissions, cmp.Or(current.(string), "default"))
}

func noHigher[T int | float64](proposed, current any) bool {
	return current.(T) == 0 || proposed.(T) <= current.(T)
}

func noMoreTools(proposed, current any) bool {
	return len(current.([]string)) == 0 || Without(proposed.([]string), current.([]string)...) == nil
}

func noFewerExclusions(proposed, current any) bool {
	return Without(current.([]string), proposed.([]string)...) == nil
}

// Without returns the names that are not unwanted, or nil if none is left.
func Without(names []string, unwanted ...string) (rest []string) {
	for _, name := range names {
		if !slices.Contains(unwanted, name) {
			rest = append(rest, name)
		}
	}
	return rest
}
