package web

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
)

const (
	maxWatched = 4 // projects
	maxFolders = 200
)

// projects are those that were last searched, the latest last.
type projects struct {
	mu   sync.Mutex
	open []watched
}

type watched struct {
	*project.Project
	dir  string
	stop func()
}

// projectOf opens the folder of [Server.dirOf] for searching, which needs no model.
func (s *Server) projectOf(r *http.Request) (*project.Project, error) {
	dir, err := s.dirOf(r)
	if err != nil {
		return nil, err
	}
	p := &s.projects
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := slices.IndexFunc(p.open, func(w watched) bool { return w.dir == dir }); at >= 0 {
		found := p.open[at]
		p.open = append(slices.Delete(p.open, at, at+1), found)
		return found.Project, nil
	}
	project, err := s.launcher.Project(app.Launch{Dir: dir})
	if err != nil {
		return nil, err
	}
	if p.open = append(p.open, watched{project, dir, project.Watch()}); len(p.open) > maxWatched {
		p.open[0].stop()
		p.open = slices.Delete(p.open, 0, 1)
	}
	return project, nil
}

func (p *projects) closeAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.open {
		w.stop()
	}
	p.open = nil
}

type projectListing struct {
	Dir      string    `json:"dir"`
	Name     string    `json:"name"`
	Sessions int       `json:"sessions"`
	Updated  time.Time `json:"updated,omitzero"`
}

// listProjects names a project by its top folder, but the server's own by the folder that it was started in.
func (s *Server) listProjects(*http.Request) (any, error) {
	sessions, err := app.Sessions("", false)
	if err != nil {
		return nil, err
	}
	list := []*projectListing{{Dir: s.dir, Name: filepath.Base(s.dir)}}
	byDir := map[string]*projectListing{config.Folders(s.dir)[0]: list[0]}
	for _, o := range sessions {
		if byDir[o.Root] == nil {
			if !app.IsFolder(o.Root) {
				continue
			}
			top := config.Folders(o.Root)[0]
			if byDir[top] == nil {
				byDir[top] = &projectListing{Dir: top, Name: filepath.Base(top)}
				list = append(list, byDir[top])
			}
			byDir[o.Root] = byDir[top]
		}
		project := byDir[o.Root]
		if project.Sessions++; project.Updated.IsZero() {
			project.Updated = o.Updated
		}
	}
	return object{"current": s.dir, "projects": list}, nil
}

// listFolders completes a path. What cannot be read has nothing to offer.
func (s *Server) listFolders(r *http.Request) (any, error) {
	typed := r.URL.Query().Get("path")
	if typed == "~" {
		typed += "/"
	}
	parent, begun := filepath.Split(typed)
	parent = s.pathAt(parent)
	entries, _ := os.ReadDir(parent)
	folders := []string{}
	for _, entry := range entries {
		name := entry.Name()
		offered := strings.HasPrefix(strings.ToLower(name), strings.ToLower(begun)) && (begun != "" || name[0] != '.')
		if path := filepath.Join(parent, name); offered && len(folders) < maxFolders && app.IsFolder(path) {
			folders = append(folders, path)
		}
	}
	return object{"folders": folders}, nil
}
