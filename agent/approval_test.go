package agent

import (
	"context"
	"testing"

	"github.com/lode/lode/agent/approve"
)

func TestAllowAloneLetsNoCommandOutOfTheSandbox(t *testing.T) {
	for decision, want := range map[Decision]bool{{Allow: true}: false, {Unsandboxed: true}: false, {Allow: true, Unsandboxed: true}: true} {
		ask := approver(func(context.Context, Approval) Decision { return decision })
		if got, err := ask.Approve(t.Context(), approve.Request{Unsandboxed: true}); err != nil || got.Allowed != want {
			t.Errorf("%+v gave %+v, %v", decision, got, err)
		}
	}
}
