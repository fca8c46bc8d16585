package event

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/erase"
)

// masked is e without secrets in what a model will be told of it. Every request is derived from the journal, so
// this is the one place that has to hide them, and a request stays the same whatever becomes of the files.
// What the model wrote itself stays, as providers sign some of it.
func (r *Recorder) masked(e session.Entry) session.Entry {
	mask := r.Secrets.Mask
	if e.Question != "" { // the result is the user's words
		mask = r.Secrets.MaskGiven
	}
	switch e.Kind {
	case session.Task, session.Steer:
		e.Text, e.Attached = r.Secrets.MaskGiven(e.Text), mask(e.Attached)
		e.Files = slices.Clone(e.Files)
		for i, file := range e.Files {
			e.Files[i].Text = r.Secrets.MaskGiven(file.Text)
		}
		if e.Terms != nil {
			e.Terms = new(*e.Terms)
			e.Terms.Brief, e.Terms.Query = mask(e.Terms.Brief), mask(e.Terms.Query)
		}
	case session.Agreed, session.Context, session.Note, session.Result, session.Test, session.Recalled:
		e.Text = mask(e.Text)
	}
	return e
}

// BranchEdited is [session.Journal.BranchEdited], with the edit masked as the user's other words are.
func (r *Recorder) BranchEdited(from int, edit session.Edit) error {
	if edit.System != nil {
		edit.System = new(r.Secrets.MaskGiven(*edit.System))
	}
	edit.Changes = slices.Clone(edit.Changes)
	for i, change := range edit.Changes {
		if change.Message == nil {
			continue
		}
		m := *change.Message
		m.Text, m.Calls = r.Secrets.MaskGiven(m.Text), slices.Clone(m.Calls)
		for j, call := range m.Calls {
			m.Calls[j].Arguments = r.maskStrings(call.Arguments)
		}
		edit.Changes[i].Message = &m
	}
	return r.Journal.BranchEdited(from, &edit)
}

// maskStrings masks each string of a JSON text as it reads when it is decoded, so that the whole stays valid.
func (r *Recorder) maskStrings(text string) string {
	return regexp.MustCompile(`"`+erase.Inside+`"`).ReplaceAllStringFunc(text, func(literal string) string {
		var value string
		_ = json.Unmarshal([]byte(literal), &value) // only a model's own call can be malformed
		masked := r.Secrets.MaskGiven(value)
		if masked == value {
			return literal
		}
		encoded, _ := json.Marshal(masked) // it is a string
		return string(encoded)
	})
}
