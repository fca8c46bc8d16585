// Package web serves the web client and its HTTP API, which docs/reference.md describes.
package web

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/lode/lode/internal/app"
)

const apiPath = "/api/v1"

// Options say what a server works with.
type Options struct {
	Launcher app.Launcher
	Dir      string // the absolute folder of requests that name none
	Port     int    // 0 for any free one
}

// Server is one user's web client.
type Server struct {
	listener net.Listener
	guard    guard
	base     baseDir
	chats    *chats
	projects *projects
	mask     *keyMask
}

func newServer(options Options) *Server {
	base := baseDir(options.Dir)
	chats := &chats{launcher: options.Launcher, base: base, idleTime: idleTime}
	mask := &keyMask{dirs: func() []string { return append(chats.dirs(), options.Dir) }}
	return &Server{
		guard: guard{token: rand.Text(), responder: responder{mask}},
		base:  base, chats: chats, projects: &projects{launcher: options.Launcher}, mask: mask,
	}
}

// Listen takes a port on loopback. The caller must go on to [Server.Serve].
func Listen(options Options) (*Server, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(options.Port))
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("port %d is in use: choose another with --port, or leave that out for any free one", options.Port)
	} else if err != nil {
		return nil, fmt.Errorf("%w: choose another port with --port", err)
	}
	s := newServer(options)
	s.listener = listener
	_, s.guard.port, _ = net.SplitHostPort(listener.Addr().String())
	return s, nil
}

// Address opens the client. It holds the token, in the part that a browser sends to no server.
func (s *Server) Address() string {
	return "http://127.0.0.1:" + s.guard.port + "/#token=" + s.guard.token
}

// Serve answers until ctx ends, and then closes every chat.
func (s *Server) Serve(ctx context.Context) error {
	requests, endRequests := context.WithCancel(context.WithoutCancel(ctx))
	server := &http.Server{
		Handler:           s.handler(),
		BaseContext:       func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.chats.closeAll() // first, so that each stream can say that its chat has closed
	endRequests()
	grace, stop := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer stop()
	if server.Shutdown(grace) != nil {
		_ = server.Close() // a browser keeps spare connections, which have nothing to lose
	}
	s.projects.closeAll()
	return err
}

// route is a method and a path below apiPath, as docs/reference.md names them.
type route struct {
	pattern string
	handle  handler
}

func (s *Server) routes() []route {
	sessions := sessions{s.base, s.chats, s.mask}
	panels := panels{s.projects, s.mask}
	plans := plans{s.base}
	streams := &streams{mask: s.mask}
	return []route{
		{"GET /projects", s.base.listProjects},
		{"GET /folders", s.base.listFolders},
		{"POST /highlight", withBody(highlight)},

		{"GET /sessions", sessions.list},
		{"GET /sessions/{session}", sessions.show},
		{"DELETE /sessions/{session}", sessions.delete},
		{"POST /sessions/{session}/archive", sessions.archive},
		{"POST /sessions/{session}/restore", restoreSession},
		{"POST /sessions/{session}/branch", withBody(sessions.branch)},
		{"GET /sessions/{session}/export", sessions.export},
		{"GET /sessions/{session}/history", sessions.history},
		{"GET /sessions/{session}/usage", sessions.usage},

		{"GET /chats", s.chats.listChats},
		{"POST /chats", withBody(s.chats.openChat)},
		{"GET /chats/{chat}", showChat},
		{"DELETE /chats/{chat}", s.chats.closeChat},
		{"POST /chats/{chat}/side", s.chats.openSide},
		{"GET /chats/{chat}/models", s.chats.listModels},
		{"GET /chats/{chat}/events", streams.serve},
		{"GET /chats/{chat}/history", showHistory},
		{"POST /chats/{chat}/input", withBody(submitInput)},
		{"POST /chats/{chat}/stop", stopChat},
		{"POST /chats/{chat}/answer", withBody(answerQuestion)},
		{"POST /chats/{chat}/mode", withBody(chooseMode)},
		{"POST /chats/{chat}/complete", withBody(completeInput)},
		{"GET /chats/{chat}/commands", listCommands},

		{"GET /chats/{chat}/changes", panels.changes},
		{"POST /chats/{chat}/undo", withBody(undoTask)},
		{"POST /chats/{chat}/redo", withBody(redoTask)},
		{"GET /chats/{chat}/file", panels.file},
		{"GET /chats/{chat}/search/modes", panels.searchModes},
		{"POST /chats/{chat}/search", withBody(panels.search)},

		{"GET /sessions/{session}/trace", withJournal(showTrace)},
		{"GET /sessions/{session}/requests/{entry}", withJournal(showRequest)},
		{"GET /sessions/{session}/context", withJournal(showContext)},
		{"GET /sessions/{session}/entries/{entry}", withJournal(showPayload)},
		{"POST /chats/{chat}/step", withBody(stepChat)},
		{"POST /chats/{chat}/run", withBody(runChat)},
		{"POST /chats/{chat}/edit", withBody(editRequest)},
		{"POST /chats/{chat}/branch", withBody(branchChat)},

		{"GET /plans", plans.list},
		{"GET /plans/{plan}", plans.show},
		{"PUT /plans/{plan}", withBody(plans.edit)},
	}
}

// handler serves the routes and the client's files, behind the guard.
func (s *Server) handler() http.Handler {
	respond := responder{s.mask}
	mux, methods := http.NewServeMux(), map[string][]string{}
	for _, route := range s.routes() {
		method, path, _ := strings.Cut(route.pattern, " ")
		mux.Handle(method+" "+apiPath+path, respond.with(s.chats.resolve(route.handle)))
		methods[path] = append(methods[path], method)
	}
	for path, allowed := range methods {
		mux.Handle(apiPath+path, respond.wrongMethod(allowed...))
	}
	mux.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		respond.fail(w, failure(http.StatusNotFound, "there is no route %s: docs/reference.md lists them", r.URL.Path))
	})
	mux.HandleFunc("/", respond.static)
	return s.guard.wrap(mux)
}
