package agent

import (
	"context"

	"github.com/lode/lode/agent/session"
)

// asksFirst reports whether the conversation, or a subagent's parent, follows an
// edited request. The model may then have been told anything, so nothing runs without leave.
func (r *run) asksFirst() bool {
	if r.member != nil {
		r = r.member.parent
	}
	return r.journal.History().SinceEdit() != nil
}

// taskEdited reports whether the user has edited a request of this task. Facts and
// code that they left out are then not brought back.
func (r *run) taskEdited() bool {
	return r.journal.History().From(session.Task).SinceEdit() != nil
}

// ask puts one request at a time to the approver. Calls that only look take no turn that would see to that.
func (r *run) ask(ctx context.Context, request Approval) (Decision, error) {
	release, err := r.gate.floor.take(ctx)
	if err != nil {
		return Decision{}, err
	}
	defer release()
	return r.config.Approver.Approve(ctx, request)
}

// dropSummary stops one that is on its way, as it tells of messages that another branch may not have.
func (c *contextState) dropSummary() {
	if job := c.job.Swap(nil); job != nil {
		job.cancel()
		<-job.done
	}
}
