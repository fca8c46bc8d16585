package web

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
)

const maxFolders = 200 // that complete a path

// baseDir is the absolute folder that the server was started in. Relative paths start there.
type baseDir string

// resolve makes absolute a path that the user typed.
func (b baseDir) resolve(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	} else if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(string(b), path)
}

// folder is resolve for a path that must be a folder.
func (b baseDir) folder(path string) (string, error) {
	path = b.resolve(path)
	if !app.IsFolder(path) {
		return "", badRequest("%s is not a folder: check the path", path)
	}
	return path, nil
}

type projectListing struct {
	Dir      string    `json:"dir"`
	Name     string    `json:"name"`
	Sessions int       `json:"sessions"`
	Updated  time.Time `json:"updated,omitzero"`
}

// listProjects names a project by its top folder, but the server's own by the folder that it was started in.
func (b baseDir) listProjects(request) (any, error) {
	sessions, err := app.Sessions("", false)
	if err != nil {
		return nil, err
	}
	list := []*projectListing{{Dir: string(b), Name: filepath.Base(string(b))}}
	byDir := map[string]*projectListing{config.Folders(string(b))[0]: list[0]}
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
		project.Sessions++
		if project.Updated.IsZero() {
			project.Updated = o.Updated
		}
	}
	return object{"current": string(b), "projects": list}, nil
}

// listFolders completes a path. What cannot be read has nothing to offer.
func (b baseDir) listFolders(r request) (any, error) {
	typed := r.query("path")
	if typed == "~" {
		typed += "/"
	}
	parent, prefix := filepath.Split(typed)
	parent = b.resolve(parent)
	entries, _ := os.ReadDir(parent)
	folders := []string{}
	for _, entry := range entries {
		name := entry.Name()
		offered := strings.HasPrefix(strings.ToLower(name), strings.ToLower(prefix)) && (prefix != "" || name[0] != '.')
		if path := filepath.Join(parent, name); offered && len(folders) < maxFolders && app.IsFolder(path) {
			folders = append(folders, path)
		}
	}
	return object{"folders": folders}, nil
}
