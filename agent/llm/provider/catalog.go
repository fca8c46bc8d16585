package provider

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"github.com/lode/lode/agent/llm"
)

// cacheWriteFactor is what Anthropic charges for a token that goes into its cache, beside one that does not.
const cacheWriteFactor = 1.25

// amendments are the models that catwalk lacks or has wrong. Where a price varies with the hour, as DeepSeek's does,
// or sources differ, it is the highest, so that --max-cost stops early rather than late.
var amendments = []struct {
	preset, name               string
	window, maxOutput          int
	input, output, read, write float64
	vision                     bool
	levels                     string
}{
	{"anthropic", "claude-fable-5-1", 1_000_000, 128_000, 10, 50, 0.25, 12.5, true, "low medium high xhigh max"},
	{"anthropic", "claude-mythos-5-1", 1_000_000, 128_000, 10, 50, 0.25, 12.5, true, "low medium high xhigh max"},
	{"anthropic", "claude-opus-5-5", 1_000_000, 128_000, 4, 20, 0.2, 5, true, "low medium high xhigh max"},
	{"anthropic", "claude-sonnet-5-5", 1_000_000, 128_000, 2, 10, 0.1, 2.5, true, "low medium high xhigh max"},
	{"openai", "gpt-6-astra", 1_050_000, 128_000, 10, 50, 1, 12.5, true, "low medium high xhigh max"},
	{"openai", "gpt-6-luna", 1_050_000, 128_000, 0.1, 0.5, 0.01, 0.125, true, "none low medium high xhigh max"},
	{"openai", "gpt-6-sol", 1_050_000, 128_000, 2, 10, 0.2, 2.5, true, "none low medium high xhigh max"},
	{"openai", "gpt-6.1-sol", 1_050_000, 128_000, 2, 10, 0.1, 2.5, true, "low medium high xhigh max"},
	{"openai", "gpt-6.1-terra", 1_050_000, 128_000, 1, 5, 0.05, 1.25, true, "low medium high xhigh max"},
	{"gemini", "gemini-3.8-flash", 1_048_576, 65_536, 0.75, 3.75, 0.075, 0.75, true, "low medium high"},
	{"gemini", "gemini-4-argon", 1_048_576, 65_536, 4, 20, 0.2, 4, true, "low medium high"},
	{"deepseek", "deepseek-flash", 1_000_000, 384_000, 0.3, 1.2, 0.006, 0.3, true, "low high max"},
	{"deepseek", "deepseek-v4-flash", 1_000_000, 384_000, 0.3, 1.2, 0.006, 0.3, true, "low high max"},
	{"deepseek", "deepseek-v4-pro", 1_000_000, 384_000, 1.32, 3.96, 0.044, 1.32, false, "low high max"},
	{"zai", "glm-5.3", 1_000_000, 131_072, 1.4, 4.4, 0.26, 1.4, false, "low high max"},
	{"zai", "glm-5.3-flash", 1_000_000, 131_072, 0.15, 0.5, 0.03, 0.15, true, "low high max"},
	{"groq", "openai/gpt-oss-120b", 131_072, 65_536, 0.33, 0.71, 0.165, 0.33, false, "low medium high"},
	{"groq", "openai/gpt-oss-20b", 131_072, 65_536, 0.17, 0.36, 0.09, 0.17, false, "low medium high"},
}

// surcharges are what makers add for a long prompt, wherever their models are served. Neither catwalk nor LiteLLM's
// list of models has them.
var surcharges = map[string]llm.Surcharge{
	`gpt-(5\.[4-9]|[6-9])`: {Above: 272_000, Input: 2, Output: 1.5},
	`gemini-.*pro`:         {Above: 200_000, Input: 2, Output: 1.5},
	`claude-haiku-5[.-]5`:  {Above: 100_000, Input: 5, Output: 5},
}

func surchargeOf(name string) llm.Surcharge {
	for models, surcharge := range surcharges {
		if regexp.MustCompile(models).MatchString(name) {
			return surcharge
		}
	}
	return llm.Surcharge{}
}

// catalog has the facts of each preset's models by name. It takes milliseconds to decode, so it waits until it is needed.
var catalog = sync.OnceValue(func() map[string]map[string]facts {
	all := map[string]map[string]facts{}
	for _, p := range embedded.GetAll() {
		models := map[string]facts{}
		for _, m := range p.Models {
			models[m.ID] = catwalkFacts(m)
		}
		all[string(p.ID)] = models
	}
	for _, m := range amendments {
		all[m.preset][m.name] = facts{
			known: true, window: m.window, source: FromCatalog, maxOutput: m.maxOutput, vision: m.vision,
			thinks: true, levels: strings.Fields(m.levels),
			price: &llm.Price{Input: m.input, Output: m.output, CacheRead: m.read, CacheWrite: m.write},
		}
	}
	return all
})

func catwalkFacts(m catwalk.Model) facts {
	f := facts{
		known: true, window: int(m.ContextWindow), source: FromCatalog, maxOutput: int(m.DefaultMaxTokens),
		vision: m.SupportsImages, thinks: m.CanReason, levels: m.ReasoningLevels,
	}
	if m.CostPer1MIn <= 0 && !strings.HasSuffix(m.ID, ":free") { // a subscription's, or missing
		return f
	}
	// The catalog's two prices for caching mean different things for different
	// providers. The one below the input's is for reading, and only the first is ever for writing.
	f.price = &llm.Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut, CacheRead: m.CostPer1MIn, CacheWrite: max(m.CostPer1MIn, m.CostPer1MInCached)}
	for _, cached := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		if cached > 0 {
			f.price.CacheRead = min(f.price.CacheRead, cached)
		}
	}
	return f
}

func catalogNames(preset string) []string { return slices.Sorted(maps.Keys(catalog()[preset])) }

func catalogFacts(preset, name string) facts {
	switch maker, model, _ := strings.Cut(name, "."); preset {
	case "azure": // a deployment has its model's name unless it is given another
		return catalogFacts("openai", name)
	case "bedrock":
		if maker != "anthropic" && maker != "openai" {
			return facts{}
		}
		f := catalogFacts(maker, model)
		if p := f.price; p != nil {
			const regional = 1.1 // what it charges within one region, beside the maker's price
			f.price = &llm.Price{Input: p.Input * regional, Output: p.Output * regional, CacheRead: p.CacheRead * regional, CacheWrite: p.CacheWrite * regional}
		}
		return f
	}
	if f, ok := catalog()[preset][name]; ok {
		return f
	}
	for _, id := range slices.Backward(catalogNames(preset)) {
		if isSnapshot(id, name) {
			return catalog()[preset][id]
		}
	}
	return facts{}
}

// isSnapshot reports whether id is name with a date, as Anthropic lists the models that it also takes without.
func isSnapshot(id, name string) bool {
	date, dated := strings.CutPrefix(id, name+"-20")
	return dated && len(date) == len("yymmdd")
}

// familyFacts is what holds for a closed model wherever it is served, as behind a gateway. Its price there does not.
func familyFacts(name string) facts {
	for _, maker := range []string{"anthropic", "openai", "gemini"} {
		if f := catalogFacts(maker, path.Base(name)); f.window > 0 {
			return facts{window: f.window, source: FromCatalog, vision: f.vision}
		}
	}
	if strings.Contains(name, "claude-") { // the least that any has
		return facts{window: 200_000, source: FromCatalog, vision: true}
	}
	return facts{}
}
