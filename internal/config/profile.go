package config

import (
	"slices"
	"strings"
)

// providers have an address and a format of their own, which a profile of their name need not give.
var providers = []string{
	"ollama", "anthropic", "openai", "gemini", "deepseek", "zai", "groq", "openrouter", "k2think",
	"azure", "bedrock", "lmstudio", "llamacpp", "vllm",
}

// Profile is an endpoint that the user has named, for -m NAME:MODEL.
type Profile struct {
	BaseURL     string                  `json:"base_url"` // like Format, empty if it is left to the provider that the profile amends
	Format      string                  `json:"format"`   // "openai", "responses", "anthropic" or "ollama"
	KeyVariable string                  `json:"key_variable,omitempty"`
	Models      map[string]ProfileModel `json:"models,omitempty"`
	Source      string                  `json:"source"` // file:line
}

// ProfileModel is what a profile says of a model. Prices are in dollars for a
// million tokens, and nil if unknown.
type ProfileModel struct {
	Window      int      `json:"window,omitempty"`
	MaxOutput   int      `json:"max_output,omitempty"`
	InputPrice  *float64 `json:"input_price,omitempty"`
	OutputPrice *float64 `json:"output_price,omitempty"`
	CachedPrice *float64 `json:"cached_price,omitempty"`
	Vision      bool     `json:"vision,omitempty"`
	Thinking    bool     `json:"thinking,omitempty"`
}

func (f *file) readProfiles(value any) {
	f.profiles = map[string]Profile{}
	f.eachKey([]string{"profiles"}, value, func(path []string, name string, value any) {
		faults := len(f.problems)
		p := f.readProfile(path, value)
		switch {
		case name == "" || strings.ContainsAny(name, ":, "):
			f.fault(path, "the profile %q needs a name without colons, commas or spaces", name)
		case len(f.problems) > faults:
		case p.BaseURL == "" && !slices.Contains(providers, name):
			f.fault(path, "the profile %q has no base_url", name)
		default:
			if p.Format == "" && !slices.Contains(providers, name) {
				p.Format = "openai"
			}
			f.profiles[name] = p
		}
	})
}

func (f *file) readProfile(path []string, value any) Profile {
	p := Profile{Models: map[string]ProfileModel{}, Source: f.source(path...)}
	f.eachKey(path, value, func(path []string, name string, value any) {
		switch name {
		case "base_url":
			p.BaseURL = parseAt(f, path, address, value)
		case "format":
			p.Format = parseAt(f, path, oneOf("openai", "responses", "anthropic", "ollama"), value)
		case "key_variable":
			p.KeyVariable = parseAt(f, path, variableName, value)
		case "models":
			f.eachKey(path, value, func(path []string, name string, value any) { p.Models[name] = f.readModel(path, value) })
		default:
			f.unknown(path...)
		}
	})
	return p
}

func (f *file) readModel(path []string, value any) (m ProfileModel) {
	counts := map[string]*int{"window": &m.Window, "max_output": &m.MaxOutput}
	prices := map[string]**float64{"input_price": &m.InputPrice, "output_price": &m.OutputPrice, "cached_price": &m.CachedPrice}
	abilities := map[string]*bool{"vision": &m.Vision, "thinking": &m.Thinking}
	f.eachKey(path, value, func(path []string, name string, value any) {
		_, isTable := value.(map[string]any)
		switch {
		case counts[name] != nil:
			*counts[name] = parseAt(f, path, ParseCount, value)
		case prices[name] != nil:
			*prices[name] = new(parseAt(f, path, price, value))
		case abilities[name] != nil:
			*abilities[name] = parseAt(f, path, boolean, value)
		case isTable:
			f.fault(path, "unknown key %q; a model's name that has a dot goes in quotes", strings.Join(path, "."))
		default:
			f.unknown(path...)
		}
	})
	return m
}
