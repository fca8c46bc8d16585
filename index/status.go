package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/index/files"
)

// Status describes an index.
type Status struct {
	Root        string `json:"root"`
	Dir         string `json:"dir"`
	Files       int    `json:"files"`
	Chunks      int    `json:"chunks"`
	SourceBytes int64  `json:"source_bytes"`
	IndexBytes  int64  `json:"index_bytes"`
	// Updated counts the files that the update read anew; Stale, those that the next one will look at.
	Updated int `json:"updated"`
	Stale   int `json:"stale"`
	// Embedder is empty if none is at hand. Vectors counts the chunks that have one of its vectors.
	Embedder  string         `json:"embedder"`
	Vectors   int            `json:"vectors"`
	Languages map[string]int `json:"languages"` // files in each
	Skipped   []Exception    `json:"skipped"`
	Demoted   []Exception    `json:"demoted"`
}

// Exception is a file or folder that is left out, or ranked lower.
type Exception struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Status describes the snapshot.
func (s *Snapshot) Status() Status {
	st := Status{
		Root: s.index.store.root, Dir: s.index.store.dir, IndexBytes: s.index.store.size(), Files: len(s.Files), Updated: s.indexed,
		Languages: map[string]int{}, Skipped: []Exception{}, Demoted: []Exception{},
	}
	for _, f := range s.Files {
		st.Chunks += f.Chunks
		st.SourceBytes += int64(f.Size)
		st.Languages[f.Language]++
	}
	for _, r := range s.manifest.records {
		if why := cmp.Or(r.Skip, r.refused); why != files.Indexable {
			st.Skipped = append(st.Skipped, Exception{r.Path, why.String()})
		} else if r.demoted != files.Indexable {
			st.Demoted = append(st.Demoted, Exception{r.Path, r.demoted.String()})
		}
	}
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	if e := s.index.embedder; e != nil {
		s.openVectors(e)
		st.Embedder, st.Vectors = e.ID(), st.Chunks-s.missingVectors()
	}
	return st
}

// WhyAbsent says, for a message, why Find has nothing at path.
func (s *Snapshot) WhyAbsent(path string) string {
	for _, r := range s.manifest.records {
		switch why := cmp.Or(r.Skip, r.refused); {
		case r.Path == path && why == files.Indexable:
			return "it is empty"
		case r.Path == path:
			return fmt.Sprintf("it is skipped (%s)", why)
		case strings.HasSuffix(r.Path, "/") && strings.HasPrefix(path+"/", r.Path):
			return fmt.Sprintf("%s is skipped (%s)", r.Path, why)
		}
	}
	for i := range s.Files {
		if strings.HasSuffix(s.Files[i].Path, "/"+path) {
			return fmt.Sprintf("give the whole path, as in %s", s.Files[i].Path)
		}
	}
	return "it is missing, ignored or outside the project, or has only files that are skipped"
}

// Status describes the index as it is stored, and changes nothing in it.
func (ix *Index) Status(ctx context.Context) (Status, error) {
	entries, err := ix.tree.List(ctx)
	if err != nil {
		return Status{}, err
	}
	s, err := ix.openStored()
	if err != nil {
		if !errors.Is(err, errNoIndex) {
			ix.notify("the index will be rebuilt: " + err.Error())
		}
		s = &Snapshot{index: ix, manifest: &manifest{}}
	}
	defer s.Close()
	if _, err := ix.Embedder(ctx); err != nil && !errors.Is(err, ErrNoVectors) {
		return Status{}, err
	}
	st := s.Status()
	st.Stale = s.manifest.stale(entries)
	return st, nil
}

// IgnoredClones names the repositories in the folder that are left out because git ignores them. It takes a search of
// its own, so no Status has them.
func (ix *Index) IgnoredClones(ctx context.Context) (clones []Exception) {
	root, _ := ix.tree.(files.Folder)
	ignored := root.IgnoredClones(ctx)
	if len(ignored) == 0 {
		return nil
	}
	entries, _ := ix.tree.List(ctx)
	for _, dir := range ignored {
		if !slices.ContainsFunc(entries, func(e files.Entry) bool { return strings.HasPrefix(e.Path, dir) }) {
			clones = append(clones, Exception{dir, "clone that git ignores; !PATH in .lodeignore brings it in"})
		}
	}
	return clones
}
