package stats_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/report/stats"
)

// pastSessions makes so many journals of 40 requests, each about 250 KB and an hour old.
func pastSessions(t testing.TB, count int) session.Store {
	journal, err := session.Create("", session.Header{Root: "/project"})
	if err != nil {
		t.Fatal(err)
	}
	entries := []session.Entry{{Kind: session.Task, Text: "count in dozens"}}
	for range 40 {
		entries = append(entries, session.Entry{Kind: session.Reply, Reply: &llm.Reply{Usage: llm.Usage{Input: 900, Output: 9, Cost: 0.013}}},
			session.Entry{Kind: session.Result, Tool: "read", Text: strings.Repeat("\tline of \"code\"\n", 300)})
	}
	for _, e := range entries {
		_ = journal.Append(e) // it has no file
	}
	var lines strings.Builder
	for _, e := range journal.Tree() {
		_ = json.NewEncoder(&lines).Encode(e)
	}
	dir := t.TempDir()
	for i := range count {
		id := fmt.Sprintf("s%04d", i)
		path := filepath.Join(dir, id+".jsonl")
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(lines.String(), journal.ID(), id)), 0o600); err != nil {
			t.Fatal(err)
		}
		_ = os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)) // or the test finds no cache
	}
	return session.Store(dir)
}

func TestTheCacheChangesNoFigureAndKeepsNoErasedWord(t *testing.T) {
	store := pastSessions(t, 25)
	report := func(folder string) string {
		r, err := stats.Read(string(store), stats.Filter{Folder: folder})
		if err != nil {
			t.Fatal(err)
		}
		encoded, _ := json.Marshal(r)
		return string(encoded)
	}
	cached := func() string {
		content, _ := os.ReadFile(store.CachePath())
		return string(content)
	}
	if first := report("/project"); !strings.Contains(cached(), "s0024") || report("") != first || strings.Contains(report("/other"), "s00") {
		t.Errorf("there is no cache, or it gives another report than %.500s", first)
	}
	saved, _ := store.Find("s0003")
	journal, err := session.Open(saved.Path)
	if err != nil || journal.Append(session.Entry{Kind: session.Done, Status: "max_cost"}) != nil || journal.Close() != nil {
		t.Fatal("appending failed: ", err)
	}
	if !strings.Contains(report(""), `"max_cost":1`) {
		t.Error("a journal that has grown is not read again")
	}
	if err := saved.Erase(map[string]string{"id": "count in dozens"}, true); err != nil || cached() != "" {
		t.Errorf("the cache outlasts an erasure: %v", err)
	}
	report("")
	if err := saved.Delete(func() error { return nil }); err != nil || cached() != "" {
		t.Errorf("the cache outlasts a deletion: %v", err)
	}
}

func BenchmarkAThousandSessions(b *testing.B) {
	store := pastSessions(b, 1000)
	for _, name := range []string{"first", "later"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if name == "first" {
					os.Remove(store.CachePath())
				}
				if report, err := stats.Read(string(store), stats.Filter{}); err != nil || len(report.Runs) != 1000 {
					b.Fatal(len(report.Runs), err)
				}
			}
		})
	}
}
