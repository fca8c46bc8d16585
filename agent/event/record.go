package event

import (
	"cmp"
	"encoding/json"
	"sync"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

// Recorder is the one way by which a conversation's parts say what has happened. It is safe for concurrent use.
type Recorder struct {
	Journal *session.Journal
	Secrets *secret.Masker // hides them from the model; may be nil

	translating sync.Mutex
	translator  translator

	publishing sync.Mutex
	listener   func(Event)
}

// NewRecorder writes to journal. listener gets one event at a time, and whoever published it waits meanwhile.
func NewRecorder(journal *session.Journal, listener func(Event)) *Recorder {
	return &Recorder{Journal: journal, listener: listener}
}

// History is the conversation so far.
func (r *Recorder) History() session.History { return r.Journal.History() }

// Record appends e to the journal, and then publishes the event that reports it, if its kind has one.
// That comes even if the journal fails, so that no client is left waiting for the end of a call or request.
func (r *Recorder) Record(e session.Entry) error {
	event, err := r.RecordQuietly(e)
	if event != nil {
		r.Publish(event)
	}
	return err
}

// RecordQuietly is Record for work in the background, which keeps the event until there is a turn to publish it in.
func (r *Recorder) RecordQuietly(e session.Entry) (Event, error) {
	e = r.masked(e)
	r.translating.Lock()
	defer r.translating.Unlock()
	return r.translator.eventOf(e), r.Journal.Append(e)
}

// Publish reports what the journal does not keep: progress, pieces of a reply, and approvals.
func (r *Recorder) Publish(event Event) {
	r.publishing.Lock()
	defer r.publishing.Unlock()
	r.listener(event)
}

// Notify tells the user something, now and in a replay. The journal keeps it with its next entry.
func (r *Recorder) Notify(text string) {
	r.Journal.Notice(text)
	r.Publish(Notice{text})
}

// translator turns entries into events, both as they are written and in a replay.
type translator struct {
	turns int // the model's replies in this run of the task
}

// eventOf is the event that reports e, or nil. Whoever owns a turn reports its start and its end.
func (t *translator) eventOf(e session.Entry) Event {
	switch e.Kind {
	case session.Task, session.Done:
		t.turns = 0
	case session.Steer:
		return Steered{e.Text, e.Images, e.Files}
	case session.Context:
		return retrievedOf(e)
	case session.Reply:
		if e.Revised != session.Added { // one that the user wrote in the debugger took no request
			t.turns++
		}
		reply := e.Reply
		return Replied{
			Turn: t.turns, Usage: reply.Usage, Model: reply.Model, Retries: reply.Retries, Fallbacks: reply.Fallbacks,
			Failed: !e.Answers(), Message: reply.Message,
		}
	case session.Result:
		return ToolResult{ID: e.CallID, Name: e.Tool, Status: tools.Status(e.Status), Text: e.Text, Answer: e.Question != "", Refusal: e.Refused()}
	case session.Test:
		if result := TestResultOf(e); result.Command != "" { // without a command, no run was announced
			return result
		}
	case session.Snip:
		if e.Room != nil { // or else it only takes back facts that were forgotten
			return Snipped{e.Snipped, *e.Room}
		}
	case session.Summary:
		return summaryOf(e)
	}
	return nil
}

func retrievedOf(e session.Entry) Retrieved {
	pack := defuse.AfterNote(e.Text)
	event := Retrieved{Places: []Place{}, Tokens: textsize.EstimateTokens(pack), Pack: pack}
	for _, lines := range e.Shown {
		event.Places = append(event.Places, Place{lines.Path, lines.First, lines.Last(), lines.Symbol})
	}
	return event
}

// TestResultOf is what a Test entry records.
func TestResultOf(e session.Entry) TestResult {
	result := detailOf[TestResult](e)
	result.Status = TestStatus(e.Status)
	result.Failures = cmp.Or(result.Failures, defuse.AfterNote(e.Text)) // older lines have them only in their text
	return result
}

func summaryOf(e session.Entry) Summary {
	digest := cmp.Or(e.Digest, &session.Digest{})
	event := Summary{Stage: e.Status, Form: digest.Form, From: digest.From, Through: digest.Through, Reason: e.Text, Room: e.Room}
	if len(digest.Notes) > 0 {
		event.Text = digest.Notes[len(digest.Notes)-1]
	}
	return event
}

// What the Detail of an entry holds, by its kind. That of a Test entry is a [TestResult].
type (
	// DoneDetail is that of a Done entry. The failures of its Test are left to the Test entry.
	DoneDetail struct {
		Changes []undo.Change `json:"changes,omitempty"`
		Test    *TestResult   `json:"test,omitempty"`
	}
	// SubagentDetail is that of the Delegated entry which ends a subagent.
	SubagentDetail struct {
		Calls  int    `json:"calls"`
		Answer string `json:"answer,omitempty"`
	}
)

// Detail encodes what an entry's Detail is to hold.
func Detail(detail any) json.RawMessage {
	data, _ := json.Marshal(detail) // it is made of words and numbers
	return data
}

func detailOf[T any](e session.Entry) (detail T) {
	_ = json.Unmarshal(e.Detail, &detail) // without one, the entry's other fields stand in
	return detail
}
