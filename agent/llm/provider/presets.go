package provider

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/ollama/ollama/envconfig"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/config"
)

// The wire formats.
const (
	openAIFormat    = "openai"
	responsesFormat = "responses" // of a route; its provider's own format is openAIFormat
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
	metered               bool     // it refuses a request above the tokens that its headers allow in a minute

	addressVariables []string // that may hold its address, or the word for the * in it
	root             string   // the path of its API, for an address that lacks it
	routes           []route
	maxImages        int  // in one request, if fewer than usual
	local            bool // the user runs it: it needs no key, and is used only when named

	preset bool
	models map[string]config.ProfileModel
}

// route is where a provider serves the models whose names match, if not in its own format at its own address.
type route struct {
	models string // a regular expression
	format string
	under  string // what goes before the /v1 of the address
	orChat bool   // the server may turn out to have only chat completions
}

var (
	// OpenAI's reasoning models lose their reasoning on chat completions, or refuse tools, or are not there.
	openAIRoutes  = []route{{models: `^(gpt-([5-9]|\d\d)|o\d|codex)`, format: responsesFormat, orChat: true}}
	azureRoutes   = []route{{format: responsesFormat, orChat: true}} // a deployment's name says nothing of its model
	bedrockRoutes = []route{
		{models: `anthropic\.`, format: anthropicFormat, under: "anthropic"},
		{models: `openai\.gpt-oss`, format: openAIFormat},
		{models: `openai\.`, format: responsesFormat, under: "openai"},
		{models: `xai\.|google\.gemma-4`, format: openAIFormat, under: "openai"},
	}
)

// presets are in the order in which one is picked.
var presets = []provider{
	{name: "ollama", format: ollamaFormat},
	{name: "anthropic", address: "https://api.anthropic.com", format: anthropicFormat, variables: []string{"ANTHROPIC_API_KEY"}, model: "claude-sonnet-4-6"},
	{name: "openai", address: "https://api.openai.com/v1", dialect: llm.OpenAIProper, variables: []string{"OPENAI_API_KEY"}, model: "gpt-5.4", routes: openAIRoutes},
	{name: "gemini", address: "https://generativelanguage.googleapis.com/v1beta/openai", dialect: llm.Gemini, variables: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, model: "gemini-3.7-flash"},
	{name: "deepseek", address: "https://api.deepseek.com/v1", dialect: llm.DeepSeek, variables: []string{"DEEPSEEK_API_KEY"}, model: "deepseek-v4-pro"},
	// The coding plan's endpoint is only for the tools that Z.AI lists.
	{name: "zai", address: "https://api.z.ai/api/paas/v4", dialect: llm.ZAI, variables: []string{"ZAI_API_KEY"}, model: "glm-5.3"},
	{name: "groq", address: "https://api.groq.com/openai/v1", variables: []string{"GROQ_API_KEY"}, model: "openai/gpt-oss-120b", metered: true, maxImages: 5},
	{name: "openrouter", address: "https://openrouter.ai/api/v1", dialect: llm.OpenRouter, variables: []string{"OPENROUTER_API_KEY"}, model: "anthropic/claude-sonnet-4.6"},
	{name: "k2think", address: "https://api.k2think.ai/v1", variables: []string{"K2THINK_API_KEY", "K2_API_KEY"}, model: "MBZUAI-IFM/K2-Think-v2"},
	{
		name: "azure", address: "https://*.openai.azure.com", root: "/openai/v1", addressVariables: []string{"AZURE_OPENAI_ENDPOINT"},
		dialect: llm.Azure, routes: azureRoutes, variables: []string{"AZURE_OPENAI_API_KEY"}, model: "gpt-5.4",
	},
	{
		name: "bedrock", address: "https://bedrock-mantle.*.api.aws", root: "/v1", addressVariables: []string{"AWS_REGION", "AWS_DEFAULT_REGION"},
		dialect: llm.Bedrock, routes: bedrockRoutes, variables: []string{"AWS_BEARER_TOKEN_BEDROCK"}, model: "anthropic.claude-sonnet-5", maxImages: 20,
	},
	{
		name: "lmstudio", address: "http://127.0.0.1:1234", root: "/v1", addressVariables: []string{"LMSTUDIO_BASE_URL", "LM_STUDIO_API_BASE"},
		local: true, variables: []string{"LM_API_TOKEN", "LM_STUDIO_API_KEY"},
	},
	{
		name: "llamacpp", address: "http://127.0.0.1:8080", root: "/v1", addressVariables: []string{"LLAMA_BASE_URL"},
		local: true, variables: []string{"LLAMA_API_KEY"},
	},
	{
		name: "vllm", address: "http://127.0.0.1:8000", root: "/v1", addressVariables: []string{"VLLM_BASE_URL", "HOSTED_VLLM_API_BASE"},
		local: true, variables: []string{"VLLM_API_KEY"},
	},
}

// Names lists the presets that need a key.
func Names() []string {
	var names []string
	for _, p := range presets {
		if p.variables != nil && !p.local {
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
		all[i].address = all[i].usualAddress()
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Profiles)) {
		profile := settings.Profiles[name]
		p := provider{name: name, format: openAIFormat}
		if at := slices.IndexFunc(all, func(p provider) bool { return p.name == name }); at >= 0 {
			if all[at].addressVariables == nil || profile.BaseURL == "" {
				all[at] = all[at].amended(profile)
				continue
			}
			// A preset without a host of its own becomes the user's once a profile gives it one.
			p = all[at]
			p.preset, all = false, slices.Delete(all, at, at+1)
		}
		if profile.Format != responsesFormat {
			p.format = cmp.Or(profile.Format, p.format)
		}
		own = append(own, p.amended(profile))
	}
	return append(own, all...)
}

// usualAddress is a preset's address by the environment. It is empty if that leaves a part of it open.
func (p provider) usualAddress() string {
	if p.format == ollamaFormat {
		return envconfig.Host().String()
	}
	open := strings.Contains(p.address, "*")
	for _, variable := range p.addressVariables {
		switch value := strings.TrimSpace(os.Getenv(variable)); {
		case value == "":
		case open && regexp.MustCompile(`^[\w-]+$`).MatchString(value):
			return strings.Replace(p.address, "*", value, 1)
		default:
			return value
		}
	}
	if open {
		return ""
	}
	return p.address
}

func (p provider) amended(profile config.Profile) provider {
	p.address, p.models = cmp.Or(profile.BaseURL, p.address), profile.Models
	if profile.Format == responsesFormat && p.format == openAIFormat {
		p.routes = []route{{format: responsesFormat}}
	}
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
