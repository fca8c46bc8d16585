package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
)

const maxOpen, pageSize = 200, 100

func (s *server) NewSession(ctx context.Context, req sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	t, err := s.open(ctx, req.Cwd, "", req.McpServers)
	if err != nil {
		return sdk.NewSessionResponse{}, requestError(err)
	}
	s.wire.afterAnnouncing(t.id, t.greet)
	return sdk.NewSessionResponse{SessionId: t.id, Modes: t.modes(), ConfigOptions: t.options()}, nil
}

func (s *server) LoadSession(ctx context.Context, req sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	t, err := s.resume(ctx, req.Cwd, req.SessionId, req.McpServers)
	if err == nil {
		err = t.inTurn(ctx, func(context.Context) error {
			t.view.replay(t.conversation.Journal().History())
			t.showOpenPlan()
			t.greet()
			return nil
		})
	}
	if err != nil {
		return sdk.LoadSessionResponse{}, requestError(err)
	}
	return sdk.LoadSessionResponse{Modes: t.modes(), ConfigOptions: t.options()}, nil
}

func (s *server) ResumeSession(ctx context.Context, req sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	t, err := s.resume(ctx, req.Cwd, req.SessionId, req.McpServers)
	if err != nil {
		return sdk.ResumeSessionResponse{}, requestError(err)
	}
	t.greet()
	return sdk.ResumeSessionResponse{Modes: t.modes(), ConfigOptions: t.options()}, nil
}

// resume opens a saved session, unless it is open here already.
func (s *server) resume(ctx context.Context, dir string, id sdk.SessionId, servers []sdk.McpServer) (*thread, error) {
	if t, err := s.thread(id); err == nil {
		return t, nil
	}
	if _, err := findSaved(id); err != nil {
		return nil, err
	}
	return s.open(ctx, dir, string(id), servers)
}

// findSaved takes no prefix, as the host names a session by what it was given.
func findSaved(id sdk.SessionId) (session.Saved, error) {
	saved, err := app.FindSession(string(id))
	if err == nil && saved.ID != string(id) {
		err = fmt.Errorf("%w: give the whole id, %s", session.ErrNoSession, saved.ID)
	}
	return saved, err
}

func (s *server) open(ctx context.Context, dir, saved string, servers []sdk.McpServer) (t *thread, err error) {
	s.mu.Lock()
	open := len(s.threads)
	s.mu.Unlock()
	switch {
	case !filepath.IsAbs(dir):
		return nil, invalid("cwd must be an absolute path, and is %.200q", dir)
	case open >= maxOpen:
		return nil, invalid("%d sessions are open, which is the limit: close one", maxOpen)
	}
	s.lastAsked.Store(&app.Launch{Dir: dir, Session: saved})
	t = newThread(s)
	t.conversation, err = s.launcher.Open(ctx, app.Launch{
		Dir: dir, Session: saved, Approver: t, Ask: t.asker(), Emit: t.emit, Notify: t.view.notice, Progress: t.view.progress,
		Adjust: func(setup *app.Setup) { setup.Agent.Servers = hostServers(servers, t.view.notice) },
	})
	if err != nil {
		return nil, err
	}
	t.id = sdk.SessionId(t.conversation.Journal().ID())
	t.view.root = hostPath(t.conversation.Project.Root, dir)
	t.listModels(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.threads[t.id] = t
	return t, nil
}

// hostPath is dir if that leads to root, as a host knows its files by its own paths.
func hostPath(root, dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved == root {
		return filepath.Clean(dir)
	}
	return root
}

func hostServers(given []sdk.McpServer, notify func(string)) (servers []config.Server) {
	for _, g := range given {
		server := config.Server{Source: "the editor", Env: map[string]string{}, Headers: map[string]string{}}
		switch {
		case g.Stdio != nil:
			server.Name, server.Command, server.Args = g.Stdio.Name, g.Stdio.Command, g.Stdio.Args
			for _, variable := range g.Stdio.Env {
				server.Env[variable.Name] = variable.Value
			}
		case g.Http != nil:
			server.Name, server.URL = g.Http.Name, g.Http.Url
			for _, header := range g.Http.Headers {
				server.Headers[header.Name] = header.Value
			}
		default:
			notify("one of the editor's MCP servers is left out, as it uses neither stdio nor streamable HTTP")
			continue
		}
		servers = append(servers, server)
	}
	return servers
}

func (s *server) thread(id sdk.SessionId) (*thread, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.threads[id]; t != nil {
		return t, nil
	}
	return nil, notOpen(id)
}

func notOpen(id sdk.SessionId) error {
	return requestError(fmt.Errorf("%w: %.40q is not open; start one with session/new, or load it with session/load", session.ErrNoSession, id))
}

func (s *server) CloseSession(ctx context.Context, req sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	t, err := s.thread(req.SessionId)
	if err == nil {
		t.close(ctx)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.threads[t.id] == t {
			delete(s.threads, t.id)
		}
	}
	return sdk.CloseSessionResponse{}, err
}

func (s *server) DeleteSession(ctx context.Context, req sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	_, _ = s.CloseSession(ctx, sdk.CloseSessionRequest{SessionId: req.SessionId}) // it need not be open
	saved, err := findSaved(req.SessionId)
	if err == nil {
		err = app.DeleteSession(saved)
	} else if errors.Is(err, session.ErrNoSession) { // the protocol has it succeed
		err = nil
	}
	return sdk.DeleteSessionResponse{}, requestError(err)
}

func (*server) ListSessions(_ context.Context, req sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	response, dir := sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}}, *cmp.Or(req.Cwd, new(""))
	from, err := strconv.Atoi(*cmp.Or(req.Cursor, new("0")))
	switch {
	case err != nil || from < 0:
		return response, invalid("the cursor is not one that lode gave")
	case dir != "" && !filepath.IsAbs(dir):
		return response, invalid("cwd must be an absolute path, and is %.200q", dir)
	}
	list, err := app.Sessions("", false)
	resolved, _ := filepath.EvalSymlinks(dir) // a folder that is gone has none that could be loaded
	list = slices.DeleteFunc(list, func(o session.Overview) bool {
		return o.Status == session.Damaged || dir != "" && o.Root != resolved
	})
	list = list[min(from, len(list)):]
	if len(list) > pageSize {
		list, response.NextCursor = list[:pageSize], new(strconv.Itoa(from+pageSize))
	}
	for _, o := range list {
		response.Sessions = append(response.Sessions, sdk.SessionInfo{
			SessionId: sdk.SessionId(o.ID), Cwd: cmp.Or(dir, o.Root),
			Title: new(term.CleanLine(o.Title)), UpdatedAt: new(o.Updated.Format(time.RFC3339)),
		})
	}
	return response, requestError(err)
}
