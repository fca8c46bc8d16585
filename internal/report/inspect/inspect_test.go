package inspect_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/report/inspect"
	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

func TestAJournalWithoutHashesSaysSo(t *testing.T) {
	j, err := inspect.Read(session.Saved{ID: "old", Path: "../../../agent/session/testdata/version1.jsonl"})
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range j.Tree {
		_, trace := j.Trace(e.ID)
		_, context := j.Context(e.ID)
		_, payload := j.Payload(e.ID, 0)
		_, next := j.Next(e.ID)
		if err := errors.Join(trace, context, payload, next); err != nil {
			t.Errorf("entry %d: %v", e.ID, err)
		}
		r, err := j.Request(e.ID)
		if e.Kind == session.Reply && (r.Wire.Check != "unrecorded" || len(r.Messages) == 0) || e.Kind != session.Reply && !errors.Is(err, session.ErrNoEntry) {
			t.Errorf("entry %d: %+v, %v", e.ID, r.Wire, err)
		}
	}
	if _, err := j.Trace(len(j.Tree) + 1); !errors.Is(err, session.ErrNoEntry) {
		t.Error(err)
	}
}

// If this fails, saved edits mean something else, or saved requests can no longer be rebuilt.
func TestASavedEditGivesTheSameRequests(t *testing.T) {
	j, err := inspect.Read(session.Saved{ID: "edited", Path: "../../../agent/session/testdata/version1-edited.jsonl"})
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range []int{4, 6, 9, 12, 14} {
		if r, err := j.Request(entry); r.Wire.Check != "exact" {
			t.Errorf("entry %d: %s %v", entry, r.Wire.Note, err)
		}
	}
	r, _ := j.Request(9)
	var got []string
	for _, m := range r.Messages {
		got = append(got, fmt.Sprint(m.Role, " ", m.Since, " ", m.Edited))
	}
	if want := "user rewritten true, assistant new false, tool new false, user new true"; strings.Join(got, ", ") != want || len(r.Change.Removed) != 1 {
		t.Errorf("%q, without %+v", got, r.Change.Removed)
	}
}

// long saves a session in which each round reads 3 kB, and the round before is snipped.
func long(b *testing.B, rounds int) session.Saved {
	var text strings.Builder
	id := 0
	add := func(e session.Entry) {
		e.ID, e.Parent, id = id+1, id, id+1
		if err := json.NewEncoder(&text).Encode(e); err != nil {
			b.Fatal(err)
		}
	}
	add(session.Entry{Kind: session.Start, Header: &session.Header{Version: 1, Session: "long", System: "Work."}})
	for i := range rounds {
		if i%20 == 0 {
			add(session.Entry{Kind: session.Task, Text: "read on"})
		}
		call := llm.Call{ID: fmt.Sprint("c", i), Name: "read", Arguments: `{"path":"a.go"}`}
		add(session.Entry{Kind: session.Reply, Reply: &llm.Reply{Message: llm.Message{Role: llm.Assistant, Calls: []llm.Call{call}}, Wire: &llm.Wire{Format: "openai"}}})
		add(session.Entry{Kind: session.Result, CallID: call.ID, Tool: "read", Text: strings.Repeat("12\tfunc parse(text string) {\n", 100)})
		add(session.Entry{Kind: session.Snip, Snipped: []int{id}})
	}
	saved := session.Saved{ID: "long", Path: filepath.Join(b.TempDir(), "long.jsonl")}
	if err := os.WriteFile(saved.Path, []byte(text.String()), 0o600); err != nil {
		b.Fatal(err)
	}
	return saved
}

// BenchmarkViews goes from the file to JSON.
func BenchmarkViews(b *testing.B) {
	for _, rounds := range []int{1000, 4000} {
		saved := long(b, rounds)
		for name, view := range map[string]func(inspect.Journal) (any, error){
			"trace":   func(j inspect.Journal) (any, error) { return j.Trace(0) },
			"request": func(j inspect.Journal) (any, error) { return j.Request(len(j.Tree) - 2) },
			"context": func(j inspect.Journal) (any, error) { return j.Context(0) },
		} {
			b.Run(fmt.Sprint(name, "/", rounds), func(b *testing.B) {
				for b.Loop() {
					j, err := inspect.Read(saved)
					if err != nil {
						b.Fatal(err)
					}
					value, err := view(j)
					if _, encoding := json.Marshal(value); err != nil || encoding != nil {
						b.Fatal(err, encoding)
					}
				}
			})
		}
	}
}
