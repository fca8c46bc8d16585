package tasks

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lode/lode/agent/llm"
)

func TestResultsOfVersion1StillOpen(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	results, err := OpenResults(filepath.Join(dir, "results-v1.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer results.Close()
	want := Result{
		Task: "a", Category: "fix", Retrieval: "bm25", Status: "completed", Failure: "the check failed",
		Effort: Effort{Usage: llm.Usage{Input: 3, Output: 2, Cached: 1, Cost: 0.5}, Requests: 4, Seconds: 1.5},
	}
	if got := results.saved[key{"a", "0123456789abcdef01234567", "office:coder", "bm25"}]; got != want {
		t.Errorf("got %+v", got)
	}
}
