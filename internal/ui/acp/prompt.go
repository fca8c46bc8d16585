package acp

import (
	"context"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/term"
)

// Prompt is cancelled by the SDK, at session/cancel and at the session's next prompt.
func (s *server) Prompt(ctx context.Context, req sdk.PromptRequest) (response sdk.PromptResponse, err error) {
	t, err := s.thread(req.SessionId)
	if err != nil {
		return response, err
	}
	var done event.Done
	cancelled := false
	err = t.inTurn(ctx, func(ctx context.Context) error {
		t.view.release()
		if t.keyRefused { // the user may have signed in since
			_ = t.conversation.SwitchModel(ctx, t.conversation.Model().Name) // or else the old key is refused again
		}
		m, err := t.read(req.Prompt)
		if err == nil && ctx.Err() == nil {
			done, err = t.respond(ctx, m)
			t.keyRefused = done.KeyRefused
		}
		t.view.settle()
		t.showUsage()
		cancelled = ctx.Err() != nil
		return err
	})
	if u := done.Usage; u.Input+u.Output > 0 {
		response.Usage = &sdk.Usage{
			InputTokens: int64(u.Input), OutputTokens: int64(u.Output),
			CachedReadTokens: new(int64(u.Cached)), TotalTokens: int64(u.Input + u.Output),
		}
	}
	switch {
	case cancelled || ctx.Err() != nil: // never an error, whatever the interruption caused
		response.StopReason, err = sdk.StopReasonCancelled, nil
	case err == nil:
		response.StopReason, err = stopReason(done)
	}
	return response, requestError(err)
}

// Cancel has nothing left to do. Stopping the turn here could hit a prompt that came later.
func (*server) Cancel(context.Context, sdk.CancelNotification) error { return nil }

// stopReason is never a refusal, at which a host drops messages that the model still has.
func stopReason(done event.Done) (sdk.StopReason, error) {
	switch done.Status {
	case event.Interrupted:
		return sdk.StopReasonCancelled, nil
	case event.MaxTurns, event.MaxIterations:
		return sdk.StopReasonMaxTurnRequests, nil
	case event.MaxTokens, event.MaxCost, event.WindowFull:
		return sdk.StopReasonMaxTokens, nil
	}
	code := errorCode(done.Status)
	if done.KeyRefused {
		code = codeAuth
	}
	if code != 0 {
		return "", sdk.NewRequestError(code, term.Clean(done.Reason), map[string]event.Status{"status": done.Status})
	}
	return sdk.StopReasonEndTurn, nil
}

// errorCode is 0 for a status with which a turn ends in order.
func errorCode(status event.Status) int {
	switch status {
	case event.TaskTooLong, event.BadAttachment:
		return codeParams
	case event.Failed, event.RateLimited, event.UnknownModel, event.CostUnknown, event.CutShort:
		return codeInternal
	}
	return 0
}

// ending is what the user is told of a task, beyond the model's own words.
func ending(done event.Done) string {
	switch done.Status {
	case event.Completed, event.Unverified, event.Interrupted:
		return ""
	case event.MaxTurns, event.MaxIterations, event.MaxTokens, event.MaxCost:
		return fmt.Sprintf("Stopped: %s. /continue goes on.", done.Reason)
	}
	return fmt.Sprintf("Stopped: %s.", done.Reason)
}
