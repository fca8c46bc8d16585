// Package projecttest makes real, searchable projects for tests.
package projecttest

import (
	"testing"

	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/testkit/testenv"
)

// New puts files in a new git repository, whose index needs no embedder.
func New(t *testing.T, files map[string]string) *project.Project {
	t.Helper()
	t.Setenv("LODE_INDEX_DIR", t.TempDir())
	dir := t.TempDir()
	testenv.Git(t, dir, "init", "--quiet")
	testenv.Write(t, dir, files)
	project, err := project.Open(dir, project.Retrieval{Embedder: project.NoEmbedder})
	if err != nil {
		t.Fatal(err)
	}
	return project
}
