package provider

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/ollama/ollama/envconfig"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/config"
)

// The wire formats.
const (
	openAIFormat    = "openai"
	anthropicFormat = "anthropic"
	ollamaFormat    = "ollama"
)

// anyKeyVariable holds the key for whatever --base-url names.
const anyKeyVariable = "LODE_API_KEY"

// provider is a preset, a profile, or a preset that a profile of its name amends.
type provider struct {
	name, address, format string
	dialect               llm.Dialect
	variables             []string // that may hold its key
	model                 string   // taken when the user names none
	window                int      // caps its models' windows unless the user gives one

	preset bool
	models map[string]config.ProfileModel
}

// presets are in the order in which one is picked.
var presets = []provider{
	{name: "ollama", format: ollamaFormat},
	{name: "anthropic", address: "https://api.anthropic.com", format: anthropicFormat, variables: []string{"ANTHROPIC_API_KEY"}, model: "claude-sonnet-4-6"},
	{name: "openai", address: "https://api.openai.com/v1", dialect: llm.OpenAIProper, variables: []string{"OPENAI_API_KEY"}, model: "gpt-5.4"},
	{name: "gemini", address: "https://generativelanguage.googleapis.com/v1beta/openai", dialect: llm.Gemini, variables: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, model: "gemini-3.7-flash"},
	{name: "deepseek", address: "https://api.deepseek.com/v1", dialect: llm.DeepSeek, variables: []string{"DEEPSEEK_API_KEY"}, model: "deepseek-v4-pro"},
	// The coding plan's endpoint is only for the tools that Z.AI lists.
	{name: "zai", address: "https://api.z.ai/api/paas/v4", dialect: llm.ZAI, variables: []string{"ZAI_API_KEY"}, model: "glm-5.3"},
	// The free tier refuses any request above its 8,000 tokens a minute.
	{name: "groq", address: "https://api.groq.com/openai/v1", variables: []string{"GROQ_API_KEY"}, model: "openai/gpt-oss-120b", window: 8000},
	{name: "openrouter", address: "https://openrouter.ai/api/v1", dialect: llm.OpenRouter, variables: []string{"OPENROUTER_API_KEY"}, model: "anthropic/claude-sonnet-4.6"},
	{name: "k2think", address: "https://api.k2think.ai/v1", variables: []string{"K2THINK_API_KEY", "K2_API_KEY"}, model: "MBZUAI-IFM/K2-Think-v2"},
}

// Names lists the presets that take a key.
func Names() []string {
	var names []string
	for _, p := range presets {
		if p.variables != nil {
			names = append(names, p.name)
		}
	}
	return names
}

// providers lists the user's own by name, then the presets.
func providers(settings *config.Settings) []provider {
	var own []provider
	all := slices.Clone(presets)
	for i := range all {
		all[i].preset, all[i].format = true, cmp.Or(all[i].format, openAIFormat)
		if all[i].format == ollamaFormat {
			all[i].address = envconfig.Host().String()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Profiles)) {
		profile := settings.Profiles[name]
		if at := slices.IndexFunc(all, func(p provider) bool { return p.name == name }); at >= 0 {
			all[at] = all[at].amended(profile)
			continue
		}
		own = append(own, provider{name: name, format: cmp.Or(profile.Format, openAIFormat)}.amended(profile))
	}
	return append(own, all...)
}

func (p provider) amended(profile config.Profile) provider {
	p.address, p.models = cmp.Or(profile.BaseURL, p.address), profile.Models
	if profile.KeyVariable != "" {
		p.variables = []string{profile.KeyVariable}
	}
	if len(p.models) > 0 && !p.preset {
		p.model = slices.Sorted(maps.Keys(p.models))[0]
	}
	return p
}

// presetAt finds the preset whose host base names.
func presetAt(base *url.URL) (provider, bool) {
	host := strings.TrimSuffix(strings.ToLower(base.Hostname()), ".")
	for _, p := range presets {
		if address, err := url.Parse(p.address); err == nil && address.Host == host {
			return p, true
		}
	}
	return provider{}, false
}

// SearchLogin is the search service that has a key and is no provider of models.
const SearchLogin = "brave"

var braveVariables = []string{"BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"}

// KeyVariables lists every variable that may hold a key or a password, as the address of a SearXNG may.
func KeyVariables(settings *config.Settings) []string {
	variables := append([]string{anyKeyVariable, "LODE_SEARXNG_URL", "LODE_REMOTE_PASSWORD", "LODE_REMOTE_TOKEN"}, braveVariables...)
	for _, p := range slices.Concat(presets, providers(settings)) {
		variables = append(variables, p.variables...)
	}
	slices.Sort(variables)
	return slices.Compact(variables)
}

// LoginNames lists those for which a key can be kept.
func LoginNames(settings *config.Settings) []string {
	names := append(Names(), SearchLogin)
	for _, name := range slices.Sorted(maps.Keys(settings.Profiles)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// VariablesOf lists those that may hold the key of a preset, or of [SearchLogin].
func VariablesOf(login string) []string {
	if login == SearchLogin {
		return braveVariables
	}
	for _, p := range presets {
		if p.name == login {
			return p.variables
		}
	}
	return nil
}

// KeySources names each provider that has a key, and where the key comes from.
func KeySources(settings *config.Settings) (sources []string) {
	for _, p := range providers(settings) {
		if _, source := settings.Key(p.name, p.variables...); source != "" {
			sources = append(sources, fmt.Sprintf("%s (%s)", p.name, source))
		}
	}
	if os.Getenv(anyKeyVariable) != "" {
		sources = append(sources, "the base URL ("+anyKeyVariable+")")
	}
	return sources
}
