package mcpserver

import (
	"slices"
	"strings"

	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/opensearch"
)

// reposAmong gives the repositories that r searches for a call to several roots,
// which may ask for one repo. Of the roots that share a remote only the first
// searches it, and leaves out the repositories that the others have on this machine.
func (r *root) reposAmong(roots []*root, repo string) (repos []string, takesPart bool) {
	if repo != "" {
		repos = []string{repo}
	}
	team := r.project.Team
	if team == nil {
		return repos, true
	}
	peers := slices.DeleteFunc(slices.Clone(roots), func(peer *root) bool {
		return peer.project.Team == nil || peer.settings.Text("remote") != r.settings.Text("remote")
	})
	if peers[0] != r {
		return []string{opensearch.Here}, names(repo, team.Name)
	}
	for _, peer := range peers[1:] {
		if other := peer.project.Team; other.Name != "" && other.Folder == "" && !strings.EqualFold(other.Name, team.Name) {
			repos = append(repos, "!"+other.Name)
		}
	}
	return repos, true
}

// names reports whether a call's repo takes in a root whose repository has that name.
func names(repo, name string) bool {
	if origin, _, ok := retrieve.CutOrigin(repo); ok {
		repo = origin.Repo
	}
	if repo == "" || repo == opensearch.Here {
		return true
	}
	return repo != "!"+opensearch.Here && (&retrieve.Request{Repos: []string{repo}}).AdmitsRepo(name)
}
