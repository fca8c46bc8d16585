package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools/mcp/oauth"
)

const (
	maxRestarts = 3 // in a row, with no call answered between
	maxHangs    = 2 // in a row, before it is taken for stuck
)

var (
	errClosed  = errors.New("the conversation has ended")
	errChanged = errors.New("the tool has changed or gone, so the call was not sent")
)

// server is started again, at the next call, when it has stopped.
type server struct {
	Definition
	root       string
	account    *oauth.Account
	restarting chan struct{} // held while starting or listing again

	mu              sync.Mutex
	conn            *connection // nil if err says why not
	err             error
	tools           []*listing // as last listed
	restarts, hangs int
}

type timeoutError string

func (h timeoutError) Error() string { return string(h) }

func (s *server) fault() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn == nil {
		return s.err
	}
	return context.Cause(s.conn.alive)
}

func (s *server) listed() []*listing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tools
}

// relist keeps the old list if the server gives no new one, but then no tool can be taken for unchanged.
func (s *server) relist(ctx context.Context, l *connection) error {
	ctx, stop := context.WithTimeoutCause(ctx, s.StartTimeout, fmt.Errorf("it did not list its tools again in %s", s.StartTimeout))
	defer stop()
	listed, err := whileAlive(ctx, l, l.list)
	if err != nil {
		l.changed.Store(true)
		if errors.Is(err, sdk.ErrSessionMissing) {
			l.end(err)
		}
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools = listed
	return nil
}

func (s *server) close() {
	s.mu.Lock()
	l := s.conn
	s.conn, s.err = nil, errClosed
	s.mu.Unlock()
	if l != nil {
		l.close()
	}
}

// running gives a connection that was alive a moment ago, with its tools listed as they are.
func (s *server) running(ctx context.Context) (*connection, error) {
	select {
	case s.restarting <- struct{}{}:
		defer func() { <-s.restarting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	fault := s.fault()
	s.mu.Lock()
	old, restarts := s.conn, s.restarts
	s.mu.Unlock()
	switch {
	case errors.Is(fault, errClosed) || fault == nil && old == nil:
		return nil, errClosed
	case fault == nil && old.stale():
		return old, s.relist(ctx, old)
	case fault == nil:
		return old, nil
	case restarts >= maxRestarts && !errors.Is(fault, oauth.ErrSignIn):
		return nil, fmt.Errorf("it keeps failing, and is not started again: %w", fault)
	case old != nil:
		old.close()
	}
	l, listed, err := s.connect(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(s.err, errClosed) {
		if l != nil {
			l.close()
		}
		return nil, errClosed
	}
	s.conn, s.err, s.hangs = l, err, 0
	if err == nil {
		s.tools = listed
	}
	if ctx.Err() == nil && !errors.Is(fault, oauth.ErrSignIn) {
		s.restarts++
	}
	return l, err
}

// call tries again only if the server has forgotten the session, since any other call may have taken effect.
func (s *server) call(ctx context.Context, tool *listing, arguments json.RawMessage) (*sdk.CallToolResult, error) {
	result, err := s.callOnce(ctx, tool, arguments)
	if errors.Is(err, sdk.ErrSessionMissing) {
		return s.callOnce(ctx, tool, arguments)
	}
	return result, err
}

func (s *server) callOnce(ctx context.Context, tool *listing, arguments json.RawMessage) (*sdk.CallToolResult, error) {
	l, err := s.running(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.listed(), func(now *listing) bool { return now.sum == tool.sum }) {
		return nil, errChanged // what was approved is not what would run
	}
	late := timeoutError(fmt.Sprintf("no answer in %s, so the call was cancelled; it may have taken effect", s.Timeout))
	limited, stop := context.WithTimeoutCause(ctx, s.Timeout, late)
	defer stop()
	result, err := whileAlive(limited, l, func(ctx context.Context) (*sdk.CallToolResult, error) {
		return l.session.CallTool(ctx, &sdk.CallToolParams{Name: tool.name, Arguments: arguments})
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

// explain is [Explain], with what to do about a sign-in.
func (s *server) explain(err error) error {
	if err == nil {
		return nil
	}
	explained := Explain(s.Definition, err, s.account.Secrets()...)
	if errors.Is(err, oauth.ErrSignIn) {
		return signInError(explained.Error() + ": run `lode mcp login " + s.loginArgument() + "` in a terminal")
	}
	return explained
}

// loginArgument is safe to paste into a shell. A name may be any text, and an address may hold a secret.
func (s *server) loginArgument() string {
	if s.Given || s.Name != plainName(s.Name) || strings.HasPrefix(s.Name, "-") {
		return "ITS_URL"
	}
	return s.Name
}

type signInError string

func (e signInError) Error() string { return string(e) }
func (signInError) Unwrap() error   { return oauth.ErrSignIn }

// Explain makes one safe line of an error, which may quote the server, its address or further secrets.
func Explain(d Definition, err error, more ...string) error {
	secrets := slices.Concat(more, d.Secrets, slices.Collect(maps.Values(d.Env)), []string{d.OAuth.ClientSecret})
	for _, value := range d.Headers {
		_, token, _ := strings.Cut(value, " ")
		secrets = append(secrets, value, token)
	}
	if u, err := url.Parse(d.URL); err == nil {
		password, _ := u.User.Password()
		secrets = append(secrets, u.User.Username(), password, u.EscapedPath(), u.RawQuery)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	text := textsize.Head(err.Error(), 64<<10)
	for _, value := range secrets {
		if len(value) >= 6 { // less would match ordinary words
			text = strings.ReplaceAll(text, value, secret.Mask)
		}
	}
	text = strings.Join(strings.Fields(secret.NewFinder().Redact(text)), " ")
	return errors.New(defuse.Tags(term.CleanLine(textsize.Head(text, 700))))
}
