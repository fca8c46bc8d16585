// Package githubtest is a GitHub on loopback: the part of the REST API that lode
// uses, under /api/v3 as on an Enterprise server, and real repositories behind git http-backend.
package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
)

// The one user.
const (
	Login = "me"
	Token = "a-token-for-tests-only"
)

// Server is a GitHub. Change its repositories only between requests, and then call Settle.
type Server struct {
	URL, API string

	t         testing.TB
	root      string
	mu        sync.Mutex
	repos     map[string]*Repo
	requests  []Request
	overrides []override
}

// Repo is a repository.
type Repo struct {
	Name, Dir         string
	Private, Writable bool
	Issues            map[int]*Issue
	Pulls             []*Pull
	// ForkDelay is for how many of git's requests a new fork of it is missing.
	ForkDelay int

	fork    *Repo
	missing int
}

// Issue is an issue, or the issue that a pull request also is.
type Issue struct {
	Title, Body    string
	Closed, IsPull bool
	Comments       []Comment
}

// Comment is one on an issue.
type Comment struct {
	Author, Body string
	Association  string // such as MEMBER
}

// Pull is a pull request.
type Pull struct {
	Title, Body, Head, Base string
	Draft, Closed           bool
}

// Request is one that arrived.
type Request struct{ Line, Authorization string }

type override struct {
	prefix string
	handle http.HandlerFunc
}

// DefaultBranch is that of every repository.
const DefaultBranch = "trunk"

// Serve starts a server for the length of the test.
func Serve(t testing.TB) *Server {
	s := &Server{t: t, root: t.TempDir(), repos: map[string]*Repo{}}
	routes := s.routes()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		line := r.Method + " " + strings.TrimPrefix(r.URL.RequestURI(), "/api/v3")
		s.requests = append(s.requests, Request{line, r.Header.Get("Authorization")})
		handle := routes.ServeHTTP
		if i := slices.IndexFunc(s.overrides, func(o override) bool { return strings.HasPrefix(line, o.prefix) }); i >= 0 {
			handle = s.overrides[i].handle
			s.overrides = slices.Delete(s.overrides, i, i+1)
		}
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL, s.API = server.URL, server.URL+"/api/v3"
	return s
}

// Add makes a public repository, named owner/repo, that the user may push to.
func (s *Server) Add(name string, files map[string]string) *Repo {
	work := s.t.TempDir()
	testenv.Write(s.t, work, files)
	testenv.Git(s.t, work, "init", "-b", DefaultBranch)
	testenv.Git(s.t, work, "add", "-f", ".")
	testenv.Git(s.t, work, "commit", "-m", "Begin")
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.copy(work, name)
}

// Settle orders the test's use of the repositories with the server's. The race
// detector cannot see that starting or awaiting a client's process does that.
func (s *Server) Settle() { s.Requests("") }

func (s *Server) copy(from, name string) *Repo {
	repo := &Repo{Name: name, Dir: filepath.Join(s.root, name+".git"), Writable: true, Issues: map[int]*Issue{}}
	testenv.Git(s.t, s.root, "clone", "--bare", from, repo.Dir)
	s.repos[name] = repo
	return repo
}

// Fork is the user's fork, or nil.
func (r *Repo) Fork() *Repo { return r.fork }

// Once has handle answer the next request that begins so, as in "POST /repos/a/b/pulls".
func (s *Server) Once(prefix string, handle http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.overrides = append(s.overrides, override{prefix, handle})
}

// Requests lists those that begin so.
func (s *Server) Requests(prefix string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return !strings.HasPrefix(r.Line, prefix) })
}

// Refuse is an error of the API, with headers given as name, value, name, value...
func Refuse(status int, message string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for header := range slices.Chunk(headers, 2) {
			w.Header().Set(header[0], header[1])
		}
		reply(w, status, object{"message": message, "status": fmt.Sprint(status)})
	}
}

type object = map[string]any

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	parts := strings.SplitN(r.URL.Path, "/", 4)
	_, password, _ := r.BasicAuth()
	repo := s.repos[strings.TrimSuffix(strings.Join(parts[1:min(3, len(parts))], "/"), ".git")]
	pushes := strings.HasSuffix(cmp.Or(r.URL.Query().Get("service"), r.URL.Path), "git-receive-pack")
	program, _ := exec.LookPath("git") // it made the repositories
	switch {
	case repo == nil:
		http.NotFound(w, r)
	case repo.missing > 0:
		repo.missing--
		http.NotFound(w, r)
	case (repo.Private || pushes) && password != Token:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Authentication failed", http.StatusUnauthorized)
	case pushes && !repo.Writable:
		http.Error(w, "Permission denied", http.StatusForbidden)
	default:
		env := []string{"GIT_PROJECT_ROOT=" + s.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + Login, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
		(&cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: env}).ServeHTTP(w, r)
	}
}
