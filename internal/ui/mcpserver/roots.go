//nolint:staticcheck // the protocol has deprecated roots, but they are how today's clients name their projects
package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/internal/disk"
)

const (
	// From this version on a server sends no requests: it asks in a result, and is called again.
	asksInResults = "2026-07-28"
	rootsTimeout  = 5 * time.Second
	// maxRoots is how many one call looks in.
	maxRoots = 8
)

// namedRoots is the last answer of a client that says when its roots change.
type namedRoots struct {
	roots   []*mcp.Root
	known   bool
	changes int
}

func (s *server) rootsChanged(context.Context, *mcp.RootsListChangedRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.named.known, s.named.changes = false, s.named.changes+1
}

// askForRoots is the result that a call must first give, or nil.
func (s *server) askForRoots(req *mcp.CallToolRequest) *mcp.CallToolResult {
	if !s.followsRoots(req) || req.ProtocolVersion() < asksInResults || req.Params.InputResponses != nil {
		return nil
	}
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"roots": &mcp.ListRootsParams{}}}
}

func (s *server) followsRoots(req *mcp.CallToolRequest) bool {
	can := req.ClientCapabilities()
	return !s.Fixed && can != nil && can.RootsV2 != nil
}

func (s *server) clientRoots(ctx context.Context, req *mcp.CallToolRequest) ([]*mcp.Root, error) {
	if !s.followsRoots(req) {
		return nil, nil
	}
	if req.ProtocolVersion() >= asksInResults {
		if answer, ok := req.Params.InputResponses["roots"].(*mcp.ListRootsResult); ok {
			return answer.Roots, nil
		}
		return nil, nil
	}
	s.mu.Lock()
	before := s.named
	s.mu.Unlock()
	if before.known {
		return before.roots, nil
	}
	asking, cancel := context.WithTimeout(ctx, rootsTimeout)
	defer cancel()
	answer, err := req.Session.ListRoots(asking, nil)
	switch {
	case err != nil && (ctx.Err() != nil || len(before.roots) > 0):
		return nil, fmt.Errorf("the client did not say which folders are its roots now: %w", err)
	case err != nil:
		s.Notify("the client did not list its roots: " + err.Error())
		if s.adrift() && s.workspace() == nil { // there is nothing to serve instead, so the next call asks again
			return nil, nil
		}
		answer = &mcp.ListRootsResult{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.named.changes == before.changes {
		s.named.roots, s.named.known = answer.Roots, err != nil || req.ClientCapabilities().RootsV2.ListChanged
	}
	return answer.Roots, nil
}

// folders lists the projects that the client is at work in, and lets go of any others.
func (s *server) folders(ctx context.Context, req *mcp.CallToolRequest) (dirs []string, err error) {
	roots, err := s.clientRoots(ctx, req)
	if err != nil {
		return nil, err
	}
	for _, r := range roots {
		if dir, ok := folderOf(r); ok && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	if !slices.ContainsFunc(dirs, isFolder) {
		if workspace := s.workspace(); workspace != nil {
			dirs = workspace
		} else if len(roots) == 0 {
			dirs = []string{s.Dir}
		}
	}
	s.keepOnly(dirs)
	if dirs == nil {
		return nil, errors.New("none of the client's roots is a folder of this machine. The user can start the server as `lode mcp -C DIR`")
	}
	return dirs, nil
}

// adrift reports whether the server was started in a folder that says nothing of the project, as editors often do.
func (s *server) adrift() bool {
	home, _ := os.UserHomeDir() // without one, only the top folder counts
	return !s.Fixed && (s.Dir == "/" || s.Dir == filepath.Clean(home))
}

// workspace is the folders of Cursor's window. It names them in a variable, which any other client may have inherited.
func (s *server) workspace() (dirs []string) {
	named := os.Getenv("WORKSPACE_FOLDER_PATHS")
	if !s.adrift() {
		return nil
	} else if isFolder(named) { // with or without a comma in its name
		return []string{filepath.Clean(named)}
	}
	for dir := range strings.SplitSeq(named, ",") {
		if isFolder(dir) {
			dirs = append(dirs, filepath.Clean(dir))
		}
	}
	return dirs
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && filepath.IsAbs(path)
}

// folderOf reads a root in the ways that clients write one, and takes the first reading that is a folder.
// It does without url.Parse: some clients escape nothing, and a # or ? in a folder's name would cut the path short.
func folderOf(r *mcp.Root) (string, bool) {
	if r == nil {
		return "", false
	}
	scheme, path, _ := strings.Cut(r.URI, ":")
	host := ""
	if after, hasHost := strings.CutPrefix(path, "//"); hasHost {
		host, _, _ = strings.Cut(after, "/")
		path = after[len(host):]
	}
	self, _ := os.Hostname()
	var readings []string
	switch scheme = strings.ToLower(scheme); {
	case filepath.IsAbs(r.URI):
		readings = []string{r.URI, unescape(r.URI)}
	case scheme == "file" && (host == "" || strings.EqualFold(host, "localhost") || strings.EqualFold(host, self)),
		scheme == "vscode-remote": // such an editor starts its servers on the remote machine
		readings = []string{unescape(path), path}
	default:
		return "", false
	}
	dir := readings[max(0, slices.IndexFunc(readings, isFolder))]
	return filepath.Clean(dir), filepath.IsAbs(dir)
}

func unescape(path string) string {
	if unescaped, err := url.PathUnescape(path); err == nil {
		return unescaped
	}
	return path
}

func (s *server) keepOnly(dirs []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for dir, r := range s.open {
		if !slices.Contains(dirs, dir) {
			delete(s.open, dir)
			s.working.Go(r.close)
		}
	}
}

// choose narrows dirs to the one that a call names, or that holds its absolute path.
func choose(dirs []string, name, path string, several bool) ([]string, error) {
	chosen := dirs
	if name != "" {
		chosen = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return dir != filepath.Clean(name) && filepath.Base(dir) != name })
	} else if filepath.IsAbs(path) {
		nearest := ""
		for _, dir := range dirs {
			if _, ok := disk.Below(dir, path); ok && len(dir) > len(nearest) {
				nearest = dir
			}
		}
		if nearest != "" {
			chosen = []string{nearest}
		}
	}
	switch all := strings.Join(dirs, ", "); {
	case len(chosen) == 0:
		return nil, fmt.Errorf("%.200q is not a root. Give root as one of: %s", name, all)
	case len(chosen) > maxRoots || len(chosen) > 1 && !several:
		return nil, fmt.Errorf("there are several roots. Give root as one of: %s", all)
	}
	return chosen, nil
}
