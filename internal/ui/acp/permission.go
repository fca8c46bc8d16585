package acp

import (
	"context"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/tools"
)

const allowOnce, allowAlways, reject = "once", "always", "reject"

// Approve implements [approve.Approver]. Whatever is not a yes that was offered is a no.
func (t *thread) Approve(ctx context.Context, request approve.Request) (approve.Decision, error) {
	if caution := app.Caution(request); caution != "" {
		t.view.notice(caution)
	}
	call, options := t.view.asking(request), choicesFor(request)
	response, err := t.server.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: t.id, ToolCall: call, Options: options})
	selected := response.Outcome.Selected
	switch {
	case ctx.Err() != nil:
		return approve.Decision{}, ctx.Err()
	case err != nil && t.server.gone(), err == nil && selected == nil: // this may come ahead of the session/cancel
		t.cancel()
		return approve.Decision{}, context.Canceled
	case err != nil:
		t.view.notice(fmt.Sprintf("the editor could not ask for your approval: %v", err))
		return approve.Decision{ByRule: true, Reason: "it needs approval, and the user could not be asked"}, nil
	case selected.OptionId == reject || !slices.ContainsFunc(options, func(o sdk.PermissionOption) bool { return o.OptionId == selected.OptionId }):
		return approve.Decision{}, nil
	}
	t.send(sdk.UpdateToolCall(call.ToolCallId, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
	decision := app.Yes(string(selected.OptionId))
	if decision.Always && request.Effect == tools.Changes && t.conversation.Mode() == approve.Default {
		err = t.setMode(string(approve.AcceptEdits))
	}
	return decision, err
}

func (s *server) gone() bool {
	select {
	case <-s.conn.Done():
		return true
	default:
		return false
	}
}

func choicesFor(request approve.Request) []sdk.PermissionOption {
	once, always := app.ApprovalChoices(request)
	options := []sdk.PermissionOption{{OptionId: allowOnce, Kind: sdk.PermissionOptionKindAllowOnce, Name: once}}
	if always != "" {
		options = append(options, sdk.PermissionOption{OptionId: allowAlways, Kind: sdk.PermissionOptionKindAllowAlways, Name: always})
	}
	for _, c := range app.RuleChoices(request) {
		options = append(options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(c.Keep), Kind: sdk.PermissionOptionKindAllowAlways, Name: c.Label})
	}
	return append(options, sdk.PermissionOption{OptionId: reject, Kind: sdk.PermissionOptionKindRejectOnce, Name: "Refuse"})
}
