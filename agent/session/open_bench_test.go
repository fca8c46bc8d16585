package session_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/report/transcript"
)

// longJournal has tasks of 50 entries, in which replies take turns with results of 1 to 4 KB of code.
func longJournal(b *testing.B, entries int) []byte {
	source, err := os.ReadFile("overview.go")
	if err != nil {
		b.Fatal(err)
	}
	code, random := strings.Repeat(string(source), 4), rand.New(rand.NewPCG(1, 2))
	journal, err := session.Create("", session.Header{Root: "/project", System: code[:3400]})
	for id := 2; id <= entries && err == nil; id++ {
		text := code[random.IntN(4000):][:1024+random.IntN(3072)]
		e := session.Entry{Kind: session.Result, CallID: "call_1", Tool: "read", Status: "ok", Text: text, Shown: []session.Lines{session.NewLines("a/b.go", 1, text)}}
		switch {
		case id%50 == 2:
			e = session.Entry{Kind: session.Task, Text: text[:200]}
		case id%50 == 1:
			e = session.Entry{Kind: session.Done, Status: "completed"}
		case id%2 == 1:
			call := llm.Call{ID: "call_1", Name: "read", Arguments: `{"path":"a/b.go","start_line":1,"end_line":90}`}
			e = session.Entry{Kind: session.Reply, Reply: &llm.Reply{Message: llm.Message{Role: llm.Assistant, Text: text[:300], Calls: []llm.Call{call}}, Usage: llm.Usage{Input: 6000, Output: 90}}}
		}
		err = journal.Append(e)
	}
	if err != nil {
		b.Fatal(err)
	}
	data, err := transcript.JSONLines(journal.Tree())
	if err != nil {
		b.Fatal(err)
	}
	return data
}

func BenchmarkOpen10000Entries(b *testing.B) {
	path, data := filepath.Join(b.TempDir(), "long.jsonl"), longJournal(b, 10_000)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		journal, err := session.Open(path)
		if err != nil || len(journal.History()) != 10_000 {
			b.Fatal(err)
		}
		journal.Close()
	}
	b.ReportMetric(float64(len(data))/1e6, "MB")
}

func BenchmarkList1000Sessions(b *testing.B) {
	dir, data := b.TempDir(), longJournal(b, 101)
	for i := range 1000 {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".jsonl")), data, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		if list, err := session.Store(dir).List(false); err != nil || len(list) != 1000 || list[0].Status != "completed" {
			b.Fatal(err)
		}
	}
}
