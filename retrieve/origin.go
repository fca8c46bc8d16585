package retrieve

import "strings"

// Origin says which repository a file is from, in a search of several.
type Origin struct {
	Repo   string `json:"repo,omitempty"`
	Commit string `json:"commit,omitempty"` // empty for a file of the working tree
}

// Place names a file for a reader: by its path if it is in the working tree,
// and otherwise as REPO@COMMIT:PATH.
func (o Origin) Place(path string) string {
	if o.Commit == "" {
		return path
	}
	return o.Repo + "@" + o.Commit[:min(len(o.Commit), 7)] + ":" + path
}

// CutOrigin undoes [Origin.Place]. For a path of the working tree, ok is false and path is all of place.
func CutOrigin(place string) (o Origin, path string, ok bool) {
	origin, path, _ := strings.Cut(place, ":")
	o.Repo, o.Commit, _ = strings.Cut(origin, "@")
	if o.Repo == "" || len(o.Commit) < 7 || strings.Trim(o.Commit, "0123456789abcdef") != "" {
		return Origin{}, place, false
	}
	return o, path, true
}

// FileRef names a file.
type FileRef struct {
	Origin
	Path, Language string
}
