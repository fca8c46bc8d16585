// Package projecttest makes real, searchable projects for tests.
package projecttest

import (
	"testing"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/testenv"
)

// New puts files in a new git repository, whose index needs no embedder.
func New(t *testing.T, files map[string]string) *app.Project {
	t.Helper()
	t.Setenv("LODE_INDEX_DIR", t.TempDir())
	dir := t.TempDir()
	testenv.Git(t, dir, "init", "--quiet")
	testenv.Write(t, dir, files)
	project, err := app.OpenProject(dir, app.Retrieval{Embedder: app.NoEmbedder})
	if err != nil {
		t.Fatal(err)
	}
	return project
}
