package git

import (
	"context"
	"net/url"
	"path/filepath"
	"strings"
)

// Name says what the repository at top is called: the path of its origin's
// address, such as team/service, or without one the folder's name.
func Name(ctx context.Context, top string) string {
	out, _ := Output(ctx, top, "config", "--get", "remote.origin.url") // it fails if there is none
	return nameIn(strings.TrimSpace(string(out)), top)
}

func nameIn(address, top string) string {
	host, name, short := strings.Cut(address, ":") // as in git@host:team/service
	switch u, err := url.Parse(address); {
	case err == nil && u.Host != "":
		name = u.Path
	case address == "" || strings.HasPrefix(name, "//") && !strings.HasPrefix(address, "file:"):
		name = filepath.Base(top)
	case !short || host == "file" || strings.Contains(host, "/"): // a clone of a folder
		name = filepath.Base(strings.TrimSuffix(strings.TrimRight(address, "/"), "/.git"))
	}
	return strings.TrimSuffix(strings.Trim(name, "/"), ".git")
}
