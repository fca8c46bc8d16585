package telemetry

import (
	"strings"

	"github.com/lode/lode/agent/llm"
)

func splitModel(model string) (provider, name string) {
	provider, name, found := strings.Cut(model, ":")
	switch {
	case !found:
		return "unknown", model
	case provider == "gemini":
		return "gcp.gemini", name
	}
	return provider, name
}

func modelAttributes(model string) []message {
	provider, name := splitModel(model)
	return []message{
		attribute("gen_ai.provider.name", provider),
		attribute("gen_ai.system", provider), // its name in earlier conventions
		attribute("gen_ai.request.model", name),
	}
}

func usageAttributes(prefix string, u llm.Usage) []message {
	attributes := []message{
		attribute(prefix+"input_tokens", u.Input),
		attribute(prefix+"output_tokens", u.Output),
		attribute(prefix+"cache_read.input_tokens", u.Cached),
		attribute("lode.usage.estimated", u.Estimated),
	}
	if !u.Unpriced {
		attributes = append(attributes, attribute("lode.usage.estimated_cost_usd", u.Cost))
	}
	return attributes
}
