package app

import (
	"os"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/secret"
)

// Secrets finds secrets by their shape, and every key that lode could use.
func Secrets(settings *config.Settings) secret.Finder {
	variables := provider.KeyVariables(settings)
	return secret.NewFinder(variables...).With(settings.Secrets(variables...)...)
}

// Masker hides the secrets of the project in root, and every key that lode could use. settings may be nil.
func Masker(root string, settings *config.Settings) *secret.Masker {
	if settings == nil {
		return files.NewMasker(root)
	}
	// An address is no secret. Its password and its query are among the keys by themselves.
	keys := slices.DeleteFunc(Keys(settings), func(key string) bool { return strings.Contains(key, "://") })
	return files.NewMasker(root, keys...)
}

// minKey keeps placeholders from being masked, such as the word given to a server that checks no key.
const minKey = 16

// KeyHider masks only the exact keys that lode has, and so is safe on the user's own text.
func KeyHider(settings *config.Settings) *strings.Replacer {
	var pairs []string
	for _, key := range Keys(settings) {
		pairs = append(pairs, key, secret.Mask)
	}
	return strings.NewReplacer(pairs...)
}

// Keys are what [KeyHider] hides, the longest first.
func Keys(settings *config.Settings) []string {
	variables := provider.KeyVariables(settings)
	keys := settings.Secrets(variables...)
	for _, variable := range variables {
		keys = append(keys, strings.TrimSpace(os.Getenv(variable)))
	}
	slices.SortFunc(keys, func(a, b string) int { return len(b) - len(a) }) // one may begin another
	return slices.DeleteFunc(keys, func(key string) bool { return len(key) < minKey })
}
