package plan

import (
	"cmp"
	"context"
	"embed"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/lode/lode/internal/agent"
	"github.com/lode/lode/internal/agent/session"
	"github.com/lode/lode/internal/agent/undo"
	"github.com/lode/lode/internal/defuse"
)

// The statuses with which drafting or a run stops short, beside those of any task.
const (
	AwaitingAnswers agent.Status = "awaiting_answers"
	BadPlan         agent.Status = "bad_plan"  // the model's replies were no plan, even after corrections
	Unchanged       agent.Status = "unchanged" // a milestone without a check changed no file
)

// Planner works on a store's plans in one conversation.
//
// Its methods give the agent several tasks, and return their sum: the Done of
// the last, with the usage and changes of all. An error means that no task began.
type Planner struct {
	Store Store
	Agent Agent
	Emit  func(agent.Event) // gets each Progress, and at the end a Report
	// Ask puts a question to the user. If it is nil, or gives no answer, the plan waits.
	Ask func(context.Context, Question) (string, error)
	// Moved, if not nil, is called as a run begins, if another session last worked on the plan.
	Moved func(from string)
}

// Agent is what a Planner needs of an [agent.Agent].
type Agent interface {
	Run(context.Context, agent.Task) agent.Done
	Resume(context.Context, agent.Resumption) agent.Done
	Journal() *session.Journal
	Mode() agent.Mode
}

// job is one call of a Planner's.
type job struct {
	Planner
	*held
	sum agent.Done
}

// do runs work on a plan, releases it, and reports where that has left it.
func (p Planner) do(h *held, work func(*job) error) (agent.Done, error) {
	defer h.release()
	j := &job{p, h, agent.Done{Status: agent.Completed, Session: p.Agent.Journal().ID(), Changes: []undo.Change{}}}
	h.Session = j.sum.Session
	if err := work(j); err != nil {
		j.sum.Status, j.sum.Reason = agent.Failed, err.Error()
	}
	if report, err := p.Store.Show(h.ID, 0); err == nil { // or else the status says why there is none
		p.Emit(report)
	}
	return j.sum, nil
}

func (j *job) history() session.History { return j.Agent.Journal().History() }

// carryOut runs task, or with resume goes on with it.
func (j *job) carryOut(ctx context.Context, task agent.Task, resume bool, decision *agent.Decision) (done agent.Done) {
	if task.Spent = j.sum.Usage; resume {
		done = j.Agent.Resume(ctx, agent.Resumption{Decision: decision, Tools: task.Tools, Spent: task.Spent, Series: task.Series})
	} else {
		done = j.Agent.Run(ctx, task)
	}
	earlier := j.sum
	j.sum = done
	j.sum.Usage.Add(earlier.Usage)
	j.sum.Turns, j.sum.Retries, j.sum.Fallbacks = done.Turns+earlier.Turns, done.Retries+earlier.Retries, done.Fallbacks+earlier.Fallbacks
	j.sum.Changes = addChanges(earlier.Changes, done.Changes)
	return done
}

// addChanges counts a line that two tasks changed twice.
func addChanges(sum, more []undo.Change) []undo.Change {
	for _, change := range more {
		at := slices.IndexFunc(sum, func(c undo.Change) bool { return c.Path == change.Path })
		if at < 0 {
			sum = append(sum, change)
			continue
		}
		was := sum[at]
		change.Added, change.Removed = change.Added+was.Added, change.Removed+was.Removed
		switch {
		case was.Kind == "created" && change.Kind == "deleted":
			sum = slices.Delete(sum, at, at+1)
			continue
		case was.Kind == "created":
			change.Kind = was.Kind
		case change.Kind == "created":
			change.Kind = "modified"
		}
		sum[at] = change
	}
	slices.SortFunc(sum, func(a, b undo.Change) int { return strings.Compare(a.Path, b.Path) })
	return sum
}

// inContext is all that the model has before it.
func inContext(h session.History) string {
	var text strings.Builder
	for _, message := range h.Request().Messages {
		text.WriteString(message.Text + "\n")
	}
	return text.String()
}

// partOf is the step of a plan that a task was: the plan's id, a slash, and what follows it.
func partOf(task session.Entry) string { return cmp.Or(task.Terms, &session.Terms{}).Part }

// IsPart reports whether a task was a step of a plan.
func IsPart(task session.Entry) bool { return partOf(task) != "" }

// Of is the id of the plan that h last worked on, or "".
func Of(h session.History) string {
	for _, e := range slices.Backward(h) {
		if id, _, ok := strings.Cut(partOf(e), "/"); ok {
			return id
		}
	}
	return ""
}

// left reports whether the conversation's last task is the given part, and unfinished.
func left(h session.History, part string) bool {
	return partOf(h.Last(session.Task)) == part && agent.Unfinished(h)
}

// decidable refuses a decision unless the given part awaits one.
func (p Planner) decidable(decision *agent.Decision, part string) error {
	history := p.Agent.Journal().History()
	if _, awaits := history.Awaited(); decision != nil && (!awaits || !left(history, part)) {
		return refusef("nothing here awaits an approval: leave out --approve and --deny")
	}
	return nil
}

//go:embed prompts
var promptFiles embed.FS

var prompts = sync.OnceValue(func() *template.Template {
	// A plan's text must not pass for lode's, or end what is.
	return template.Must(template.New("").Funcs(template.FuncMap{"text": defuse.Tags}).ParseFS(promptFiles, "prompts/*.txt"))
})

// prompt fills in prompts/NAME.txt.
func prompt(name string, data any) string {
	var text strings.Builder
	if err := prompts().ExecuteTemplate(&text, name+".txt", data); err != nil {
		panic(err) // the templates are part of the program
	}
	return strings.TrimSpace(text.String())
}
