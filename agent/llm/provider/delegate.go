package provider

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/config"
)

// aliases are Claude Code's names for the families of Claude.
var aliases = []string{"sonnet", "opus", "haiku"}

// Delegate gives the full name of the model that a subagent's definition asks for, where o is its parent's choice.
// Others may have written the definition, so the model must be at a provider that the user has set up.
func (o Options) Delegate(ctx context.Context, choice string) (string, error) {
	parent, parentModel, err := resolve(ctx, o.Settings, o.Name, o.BaseURL)
	if err != nil {
		return "", err
	}
	if family := strings.ToLower(choice); slices.Contains(aliases, family) {
		name := parent.ofFamily(family, parentModel)
		if name == "" {
			return "", badChoice("lode knows no Claude %s to go with %s: write PROVIDER:NAME", family, o.Name)
		}
		return parent.name + ":" + name, nil
	}

	prefix := config.ProviderOf(choice)
	_, hasProfile := o.Settings.Profiles[prefix]
	guessed := func(p provider) bool {
		return p.name == prefix && p.local && !slices.ContainsFunc(p.addressVariables, isSet)
	}
	if prefix != parent.name && !hasProfile && slices.ContainsFunc(presets, guessed) { // any program may listen at its usual port
		return "", badChoice("%s is not set up: give its address as base_url under [profiles.%[1]s]", prefix)
	}
	e, name, err := resolve(ctx, o.Settings, choice, o.Switched(o.Name, choice).BaseURL)
	if err != nil {
		return "", err
	}
	if e.format == ollamaFormat { // it may pass a name that it lacks on to its makers' cloud
		installed, err := e.installed(ctx)
		if err != nil {
			return "", err
		}
		if !slices.Contains(installed, name) && !slices.Contains(installed, name+":latest") {
			return "", badChoice("Ollama does not have it: pull it first")
		}
	}
	return e.name + ":" + name, nil
}

// ofFamily is the parent's own model if that is of the family, or else the newest that e's profile lists. Only for a
// parent that is a Claude does the catalog count, so that an alias never takes code to another maker. It may be empty.
func (e endpoint) ofFamily(family, parent string) string {
	if strings.Contains(parent, "claude-") && strings.Contains(parent, family) {
		return parent
	}
	name := newest(family, slices.Sorted(maps.Keys(e.models)))
	if name == "" && strings.Contains(parent, "claude-") {
		return newest(family, catalogNames(e.catalog))
	}
	return name
}

// newest picks by version among names such as claude-haiku-4-5-20251001 and anthropic/claude-opus-4.1.
func newest(family string, names []string) (best string) {
	form := regexp.MustCompile(`claude-` + family + `-(\d{1,2})(?:[-.](\d{1,2}))?(?:-\d{8})?$`)
	highest := 0
	for _, name := range names {
		if parts := form.FindStringSubmatch(name); parts != nil {
			major, _ := strconv.Atoi(parts[1]) // the pattern has only digits there
			minor, _ := strconv.Atoi(cmp.Or(parts[2], "0"))
			if version := 100*major + minor; version > highest {
				best, highest = name, version
			}
		}
	}
	return best
}
