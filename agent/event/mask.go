package event

import "github.com/lode/lode/agent/session"

// masked is e without secrets in what a model will be told of it. Every request is derived from the journal, so
// this is the one place that has to hide them, and a request stays the same whatever becomes of the files.
// What the model wrote itself stays, as providers sign some of it.
func (r *Recorder) masked(e session.Entry) session.Entry {
	mask := r.Secrets.Mask
	switch e.Kind {
	case session.Task, session.Steer:
		e.Text, e.Attached = r.Secrets.MaskGiven(e.Text), mask(e.Attached)
		if e.Terms != nil {
			e.Terms = new(*e.Terms)
			e.Terms.Brief, e.Terms.Query = mask(e.Terms.Brief), mask(e.Terms.Query)
		}
	case session.Agreed, session.Context, session.Note, session.Result, session.Test, session.Recalled:
		e.Text = mask(e.Text)
	}
	return e
}
