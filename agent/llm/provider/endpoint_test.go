package provider

import (
	"net/url"
	"testing"
)

func TestWhichModelsAreScarce(t *testing.T) {
	for _, c := range []struct {
		address, name string
		scarce        bool
	}{
		{"http://localhost:8080/v1", "m", true},
		{"http://192.168.1.20:8080/v1", "m", true},
		{"https://api.groq.com/openai/v1", "m", false},
		{"https://openrouter.ai/api/v1", "qwen/qwen3-coder:free", true},
		{"https://openrouter.ai/api/v1", "qwen/qwen3-coder", false},
		{"https://api.openai.com/v1", "m", false},
	} {
		base, _ := url.Parse(c.address)
		owner, _ := presetAt(base)
		if got := (endpoint{provider: owner, base: base}).scarce(c.name); got != c.scarce {
			t.Errorf("%s at %s: got %v", c.name, c.address, got)
		}
	}
}
