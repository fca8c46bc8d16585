// Package project wires the search together as the user has set it: a folder's
// index, the embedder, the reranker and a team's cluster. It knows nothing of agents.
package project

import (
	"path/filepath"

	"github.com/lode/lode/index"
	"github.com/lode/lode/retrieve"
)

// Project is a folder with its index.
type Project struct {
	Root     string // absolute
	Index    *index.Index
	Searcher *retrieve.Searcher // of the folder alone
	Team     *Team              // nil without a remote
}

// Open does no work until the project is searched.
func Open(dir string, r Retrieval) (*Project, error) {
	ix, err := index.Open(dir, r.IndexOptions())
	if err != nil {
		return nil, err
	}
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	searcher, err := r.Searcher()
	if err != nil {
		return nil, err
	}
	p := &Project{Root: root, Index: ix, Searcher: searcher(ix)}
	if r.HasRemote() {
		p.Team, err = r.teamOf(p)
	}
	return p, err
}

// Watch makes the project's later queries quicker and no less fresh, until stop
// is called. It is for commands that stay, and costs nothing between queries.
// Several callers may watch at once.
func (p *Project) Watch() (stop func()) { return p.Index.Watch() }
