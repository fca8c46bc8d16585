package retrieve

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

// FileRef names a file.
type FileRef struct {
	Origin
	Path, Language string
}
