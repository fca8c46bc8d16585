package provider

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/lode/lode/internal/config"
)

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
	names := append(ProviderNames(), SearchLogin)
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
