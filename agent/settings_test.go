package agent

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
)

// A new setting that restrains the command must restrain a program too.
func TestEverySettingHasAPlace(t *testing.T) {
	readElsewhere := strings.Fields("embedder embedder_url rerank rerank_url rerank_model remote repo_name web_search searxng_url web_fetch web_allow audit")
	var s app.Setup
	fields := fieldsOf(app.Choices{Model: &s.Model, Agent: &s.Agent})
	for _, v := range new(config.Settings).Values() {
		if _, ok := fields[v.Key]; !ok && !slices.Contains(readElsewhere, v.Key) {
			t.Errorf("the setting %s is not read", v.Key)
		}
	}
}

func TestAllowAloneLetsNoCommandOutOfTheSandbox(t *testing.T) {
	for decision, want := range map[Decision]bool{{Allow: true}: false, {Unsandboxed: true}: false, {Allow: true, Unsandboxed: true}: true} {
		ask := approver(func(context.Context, Approval) Decision { return decision })
		if got, err := ask.Approve(t.Context(), approve.Request{Unsandboxed: true}); err != nil || got.Allowed != want {
			t.Errorf("%+v gave %+v, %v", decision, got, err)
		}
	}
}
