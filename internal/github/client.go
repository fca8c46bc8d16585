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
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	api "github.com/google/go-github/v93/github"

	"github.com/lode/lode/internal/errkind"
	"github.com/lode/lode/internal/httpurl"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/internal/secret"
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

const (
	maxTries = 4
	// maxPause is the longest that a rate limit is waited for.
	maxPause = 2 * time.Minute
)

// Client speaks to the GitHub that GITHUB_API_URL names, or else to github.com.
type Client struct {
	server        server
	api           *api.Client
	token, source string
	notify        func(string)
	pause         func(context.Context, time.Duration) error
}

// Open finds the server and the token, and sends nothing. notify, which may be nil, is told of waits.
func Open(ctx context.Context, notify func(string)) (c *Client, err error) {
	if notify == nil {
		notify = func(string) {}
	}
	c = &Client{notify: notify, pause: parallel.Sleep}
	if c.server, err = chosenServer(); err != nil {
		return nil, err
	}
	base := c.server.api.String()
	options := []api.ClientOptionsFunc{
		api.WithURLs(&base, &base), api.WithTimeout(time.Minute), api.WithUserAgent("lode"), api.WithDisableRateLimitCheck(),
	}
	c.token, c.source = c.server.findToken(ctx)
	if c.token != "" {
		options = append(options, api.WithAuthToken(c.token)) // which a redirect to another origin does not get
	}
	c.api, err = api.NewClient(options...)
	return c, err
}

// Host is the server's, as in the addresses of its issues.
func (c *Client) Host() string { return c.server.web.Host }

const howToSignIn = "set GH_TOKEN, or run `gh auth login`"

// NeedToken fails if there is none.
func (c *Client) NeedToken() error {
	if c.token == "" {
		return badInput("a pull request needs a token for %s: %s", c.Host(), howToSignIn)
	}
	return nil
}

func (c *Client) redact(text string) string {
	if c.token == "" {
		return text
	}
	return strings.ReplaceAll(text, c.token, secret.Mask)
}

// apiError is a request that failed, in words for the user.
type apiError struct {
	status  int // 0 for a rate limit, or without a response
	message string
}

func (r *apiError) Error() string { return r.message }

func statusOf(err error) int {
	if r, ok := errors.AsType[*apiError](err); ok {
		return r.status
	}
	return 0
}

// call makes a request, and again after a short rate limit or a fault of the
// server's. Each that lode makes is safe to repeat.
func call[T any](ctx context.Context, c *Client, doing string, request func() (T, *api.Response, error)) (T, error) {
	for try := 1; ; try++ {
		result, response, err := request()
		if _, accepted := errors.AsType[*api.AcceptedError](err); err == nil || accepted {
			return result, nil
		}
		if ctx.Err() != nil {
			return result, ctx.Err()
		}
		if response == nil || response.Response == nil {
			return result, &apiError{0, c.redact(fmt.Sprintf("%s: %v", doing, err))}
		}
		wait, limited := limitWait(response.Response, err, try)
		switch {
		case limited && (try == maxTries || wait > maxPause):
			message := fmt.Sprintf("%s: GitHub's rate limit is reached: try again after %s", doing, time.Now().Add(wait).Format("15:04:05"))
			if c.token == "" {
				message += ", or for a higher limit " + howToSignIn
			}
			return result, &apiError{0, message}
		case limited:
			c.notify(fmt.Sprintf("GitHub's rate limit is reached: waiting %s", wait))
		case response.StatusCode >= 500 && try < maxTries:
			wait = time.Second << (try - 1)
		default:
			return result, &apiError{response.StatusCode, c.redact(doing + ": " + c.explain(response.StatusCode, err))}
		}
		if err := c.pause(ctx, wait); err != nil {
			return result, err
		}
	}
}

// limitWait reads the headers itself, as go-github takes the hourly reset for the end of a secondary limit too.
func limitWait(response *http.Response, err error, try int) (wait time.Duration, limited bool) {
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	header := response.Header
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); err == nil && header.Get("X-RateLimit-Remaining") == "0" {
		now, err := http.ParseTime(header.Get("Date")) // this machine's clock may be wrong
		if err != nil {
			now = time.Now()
		}
		return max(time.Unix(reset, 0).Sub(now), 0).Round(time.Second) + time.Second, true
	}
	limited = response.StatusCode == http.StatusTooManyRequests || strings.Contains(strings.ToLower(err.Error()), "rate limit")
	return time.Minute << (try - 1), limited
}

func (c *Client) explain(status int, err error) string {
	refused, ok := errors.AsType[*api.ErrorResponse](err)
	if !ok {
		return fmt.Sprintf("%s gave no answer of GitHub's API (%v): check GITHUB_API_URL", c.server.api, err)
	}
	said := cmp.Or(refused.Message, http.StatusText(status))
	for _, detail := range refused.Errors {
		said += ": " + cmp.Or(detail.Message, detail.Field+" is "+detail.Code)
	}
	switch {
	case c.token == "" && (status == http.StatusNotFound || status == http.StatusUnauthorized):
		return "it does not exist, or it is private: for that, " + howToSignIn
	case status == http.StatusNotFound:
		return fmt.Sprintf("it does not exist, or the token from %s has no access to it", c.source)
	case status == http.StatusUnauthorized:
		return fmt.Sprintf("%s refused the token from %s (%s): renew it", c.Host(), c.source, said)
	case status == http.StatusForbidden && c.token != "":
		return fmt.Sprintf("%s (check what the token from %s may do)", said, c.source)
	}
	return fmt.Sprintf("%s (HTTP %d)", said, status)
}
