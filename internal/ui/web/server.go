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
	"syscall"
	"time"

	"github.com/lode/lode/internal/app"
)

const (
	// closingTime bounds the wait for what a chat is learning when it closes.
	closingTime = 10 * time.Second
	// writeTime is how long a page may take to accept one answer, or one batch of events.
	writeTime = 30 * time.Second
)

// Options say what a server works with.
type Options struct {
	Launcher app.Launcher
	Dir      string // the absolute folder of requests that name none
	Port     int    // 0 for any free one
}

// Server is one user's web client.
type Server struct {
	launcher app.Launcher
	dir      string
	token    string
	listener net.Listener
	port     string

	chats    chats
	projects projects
	keys     keys
	streams  streams
}

// Listen takes a port on loopback. The caller must go on to [Server.Serve].
func Listen(options Options) (*Server, error) {
	port := strconv.Itoa(options.Port)
	listener, err := net.Listen("tcp4", "127.0.0.1:"+port)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("port %s is in use: choose another with --port, or leave that out for any free one", port)
	} else if err != nil {
		return nil, fmt.Errorf("%w: choose another port with --port", err)
	}
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	s := &Server{launcher: options.Launcher, dir: options.Dir, token: rand.Text(), listener: listener, port: port}
	s.chats.linger = lingerTime
	return s, nil
}

// Address opens the client. It holds the token, in the part that a browser sends to no server.
func (s *Server) Address() string { return "http://127.0.0.1:" + s.port + "/#token=" + s.token }

// Serve answers until ctx ends, and then closes every chat.
func (s *Server) Serve(ctx context.Context) error {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	server := &http.Server{
		Handler:           s.guard(s.mux()),
		BaseContext:       func(net.Listener) context.Context { return life },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    maxHeader,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.chats.closeAll()
	end()
	parting, stop := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer stop()
	if server.Shutdown(parting) != nil {
		_ = server.Close() // a browser keeps spare connections, which have nothing to lose
	}
	s.projects.closeAll()
	return err
}
