// Package github reads issues and opens pull requests, through GitHub's REST API and git.
//
// The token stays inside this package. It goes to the server that it is for,
// and to no git that reads the settings or hooks of a repository.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/internal/errkind"
	"github.com/lode/lode/internal/httpurl"
)

// ErrBadInput is matched by errors about an issue, a remote or a variable that the user gave.
var ErrBadInput = errors.New("bad input")

func badInput(format string, args ...any) error {
	return errkind.Mark(ErrBadInput, fmt.Errorf(format, args...))
}

const (
	publicHost = "github.com"

	publicVariables     = "GH_TOKEN GITHUB_TOKEN"
	enterpriseVariables = "GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN"
	// TokenVariables names, between spaces, every variable that may hold a token.
	TokenVariables = enterpriseVariables + " " + publicVariables
)

// TokenFolders lists where gh may keep a token.
func TokenFolders() (folders []string) {
	home, _ := os.UserHomeDir() // empty if there is none
	for _, place := range [][2]string{{os.Getenv("GH_CONFIG_DIR"), ""}, {os.Getenv("XDG_CONFIG_HOME"), "gh"}, {home, ".config/gh"}} {
		if folder, err := filepath.Abs(filepath.Join(place[0], place[1])); err == nil && place[0] != "" {
			folders = append(folders, folder)
		}
	}
	return folders
}

// server is the one GitHub that the user has chosen. No issue, remote or response can name another.
type server struct {
	api *url.URL
	web *url.URL // of its pages and repositories
}

func chosenServer() (server, error) {
	api, err := url.Parse(strings.TrimRight(cmp.Or(strings.TrimSpace(os.Getenv("GITHUB_API_URL")), "https://api.github.com"), "/") + "/")
	switch {
	case err != nil || api.Hostname() == "" || api.User != nil || api.RawQuery != "" || api.Scheme != "https" && api.Scheme != "http":
		return server{}, badInput("GITHUB_API_URL must be an address such as https://HOST/api/v3, with no password")
	case api.Scheme == "http" && !httpurl.IsLoopback(api):
		return server{}, badInput("GITHUB_API_URL would send the token to %s unencrypted: use https", api.Host)
	}
	web := &url.URL{Scheme: api.Scheme, Host: strings.ToLower(api.Host)}
	if api.Path == "/" {
		web.Host = strings.TrimPrefix(web.Host, "api.")
	}
	return server{api, web}, nil
}

// serves reports whether host, from an issue's address or a remote, means this
// server. An API on loopback may be a gateway to the public one.
func (s server) serves(host string) bool {
	if host = strings.ToLower(host); host == "www."+publicHost || host == "ssh."+publicHost {
		host = publicHost
	}
	return host == s.web.Hostname() || host == publicHost && httpurl.IsLoopback(s.api)
}

// owns reports whether git may send the token to address.
func (s server) owns(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.User == nil && u.Scheme == s.web.Scheme && strings.EqualFold(u.Host, s.web.Host)
}

// findToken also says where the token came from. Both are empty if there is none.
func (s server) findToken(ctx context.Context) (token, source string) {
	names := TokenVariables
	if host := s.web.Hostname(); host == publicHost || strings.HasSuffix(host, ".ghe.com") {
		names = publicVariables
	}
	for name := range strings.FieldsSeq(names) {
		if token := strings.TrimSpace(os.Getenv(name)); token != "" {
			return token, name
		}
	}
	ctx, stop := context.WithTimeout(ctx, 30*time.Second) // a locked keyring may never answer
	defer stop()
	gh := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", s.web.Host)
	gh.Dir, gh.Env, gh.WaitDelay = "/", environWithout(TokenVariables), time.Second
	if out, err := gh.Output(); err == nil && len(strings.Fields(string(out))) == 1 {
		return strings.TrimSpace(string(out)), "gh"
	}
	return "", ""
}

func environWithout(names string) []string {
	unwanted := strings.Fields(names)
	return slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(unwanted, name)
	})
}
