package github

import (
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lode/lode/internal/text/textsize"
)

// Name is a repository's. Both parts are safe in a path.
type Name struct{ Owner, Repo string }

func (n Name) String() string { return n.Owner + "/" + n.Repo }

func (n Name) is(other Name) bool { return strings.EqualFold(n.String(), other.String()) }

var namePart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.-]{1,100}$`) })

func parseName(text string) (Name, bool) {
	owner, repo, _ := strings.Cut(text, "/")
	valid := func(part string) bool { return namePart().MatchString(part) && part != "." && part != ".." }
	return Name{owner, repo}, valid(owner) && valid(repo)
}

// Ref names an issue.
type Ref struct {
	Name
	Number int
}

func (r Ref) String() string { return fmt.Sprintf("%s#%d", r.Name, r.Number) }

// Resolve reads an issue's URL, owner/repo#N, or N of the repository that dir is a clone of.
func (c *Client) Resolve(ctx context.Context, dir, text string) (ref Ref, err error) {
	host, name, number := splitRef(strings.TrimSpace(text))
	n, err := strconv.ParseUint(number, 10, 31)
	parsed, valid := parseName(name)
	switch {
	case err != nil || n == 0 || !valid && name != "":
		return ref, badInput("%q names no issue: give its URL, owner/repo#N, or N in a clone", textsize.Head(c.redact(text), 200))
	case host != "" && !c.server.serves(host):
		return ref, badInput("the issue is on %s, and lode is set to use %s: if that host is a GitHub that should get your token, set GITHUB_API_URL to its API", host, c.server.web.Host)
	case name == "":
		parsed, err = c.repositoryOf(ctx, dir)
	}
	return Ref{parsed, int(n)}, err
}

func splitRef(text string) (host, name, number string) {
	if !strings.Contains(text, "/issues/") && !strings.Contains(text, "/pull/") {
		if name, number, ok := strings.Cut(text, "#"); ok {
			return "", name, number
		}
		return "", "", text
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" {
		return "", "", ""
	}
	if parts := strings.Split(strings.Trim(u.Path, "/"), "/"); len(parts) >= 4 && (parts[2] == "issues" || parts[2] == "pull") {
		return u.Hostname(), parts[0] + "/" + parts[1], parts[3]
	}
	return "", "", ""
}

func (c *Client) repositoryOf(ctx context.Context, dir string) (Name, error) {
	if names := c.remotes(ctx, dir); len(names) > 0 {
		return names[0], nil
	}
	return Name{}, badInput("%s is not in a clone with a remote on %s: name the repository too, as in owner/repo#N, or set GITHUB_API_URL for another host", dir, c.server.web.Host)
}

// IsCloneOf reports whether dir has a remote for one of the repositories.
func (c *Client) IsCloneOf(ctx context.Context, dir string, names ...Name) bool {
	return slices.ContainsFunc(c.remotes(ctx, dir), func(remote Name) bool { return slices.ContainsFunc(names, remote.is) })
}

// remotes lists the repositories on the server that dir has remotes for: upstream's, origin's, then the rest.
func (c *Client) remotes(ctx context.Context, dir string) (names []Name) {
	for _, remote := range append([]string{"upstream", "origin"}, strings.Fields(gitOutput(ctx, dir, "remote"))...) {
		// An insteadOf may lead to the server, or from it to a mirror.
		for _, address := range []string{gitOutput(ctx, dir, "config", "--get", "remote."+remote+".url"), gitOutput(ctx, dir, "remote", "get-url", "--", remote)} {
			host, name, ssh := parseRemote(address)
			if host != "" && (c.server.serves(host) || ssh && c.server.serves(sshHost(ctx, host))) {
				names = append(names, name)
				break
			}
		}
	}
	return names
}

func parseRemote(address string) (host string, name Name, ssh bool) {
	if !strings.Contains(address, "://") {
		address = "ssh://" + strings.Replace(address, ":", "/", 1)
	}
	u, err := url.Parse(address)
	if err != nil {
		return "", name, false
	}
	name, ok := parseName(strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git"))
	if !ok {
		return "", name, false
	}
	return u.Hostname(), name, u.Scheme == "ssh"
}

// sshHost resolves an alias in ssh's settings, as people with two accounts have. It connects to nothing.
func sshHost(ctx context.Context, alias string) string {
	if !namePart().MatchString(alias) {
		return ""
	}
	ssh := exec.CommandContext(ctx, "ssh", "-G", "--", alias)
	ssh.Env = environWithout(TokenVariables)
	out, _ := ssh.Output() // without ssh there are no aliases
	for line := range strings.Lines(string(out)) {
		if host, ok := strings.CutPrefix(line, "hostname "); ok {
			return strings.TrimSpace(host)
		}
	}
	return ""
}
