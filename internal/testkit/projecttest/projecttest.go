// Package projecttest makes real, searchable projects for tests.
package projecttest

import (
	"testing"

	"github.com/lode/lode/internal/codebase"
	"github.com/lode/lode/internal/testkit/testenv"
)

// New puts files in a new git repository, whose index needs no embedder.
func New(t *testing.T, files map[string]string) *codebase.Project {
	t.Helper()
	t.Setenv("LODE_INDEX_DIR", t.TempDir())
	dir := t.TempDir()
	testenv.Git(t, dir, "init", "--quiet")
	testenv.Write(t, dir, files)
	project, err := codebase.Open(dir, codebase.Retrieval{Embedder: codebase.NoEmbedder})
	if err != nil {
		t.Fatal(err)
	}
	return project
}
