package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxRestarts = 3 // in a row, with no call answered between
	maxHangs    = 2 // in a row, before it is taken for stuck
)

var errClosed = errors.New("the conversation has ended")

// server is started again, at the next call, when it has stopped.
type server struct {
	Definition
	root  string
	tools []*listing    // as first listed, since a conversation's tools are fixed
	turn  chan struct{} // held while starting again

	mu              sync.Mutex
	link            *link // nil if err says why not
	err             error
	restarts, hangs int
}

type hang string

func (h hang) Error() string { return string(h) }

func (s *server) fault() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == nil {
		return s.err
	}
	return context.Cause(s.link.alive)
}

func (s *server) close() {
	s.mu.Lock()
	l := s.link
	s.link, s.err = nil, errClosed
	s.mu.Unlock()
	if l != nil {
		l.close()
	}
}

// running gives a link that was alive a moment ago.
func (s *server) running(ctx context.Context) (*link, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	fault := s.fault()
	s.mu.Lock()
	old, restarts := s.link, s.restarts
	s.mu.Unlock()
	switch {
	case errors.Is(fault, errClosed) || fault == nil && old == nil:
		return nil, errClosed
	case fault == nil:
		return old, nil
	case restarts >= maxRestarts:
		return nil, fmt.Errorf("it keeps failing, and is not started again: %w", fault)
	case old != nil:
		old.close()
	}
	l, _, err := s.connect(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(s.err, errClosed) {
		if l != nil {
			l.close()
		}
		return nil, errClosed
	}
	if s.link, s.err, s.hangs = l, err, 0; ctx.Err() == nil {
		s.restarts++
	}
	return l, err
}

// call never repeats what may have taken effect.
func (s *server) call(ctx context.Context, tool string, arguments json.RawMessage) (*sdk.CallToolResult, error) {
	result, err := s.callOnce(ctx, tool, arguments)
	if errors.Is(err, sdk.ErrSessionMissing) { // it was refused unseen
		return s.callOnce(ctx, tool, arguments)
	}
	return result, err
}

func (s *server) callOnce(ctx context.Context, tool string, arguments json.RawMessage) (*sdk.CallToolResult, error) {
	l, err := s.running(ctx)
	if err != nil {
		return nil, err
	}
	late := hang(fmt.Sprintf("no answer in %s, so the call was cancelled; it may have taken effect", s.Timeout))
	limited, stop := context.WithTimeoutCause(ctx, s.Timeout, late)
	defer stop()
	result, err := during(limited, l, func(ctx context.Context) (*sdk.CallToolResult, error) {
		return l.session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
	})

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err == nil:
		s.restarts, s.hangs = 0, 0
	case errors.Is(err, late):
		if s.hangs++; s.hangs >= maxHangs {
			l.end(fmt.Errorf("it left %d calls in a row unanswered, and was stopped", maxHangs))
		}
	case errors.Is(err, sdk.ErrSessionMissing):
		l.end(err)
	}
	return result, err
}
